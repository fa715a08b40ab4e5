"""Small plots that the server draws as SVG. Across, places are in percent, so a plot fits any width and its text keeps
its size. Down, they are in pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

TOP = 22  # room for the highest value's label
BASELINE = 132
LEAST_BAR = 2  # so that 1 differs from 0
COLOURS = 4  # the stylesheet has as many


class Bar(NamedTuple):
    x: str
    y: str
    height: str
    value: str
    name: str
    title: str
    url: str


class Spot(NamedTuple):
    """A point's data."""

    across: float  # from 0 to 1
    value: float
    title: str
    uncertain: bool = False
    url: str = ""


class Dot(NamedTuple):
    x: str
    y: str
    spot: Spot


@dataclass(frozen=True, slots=True)
class Trace:
    name: str
    colour: int
    dots: list[Dot]

    @property
    def points(self) -> str:
        """For a polyline in a box that is 100 wide."""
        return " ".join(f"{dot.x.removesuffix('%')},{dot.y}" for dot in self.dots)


@dataclass(frozen=True, slots=True)
class LinePlot:
    title: str
    traces: list[Trace]
    rules: list[tuple[str, str]]  # horizontal: each one's y and label
    marks: list[tuple[str, str]]  # vertical: each one's x and title
    first: str  # the labels at the two ends of the horizontal axis
    last: str


def _percent(across: float) -> str:
    return f"{100 * across:.1f}%"


def _y(value: float, lowest: float, highest: float) -> str:
    return f"{BASELINE - (BASELINE - TOP) * (value - lowest) / (highest - lowest):.0f}"


def short_number(number: int) -> str:
    """At most four characters, which fit above a bar on a phone."""
    if number < 1_000:
        return str(number)
    return f"{number / 1_000:.1f}k" if number < 9_950 else f"{number / 1_000:.0f}k"


def bars(columns: Sequence[tuple[int, str, str, str]]) -> list[Bar]:
    """From each column's count, name, title and address."""
    most = max(count for count, *_texts in columns) or 1
    drawn = []
    for index, (count, *texts) in enumerate(columns):
        height = max(round((BASELINE - TOP) * count / most), LEAST_BAR) if count else 0
        x = _percent(index / len(columns))
        drawn.append(Bar(x, str(BASELINE - height), str(height), short_number(count) if count else "", *texts))
    return drawn


def round_ceiling(value: float) -> float:
    """The least of 1, 2, 4, 6, 10, 20, 40 and so on that holds the value, so that half of it is round too."""
    magnitude: int = 10 ** math.floor(math.log10(max(value, 1)))
    return next(step * magnitude for step in (1, 2, 4, 6, 10) if step * magnitude >= value)


def lines(
    title: str,
    series: Sequence[tuple[str, Sequence[Spot]]],
    rules: Sequence[tuple[float, str]],
    ends: tuple[str, str],
    marks: Sequence[tuple[float, str]] = (),
) -> LinePlot:
    """The lowest and the highest of the `rules` bound the plot. Series of the same name have the same colour."""
    lowest, highest = min(rules)[0], max(rules)[0]
    names = list(dict.fromkeys(name for name, _spots in series))
    traces = [
        Trace(
            name,
            names.index(name) % COLOURS,
            [Dot(_percent(spot.across), _y(spot.value, lowest, highest), spot) for spot in spots],
        )
        for name, spots in series
    ]
    drawn_rules = [(_y(value, lowest, highest), label) for value, label in rules]
    return LinePlot(title, traces, drawn_rules, [(_percent(across), text) for across, text in marks], *ends)
