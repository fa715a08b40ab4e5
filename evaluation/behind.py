"""Which sentences stand behind each figure of the agreement dashboard."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from evaluation import agreement
from evaluation.agreement import Item

MOST_LISTED = 2_000


@dataclass(frozen=True, slots=True)
class Behind:
    count: int = 0
    first: tuple[int, ...] = ()  # disagreements first


def key_of(name: str, values: Iterable[str]) -> str:
    return urlencode({name: sorted(values)}, doseq=True)


def index(items: Sequence[Item]) -> dict[str, Behind]:
    """By `key_of` a figure's link. The empty key has them all."""
    groups: dict[str, list[Item]] = defaultdict(list)
    for day, own in agreement.periods(items).items():
        groups[key_of("from", [str(day)])] = own
    for pair, own in agreement.by_pair(items).items():
        groups[key_of("reviewer", pair)] = own
    for item in items:
        for key in _keys(item):
            groups[key].append(item)
    return {
        key: Behind(len(own), tuple(item.id for item in sorted(own, key=_worst_first)[:MOST_LISTED]))
        for key, own in groups.items()
    }


def _keys(item: Item) -> Iterator[str]:
    yield from ("", key_of("condition", [item.condition]))
    yield from (key_of("label", [code]) for code in {code for rating in item.ratings for code in rating.labels})
    yield from (key_of("confused", pair) for pair in agreement.confusions(item))


def _worst_first(item: Item) -> tuple[bool, int, int]:
    return len({rating.labels for rating in item.ratings}) == 1, item.edit_counts[0] - item.edit_counts[1], item.id
