"""Tells seconds from milliseconds by how fast the lines would have been spoken."""

from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

from corpus.base.i18n import _
from corpus.text import timestamps
from corpus.text.characters import content

SECOND = 1000
MILLISECOND = 1
SAMPLE = 200  # so many lines are measured
# Milliseconds for one character. Speech takes about 250, and the two units are a factor of 1,000 apart.
POSSIBLE_PACE = (10, 10_000)
USUAL_PACE = (40, 2_500)


class TimedText(NamedTuple):
    """A line's text and times, as the file has them."""

    text: Any
    start: Any
    end: Any


def detect(lines: Sequence[TimedText], usual_unit: int) -> tuple[int, list[str]]:
    """The unit in milliseconds, and a note if it is not the usual one or is in doubt."""
    paces = _paces(lines[:SAMPLE])
    if not paces:
        return usual_unit, []
    pace = median(paces)
    if _is_within(pace * usual_unit, POSSIBLE_PACE):
        return usual_unit, []
    if _is_within(pace * MILLISECOND, USUAL_PACE):
        return MILLISECOND, [_("Times were read as milliseconds, because seconds would not fit the rate of speech.")]
    if _is_within(pace * SECOND, USUAL_PACE):
        return SECOND, [_("Times were read as seconds, because milliseconds would not fit the rate of speech.")]
    note = _("The times fit the rate of speech neither as seconds nor as milliseconds. Check their unit in the file.")
    return usual_unit, [note]


def _paces(lines: Sequence[TimedText]) -> list[float]:
    """Units of time for one character. A line without an end lasts until the next one starts."""
    paces = []
    next_starts = [line.start for line in lines[1:]] + [None]
    for line, next_start in zip(lines, next_starts, strict=False):
        start = timestamps.number(line.start)
        end = timestamps.number(next_start if line.end is None else line.end)
        if start is not None and end is not None and end > start and (length := len(content(str(line.text or "")))):
            paces.append((end - start) / length)
    return paces


def _is_within(pace: float, limits: tuple[int, int]) -> bool:
    fastest, slowest = limits
    return fastest <= pace <= slowest
