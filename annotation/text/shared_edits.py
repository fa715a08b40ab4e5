"""How far several rewrites of one sentence make the same edits."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from annotation.text.edits import character_edits, edits


class SharedEditCounts(NamedTuple):
    """Summed over all pairs of rewrites. Their ratio is the F1 of one rewrite's edits against the other's."""

    matched: int  # an edit that both made counts twice
    total: int

    @property
    def f1(self) -> float:
        return self.matched / self.total if self.total else 1.0


def closest_reference(spoken: str, rewrite: str, references: Sequence[str]) -> str:
    """By edit F1, and of equally close ones the first."""
    return max(references, key=lambda reference: count_edits(spoken, [rewrite, reference]).f1)


def edits_in_all(spoken: str, rewrites: Sequence[str]) -> set[tuple[int, int, str]]:
    """The start, end and new text of each edit that all of several rewrites make. A page tones these down."""
    edit_sets = [{(edit.start, edit.end, edit.new) for edit in edits(spoken, rewrite)} for rewrite in rewrites]
    return set.intersection(*edit_sets) if len(rewrites) > 1 else set()


def count_edits(spoken: str, rewrites: Sequence[str]) -> SharedEditCounts:
    edit_sets = [
        {(edit.start, edit.end, edit.new) for edit in character_edits(spoken.strip(), rewrite.strip())}
        for rewrite in rewrites
    ]
    pairs = list(combinations(edit_sets, 2))
    return SharedEditCounts(matched=sum(2 * len(a & b) for a, b in pairs), total=sum(len(a) + len(b) for a, b in pairs))
