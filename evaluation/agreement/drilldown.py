"""Which sentences stand behind each figure of the agreement dashboard: those that its n counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlencode

from evaluation.agreement import measures
from evaluation.agreement.measures import Item

MOST_LISTED = 2_000


@dataclass(slots=True)
class Drilldown:
    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, sentence: int) -> None:
        self.count += 1
        if len(self.first) < MOST_LISTED:
            self.first.append(sentence)


def key_of(**query: str | Sequence[str]) -> str:
    """The query of a figure's link, in one order."""
    pairs = [(name, value) for name, given in query.items() for value in ([given] if isinstance(given, str) else given)]
    return urlencode(sorted(pairs))


def index(items: Sequence[Item], codes: Sequence[str]) -> dict[str, Drilldown]:
    """By `key_of` a figure's link, disagreements first. The empty key has them all."""
    return {
        key: Drilldown(len(group), [item.id for item in group[:MOST_LISTED]])
        for key, group in _groups(sorted(items, key=_worst_first), codes)
    }


def _groups(items: Sequence[Item], codes: Sequence[str]) -> Iterator[tuple[str, Sequence[Item]]]:
    labelled = measures.with_labels(items)
    yield key_of(), items
    yield key_of(figure="labels"), labelled
    yield key_of(figure="pull"), [item for item in items if item.has_distance(True) or item.has_distance(False)]
    for code in codes:
        yield key_of(label=code), sorted(labelled, key=partial(_disputed_then_given, code))
    for condition in measures.CONDITIONS:
        alike = [item for item in items if item.condition == condition]
        measured = [item for item in items if item.has_distance(condition == "shown")]
        yield key_of(condition=condition), alike
        yield key_of(condition=condition, figure="labels"), measures.with_labels(alike)
        yield key_of(condition=condition, figure="distance"), measured
    for day, period in measures.periods(items).items():
        yield key_of(**{"from": str(day)}), sorted(period, key=_worst_first)
    for pair, shared in measures.by_pair(items).items():
        yield key_of(reviewer=pair), sorted(measures.with_labels(shared), key=_worst_first)
    confused: dict[tuple[str, str], list[Item]] = {}
    for item in items:
        for pair in measures.confusions(item):
            confused.setdefault(pair, []).append(item)
    yield from ((key_of(confused=pair), group) for pair, group in confused.items())


def _disputed_then_given(code: str, item: Item) -> tuple[bool, bool]:
    votes = {code in rating.labels for rating in item.labelled}
    return len(votes) == 1, True not in votes


def _worst_first(item: Item) -> tuple[bool, int, int]:
    return len({rating.labels for rating in item.labelled}) <= 1, item.edit_counts[0] - item.edit_counts[1], item.id
