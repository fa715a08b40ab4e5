"""Decides which finals are train, dev and test. What has a side keeps it.

A record's context quotes its neighbours, so whole documents go to one side. Only where one document holds so
much that whole documents cannot give the ratio is it cut, and records whose context crosses the cut are left out.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.text.characters import NARROW
from corpus.text.context import WINDOW
from corpus.text.records import DEV, SPLITS, TEST, TRAIN

# A side's share may lie between these multiples of the share that was asked for, before a document is cut.
ACCEPTABLE = (0.4, 2.0)
DOMINANT_SHARE = 0.4
# A cut costs up to 2 * WINDOW records, so it needs this many finals: few if a side is empty, else more.
FINALS_TO_FILL_A_SPLIT = 12
FINALS_TO_MEND_A_RATIO = 40
# Each side is parted in turn from the sides after it.
HELD_OUT = ((TEST, (DEV, TRAIN)), (DEV, (TRAIN,)))


@dataclass(frozen=True, slots=True)
class Ratio:
    train: float = 8
    dev: float = 0
    test: float = 2

    @classmethod
    def parse(cls, text: str) -> "Ratio":
        parts = re.split(r"\s*[:/,]\s*|\s+", text.translate(NARROW).strip())
        if len(parts) in (2, 3) and all(re.fullmatch(r"(?:\d{1,6}(?:\.\d{1,4})?|\.\d{1,4})%?", part) for part in parts):
            numbers = [float(part.removesuffix("%")) for part in parts]
            if sum(numbers):
                return cls(numbers[0], numbers[1] if len(numbers) == 3 else 0, numbers[-1])
        raise Refusal(
            _("“{text}” is no ratio. Write train:test or train:dev:test, such as 8:2 or 8:1:1.", text=excerpt(text))
        )

    def __str__(self) -> str:
        return ":".join(f"{getattr(self, split):g}" for split in SPLITS if split != DEV or self.dev)

    def share(self, split: str, among: Sequence[str] = SPLITS) -> float:
        return float(getattr(self, split) / (sum(getattr(self, one) for one in among) or 1))


@dataclass(frozen=True, slots=True)
class Unit:
    """Finals that have no side yet and belong together."""

    key: str
    positions: tuple[int, ...]
    split: str = ""  # the side of the sentences before them, if any has one
    cuttable: bool = False
    earlier: int = 0  # how many finals of the same document have a side already


def lot(seed: int, key: object) -> bytes:
    """Orders things by chance, and the same way on every machine."""
    return hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=8).digest()


def place(units: Sequence[Unit], planned: Counter[str], ratio: Ratio, seed: int) -> dict[str, dict[int, str]]:
    """For each unit, the side of each of its positions, given how many finals each side has already."""
    splits = {unit.key: dict.fromkeys(unit.positions, TRAIN) for unit in units}
    left = sorted(units, key=lambda unit: lot(seed, unit.key))
    for split, others in HELD_OUT:
        counts = planned[split], sum(planned[other] for other in others)
        held = _hold_out(left, split, *counts, ratio.share(split, (split, *others)))
        for key, positions in held.items():
            splits[key] |= dict.fromkeys(positions, split)
        rests = ((unit, tuple(p for p in unit.positions if splits[unit.key][p] == TRAIN)) for unit in left)
        left = [replace(u, positions=rest, split="" if u.split == split else u.split) for u, rest in rests if rest]
    return splits


def by_sentence(keys: Sequence[object], ratio: Ratio, seed: int) -> list[str]:
    """As both papers split: each sentence by its own lot, whatever its document."""
    order = sorted(range(len(keys)), key=lambda index: lot(seed, keys[index]))
    test, held = round(ratio.share(TEST) * len(keys)), round((1 - ratio.share(TRAIN)) * len(keys))
    splits = [TRAIN] * len(keys)
    for rank, index in enumerate(order[:held]):
        splits[index] = TEST if rank < test else DEV
    return splits


def _hold_out(units: Sequence[Unit], split: str, had: int, others: int, share: float) -> dict[str, Sequence[int]]:
    """The positions that go to this side, by unit. It `had` so many finals, and the other sides had `others`."""
    held: dict[str, Sequence[int]] = {unit.key: unit.positions for unit in units if unit.split == split}
    total = had + others + sum(len(unit.positions) for unit in units)
    if not share or not total:
        return held
    free = [unit for unit in units if not unit.split]
    chosen = free if share == 1 else _fill(free, share * total - had - sum(map(len, held.values())))
    if not (had or held or chosen) and free and len(units) + others > 1:
        smallest = min(free, key=lambda unit: len(unit.positions))
        chosen = [smallest] if 2 * len(smallest.positions) <= total else []
    held |= {unit.key: unit.positions for unit in chosen}
    count = had + sum(map(len, held.values()))

    lesser, actual = (share, count / total) if share <= 0.5 else (1 - share, 1 - count / total)
    needed = FINALS_TO_MEND_A_RATIO if 0 < count < total else FINALS_TO_FILL_A_SPLIT
    if lesser and total >= needed and not ACCEPTABLE[0] * lesser <= actual <= ACCEPTABLE[1] * lesser:
        dominant = [u for u in units if u.cuttable and len(u.positions) + u.earlier > DOMINANT_SHARE * total]
        if cuts := [(cut, u) for u in dominant if (cut := _best_cut(u, u.key in held, count, total, share))]:
            (_miss, index), unit = min(cuts, key=lambda option: option[0])
            held[unit.key] = unit.positions[:index] if unit.key in held else unit.positions[index:]
    return held


def _fill(units: Sequence[Unit], wanted: float) -> list[Unit]:
    """Units whose finals add up to about `wanted`. They are taken in the order of their lots, so that a side is a
    fair draw and not just the longest or shortest documents."""
    chosen, passed = [], []
    for unit in units:
        if len(unit.positions) <= wanted:
            chosen.append(unit)
            wanted -= len(unit.positions)
        else:
            passed.append(unit)
    nearest = min(passed, key=lambda unit: len(unit.positions), default=None)
    if nearest and len(nearest.positions) - wanted < wanted:
        chosen.append(nearest)
    return chosen


def _best_cut(unit: Unit, is_held: bool, count: int, total: int, share: float) -> tuple[float, int] | None:
    """The cut that comes nearest the share, as (distance from it, index), if any beats no cut."""
    own, other = (count, total - count) if is_held else (total - count, count)
    options = []
    for index, cut in enumerate(unit.positions):
        lost_before = sum(p >= cut - WINDOW for p in unit.positions[max(index - WINDOW, 0) : index])
        lost_after = sum(p < cut + WINDOW for p in unit.positions[index : index + WINDOW])
        moved = len(unit.positions) - index
        before, after = own - moved - lost_before, other + moved - lost_after
        if before > 0 and moved > lost_after:
            options.append((abs((before if is_held else after) / (before + after) - share), index))
    best = min(options, default=None)
    return best if best and best[0] < abs(count / total - share) else None
