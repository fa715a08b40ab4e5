"""Decides which finals are train and which are test. What has a side keeps it.

A record's context quotes its neighbours, so whole documents go to one side. Only where one document holds so
much that whole documents cannot give the ratio is it cut, and records whose context crosses the cut are left out.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from corpus.context import WINDOW

TRAIN, TEST = "train", "test"
TEST_SHARE = 0.2
ACCEPTABLE_SHARES = (0.08, 0.4)
DOMINANT_SHARE = 0.4
# A cut costs up to 2 * WINDOW records, so it needs this many finals: few if a side is empty, else more.
FINALS_TO_FILL_A_SIDE = 12
FINALS_TO_MEND_A_RATIO = 40


@dataclass(frozen=True, slots=True)
class Unit:
    """Finals that have no side yet and belong together."""

    key: str
    positions: tuple[int, ...]
    side: str = ""  # the side of the sentences before them, if any has one
    cuttable: bool = False
    earlier: int = 0  # how many finals of the same document have a side already


@dataclass(frozen=True, slots=True)
class Placement:
    side: str
    cut: int | None = None  # from this position on, the other side


def other(side: str) -> str:
    return TEST if side == TRAIN else TRAIN


def place(units: Sequence[Unit], settled: Counter[str]) -> dict[str, Placement]:
    """A placement for each unit, given how many finals each side has already."""
    sides = {unit.key: unit.side for unit in units if unit.side}
    total = settled.total() + sum(len(unit.positions) for unit in units)
    test = settled[TEST] + sum(len(unit.positions) for unit in units if unit.side == TEST)
    free = [unit for unit in units if not unit.side]
    chosen = _fill(free, TEST_SHARE * total - test)
    test += sum(len(unit.positions) for unit in chosen)
    if test == 0 and free and len(units) + settled[TRAIN] > 1:
        smallest = min(free, key=lambda unit: len(unit.positions))
        if 2 * len(smallest.positions) <= total:
            chosen, test = [smallest], len(smallest.positions)
    sides |= {unit.key: TRAIN for unit in free} | {unit.key: TEST for unit in chosen}
    placements = {key: Placement(side) for key, side in sides.items()}

    low, high = ACCEPTABLE_SHARES
    needed = FINALS_TO_MEND_A_RATIO if 0 < test < total else FINALS_TO_FILL_A_SIDE
    if total >= needed and not low <= test / total <= high:
        dominant = [u for u in units if u.cuttable and len(u.positions) + u.earlier > DOMINANT_SHARE * total]
        if cuts := [(cut, unit) for unit in dominant if (cut := _best_cut(unit, sides[unit.key], test, total))]:
            (_miss, position), unit = min(cuts, key=lambda option: option[0])
            placements[unit.key] = Placement(sides[unit.key], position)
    return placements


def _fill(units: Sequence[Unit], wanted: float) -> list[Unit]:
    """Units whose finals add up to about `wanted`. They are taken in the order of their keys, which are
    hashes, so that the test side is a fair draw and not just the longest or shortest documents."""
    chosen, passed = [], []
    for unit in sorted(units, key=lambda unit: unit.key):
        if len(unit.positions) <= wanted:
            chosen.append(unit)
            wanted -= len(unit.positions)
        else:
            passed.append(unit)
    nearest = min(passed, key=lambda unit: len(unit.positions), default=None)
    if nearest and len(nearest.positions) - wanted < wanted:
        chosen.append(nearest)
    return chosen


def _best_cut(unit: Unit, side: str, test: int, total: int) -> tuple[float, int] | None:
    """The cut that comes nearest the ratio, as (distance from it, position), if any beats no cut."""
    counts = Counter({TEST: test, TRAIN: total - test})
    options = []
    for index, cut in enumerate(unit.positions):
        lost_before = sum(p >= cut - WINDOW for p in unit.positions[max(index - WINDOW, 0) : index])
        lost_after = sum(p < cut + WINDOW for p in unit.positions[index : index + WINDOW])
        moved = len(unit.positions) - index
        kept = {side: counts[side] - moved - lost_before, other(side): counts[other(side)] + moved - lost_after}
        if kept[TRAIN] > 0 and kept[TEST] > 0 and moved > lost_after:
            options.append((abs(kept[TEST] / (kept[TRAIN] + kept[TEST]) - TEST_SHARE), cut))
    best = min(options, default=None)
    return best if best and best[0] < abs(test / total - TEST_SHARE) else None
