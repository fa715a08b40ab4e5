"""The items that agreement is measured on, and the ways to group them. Free of Django: `ratings` loads them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import combinations, product

from annotation.text.shared_edits import SharedEditCounts, count_edits
from corpus.text.records import Answer

MAX_SPAN_BY_DAY = timedelta(days=21)
NO_LABEL = ""

# Whether the draft was on screen for all of an item's reviews, or for none. These are keys of the report and of links.
SHOWN = "shown"
BLIND = "blind"
CONDITIONS = (SHOWN, BLIND)


@dataclass(frozen=True)
class Rating:
    """One person's independent review."""

    rater: str
    answer: Answer
    saw_draft: bool | None = False  # None if it is not known, as for an imported review

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset(label.code for label in self.answer.labels)


@dataclass(frozen=True)
class RatedItem:
    """A sentence with two or more independent reviews."""

    id: int
    spoken_text: str
    ratings: tuple[Rating, ...]
    day: date  # of its last review
    draft: str | None = None

    @cached_property
    def labelled_ratings(self) -> tuple[Rating, ...]:
        """A review from a file that gave no labels says nothing about them."""
        return tuple(rating for rating in self.ratings if rating.answer.labelled)

    @cached_property
    def edit_counts(self) -> SharedEditCounts:
        return count_edits(self.spoken_text, [rating.answer.written_text for rating in self.ratings])

    @property
    def condition(self) -> str:
        saw_draft = {rating.saw_draft for rating in self.ratings}
        if saw_draft == {True}:
            return SHOWN
        if saw_draft == {False}:
            return BLIND
        return "mixed"

    def has_distance(self, saw_draft: bool) -> bool:
        """Whether it has a draft, and a review made with, or without, that draft on screen."""
        return bool(self.draft) and any(rating.saw_draft == saw_draft for rating in self.ratings)


def confusions(item: RatedItem) -> set[tuple[str, str]]:
    """Pairs of a label that only one reviewer gave, and what the other gave in its place."""
    pairs = set()
    for first, second in combinations(item.labelled_ratings, 2):
        if first.labels == second.labels:
            continue
        only_first = (first.labels - second.labels) or {NO_LABEL}
        only_second = (second.labels - first.labels) or {NO_LABEL}
        for codes in product(only_first, only_second):
            lower, higher = sorted(codes)
            pairs.add((higher, NO_LABEL) if lower == NO_LABEL else (lower, higher))
    return pairs


def with_labels(items: Sequence[RatedItem]) -> list[RatedItem]:
    """Those that count in figures on labels."""
    return [item for item in items if len(item.labelled_ratings) > 1]


def differing_on(code: str, items: Sequence[RatedItem]) -> list[RatedItem]:
    """Those where some reviewers gave the label, and some did not."""
    return [item for item in items if len({code in rating.labels for rating in item.labelled_ratings}) > 1]


def with_distance(items: Sequence[RatedItem]) -> list[RatedItem]:
    """Those with a review that can be compared with a draft."""
    return [item for item in items if item.has_distance(saw_draft=True) or item.has_distance(saw_draft=False)]


def by_rater_pair(items: Sequence[RatedItem]) -> dict[tuple[str, str], list[RatedItem]]:
    """For each two raters, the items that both reviewed, with their ratings alone."""
    groups = defaultdict(list)
    for item in items:
        for first, second in combinations(sorted(item.ratings, key=lambda rating: rating.rater), 2):
            # An item with just these two is used as it is, since it has its edits cached.
            pair_item = item if len(item.ratings) == 2 else replace(item, ratings=(first, second))
            groups[first.rater, second.rater].append(pair_item)
    return dict(sorted(groups.items()))


def by_period(items: Sequence[RatedItem]) -> dict[date, list[RatedItem]]:
    """By day, or by each week's Monday once the work spans more than three weeks."""
    days = [item.day for item in items]
    weekly = bool(days) and max(days) - min(days) > MAX_SPAN_BY_DAY
    groups = defaultdict(list)
    for item in sorted(items, key=lambda item: item.day):
        start = item.day - timedelta(days=item.day.weekday()) if weekly else item.day
        groups[start].append(item)
    return groups
