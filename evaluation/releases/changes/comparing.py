"""Compares the records of two versions of a corpus, sentence by sentence."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from rapidfuzz.distance import Indel

from corpus.text.records import Answer

# The kinds of change. A release's report stores them, so they never change. A sentence may be of several kinds.
ADDED = "added"
REMOVED = "removed"
REWRITTEN = "rewritten"
RELABELLED = "relabelled"
MOVED = "moved"
REPAIRED = "repaired"
MASKED = "masked"
KINDS = (ADDED, REMOVED, REWRITTEN, RELABELLED, MOVED, REPAIRED, MASKED)

MOST_LISTED = 500  # sentences of each kind
PLACEHOLDER = re.compile(r"\[[A-Z_]+_\d+\]")
ANY_VALUE = "\ufffc"  # stands for every placeholder, since each release numbers its own


@dataclass(frozen=True, slots=True)
class ReleasedRecord:
    sentence: int
    document: int
    split: str  # empty for a final that no release has given one yet
    spoken: str
    answer: Answer
    alternatives: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ChangedSentence:
    before: ReleasedRecord | None  # None if it was added
    after: ReleasedRecord | None  # None if it was removed


@dataclass(slots=True)
class Differences:
    counts: Counter[str] = field(default_factory=Counter)  # by kind
    listed: dict[str, list[ChangedSentence]] = field(default_factory=dict)  # the first of each kind
    removed: list[ReleasedRecord] = field(default_factory=list)
    moves: Counter[tuple[str, str]] = field(default_factory=Counter)  # by the earlier split and the later
    # The number of records, by document.
    documents_before: Counter[int] = field(default_factory=Counter)
    documents_after: Counter[int] = field(default_factory=Counter)

    def note(self, kind: str, before: ReleasedRecord | None, after: ReleasedRecord | None) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= MOST_LISTED:
            self.listed.setdefault(kind, []).append(ChangedSentence(before, after))


@dataclass(frozen=True, slots=True)
class Correspondence:
    """What two versions call by different names."""

    codes: Mapping[str, str] = field(default_factory=dict)  # a label's later code, by its earlier one
    corrected_from: Mapping[int, int] = field(default_factory=dict)  # the one sentence that a repair made each from
    masks_differ: bool = False  # one keeps personal data, and the other replaces it


def compare(earlier: Iterable[ReleasedRecord], later: Iterable[ReleasedRecord], same: Correspondence) -> Differences:
    """Both come in the order of their documents' ids, so only one document and what was removed are in memory."""
    found = Differences()
    unmatched: dict[int, ReleasedRecord] = {}
    unread = iter(earlier)
    last_read = -1  # a document's id

    def read_past(document: float) -> None:
        nonlocal last_read
        while last_read <= document and (record := next(unread, None)):
            unmatched[record.sentence] = record
            found.documents_before[record.document] += 1
            last_read = record.document

    for after in later:
        read_past(after.document)
        found.documents_after[after.document] += 1
        sentence = after.sentence
        while sentence not in unmatched and sentence in same.corrected_from:
            sentence = same.corrected_from[sentence]
        before = unmatched.pop(sentence, None)
        for kind in _kinds_of_change(before, after, same) if before else [ADDED]:
            found.note(kind, before, after)
            if before and kind == MOVED:
                found.moves[before.split, after.split] += 1
    read_past(math.inf)
    found.removed = list(unmatched.values())
    for record in found.removed:
        found.note(REMOVED, record, None)
    return found


def _kinds_of_change(before: ReleasedRecord, after: ReleasedRecord, same: Correspondence) -> list[str]:
    is_repaired = before.sentence != after.sentence
    spoken_differs = _unnumbered(before.spoken) != _unnumbered(after.spoken)
    # A stored sentence never changes, so where its text differs between releases, its masking does.
    is_masked = spoken_differs and not is_repaired
    old, new = _references(before), _references(after)
    is_rewritten = old != new
    if is_rewritten and (is_masked or same.masks_differ) and _differ_only_in_masking(old, new):
        is_rewritten = False
        is_masked = True
    offsets_hold = not spoken_differs and len(before.spoken) == len(after.spoken)
    applies = {
        REWRITTEN: is_rewritten,
        RELABELLED: _labels(before.answer, same.codes, offsets_hold) != _labels(after.answer, {}, offsets_hold),
        MOVED: bool(after.split) and before.split != after.split,
        REPAIRED: is_repaired,
        MASKED: is_masked,
    }
    return [kind for kind, holds in applies.items() if holds]


def _unnumbered(text: str) -> str:
    return PLACEHOLDER.sub(ANY_VALUE, text) if "[" in text else text


def _references(record: ReleasedRecord) -> str:
    return _unnumbered("\n".join([record.answer.written_text, *record.alternatives]))


def _differ_only_in_masking(old: str, new: str) -> bool:
    """Whether each stretch in which the texts differ is a placeholder in one of them."""
    for is_equal, run in groupby(Indel.opcodes(old, new), lambda opcode: opcode.tag == "equal"):
        pieces = "".join(old[part.src_start : part.src_end] + new[part.dest_start : part.dest_end] for part in run)
        if not is_equal and ANY_VALUE not in pieces:
            return False
    return True


def _labels(answer: Answer, codes: Mapping[str, str], with_spans: bool) -> set[object] | None:
    if not answer.labelled:
        return None
    if with_spans:
        return {(codes.get(label.code, label.code), label.start, label.end) for label in answer.labels}
    return {codes.get(label.code, label.code) for label in answer.labels}
