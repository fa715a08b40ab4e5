"""Describes charts for static/chengwen/charts.js, which draws them and saves them as SVG."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    values: Sequence[float | None]
    intervals: Sequence[Sequence[float] | None] | None = None


@dataclass(frozen=True, slots=True)
class Chart:
    key: str
    title: str
    kind: Literal["bars", "lines", "sunburst"]
    categories: Sequence[str] = ()
    series: Sequence[Series] = ()
    axis: str = ""
    most: float | None = None
    links: Sequence[str] | None = None  # where a click on each category leads
    rings: Sequence[dict[str, Any]] = ()

    @property
    def json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)
