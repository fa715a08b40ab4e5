"""What became of the drafts: how many were accepted, and how much of them had to be changed as the work went on.

Every figure here counts the same sentences, which are the finals that began from a draft.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from annotation.answers import drafter_name
from annotation.models import Outcome
from corpus.base.i18n import _

LEAST_FINALS = 25  # to a point, unless its drafts had fewer in all
USUAL_POINTS = 20
OUTCOMES = Outcome.values


class Source(NamedTuple):
    """What made a draft."""

    drafter: str
    model: str
    prompt_version: int | None
    guideline_version: int | None

    @property
    def prompt(self) -> str:
        return _("prompt v{n}", n=self.prompt_version) if self.prompt_version else ""

    @property
    def guideline(self) -> str:
        return _("guideline v{n}", n=self.guideline_version) if self.guideline_version else ""

    @property
    def parts(self) -> tuple[str, ...]:
        return drafter_name(self.drafter), self.model, self.prompt, self.guideline

    def __str__(self) -> str:
        return " · ".join(filter(None, self.parts))

    def change_from(self, earlier: "Source") -> str:
        changed = (part for part, old in zip(self.parts, earlier.parts, strict=True) if part and part != old)
        return next(changed, self.prompt or drafter_name(self.drafter))


@dataclass(slots=True)
class DraftedFinal:
    source: Source
    drafted_at: datetime
    asked_for: bool  # the reviewer had that draft made
    finished_at: datetime
    characters: int  # of the draft
    changed: int
    outcome: str
    number: int = 0  # its place among all, in the order of finishing


@dataclass(frozen=True, slots=True)
class Tally:
    """Of some finals."""

    outcomes: list[int]  # counts, in the order of OUTCOMES
    characters: int
    changed: int

    @property
    def finals(self) -> int:
        return sum(self.outcomes)

    @property
    def accepted(self) -> int:
        return self.outcomes[OUTCOMES.index(Outcome.ACCEPTED)]

    @property
    def changed_percent(self) -> float:
        return 100 * self.changed / self.characters


@dataclass(frozen=True, slots=True)
class DrafterRecord:
    drafter: str
    model: str
    tally: Tally


@dataclass(frozen=True, slots=True)
class Point:
    place: float  # the mean of its finals' numbers
    first_at: datetime
    last_at: datetime
    tally: Tally


@dataclass(frozen=True, slots=True)
class Line:
    """One source's drafts, over one stretch of time."""

    name: str
    change: str  # what sets it apart from the line before
    start: int  # the number of its first final
    points: list[Point]


@dataclass(frozen=True, slots=True)
class Corrections:
    drafters: list[DrafterRecord]
    lines: list[Line]

    @property
    def finals(self) -> int:
        return sum(record.tally.finals for record in self.drafters)

    @property
    def has_trend(self) -> bool:
        """Two points rest on enough finals to be compared."""
        return sum(point.tally.finals >= LEAST_FINALS for line in self.lines for point in line.points) > 1


def of_finals(unordered: Sequence[DraftedFinal]) -> Corrections:
    finals = sorted(unordered, key=attrgetter("finished_at"))
    by_drafter = defaultdict(list)
    for number, final in enumerate(finals, 1):
        final.number = number
        by_drafter[final.source.drafter, final.source.model].append(final)
    drafters = [DrafterRecord(*names, _tally(by_drafter[names])) for names in sorted(by_drafter)]
    size = max(LEAST_FINALS, len(finals) // USUAL_POINTS)
    lines = []
    earlier = None
    for period in _periods(finals):
        source = period[0].source
        points = [_point(group) for group in _equal_groups(period, size)]
        lines.append(Line(str(source), source.change_from(earlier) if earlier else "", period[0].number, points))
        earlier = source
    return Corrections(drafters, lines)


def _periods(finals: Sequence[DraftedFinal]) -> list[list[DraftedFinal]]:
    """The finals of each stretch of time in which one source was drafting. A return to an earlier source begins a new
    period. A draft that one reviewer asked for does not end the period of a job that was running."""
    period_of: dict[Source, int] = {}
    shared_sources = set()
    current = None
    periods: dict[int, list[DraftedFinal]] = defaultdict(list)
    for final in sorted(finals, key=attrgetter("drafted_at")):
        source = final.source
        has_returned = not final.asked_for and source != current and source in shared_sources
        if has_returned or source not in period_of:
            period_of[source] = len(periods)
        if not final.asked_for:
            current = source
            shared_sources.add(source)
        periods[period_of[source]].append(final)
    in_order = [sorted(period, key=attrgetter("number")) for period in periods.values()]
    return sorted(in_order, key=lambda period: period[0].number)


def _equal_groups(finals: Sequence[DraftedFinal], least: int) -> list[Sequence[DraftedFinal]]:
    count = max(len(finals) // least, 1)
    bounds = [len(finals) * index // count for index in range(count + 1)]
    return [finals[start:end] for start, end in pairwise(bounds)]


def _tally(finals: Sequence[DraftedFinal]) -> Tally:
    outcomes = Counter(final.outcome for final in finals)
    return Tally(
        [outcomes[outcome] for outcome in OUTCOMES],
        sum(final.characters for final in finals),
        sum(final.changed for final in finals),
    )


def _point(finals: Sequence[DraftedFinal]) -> Point:
    place = sum(final.number for final in finals) / len(finals)
    return Point(place, finals[0].finished_at, finals[-1].finished_at, _tally(finals))
