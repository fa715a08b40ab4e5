"""Describes charts for static/chengwen/charts.js, which draws them and saves them as SVG."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

DECIMALS = 2  # as in the tables


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    values: Sequence[int | float | None]  # an int is a count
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
    population: str = ""  # what it counts, which a saved chart says too

    @property
    def decimals(self) -> int:
        """Of every figure on its axis, its labels and its tooltips. Counts have none."""
        values = [value for series in self.series for value in series.values if value is not None]
        return 0 if values and all(isinstance(value, int) for value in values) else DECIMALS

    @property
    def json(self) -> str:
        return json.dumps(asdict(self) | {"decimals": self.decimals}, ensure_ascii=False)
