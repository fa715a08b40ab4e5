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
    key: str  # names the saved file
    title: str
    kind: Literal["bars", "lines", "sunburst"]
    categories: Sequence[str] = ()
    series: Sequence[Series] = ()
    axis: str = ""  # the title of the value axis
    most: float | None = None  # where that axis ends
    links: Sequence[str] | None = None  # where a click on each category leads
    rings: Sequence[dict[str, Any]] = ()  # the tree of a sunburst

    @property
    def json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)
