"""What a rewrite did with one word of its spoken sentence."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from annotation.text.edits import DELETE, MOVE, Edit, Span, edits, overlap, words
from annotation.text.word_replacements import replacements
from corpus.text.characters import content


class Change(StrEnum):
    KEPT = "kept"
    DELETED = "deleted"
    MOVED = "moved"
    REPLACED = "replaced"
    REWORDED = "reworded"  # together with its neighbours


@dataclass(frozen=True, slots=True)
class Treatment:
    change: Change
    replacement: str = ""


def word_at(text: str, offset: int) -> str:
    """The word that the cursor is in, or else the last one before it, or else the first."""
    spans = [(start, end) for start, end in words(text) if content(text[start:end])]
    start, end = next((span for span in reversed(spans) if span[0] < offset), spans[0] if spans else (0, 0))
    return text[start:end]


def places_of(word: str, spoken: str) -> list[Span]:
    """Where it stands as one or more whole words. The 后 of 然后 does not count."""
    ends = {end for _start, end in words(spoken)}
    starts = [start for start, _end in words(spoken) if spoken.startswith(word, start)]
    return [(start, start + len(word)) for start in starts if start + len(word) in ends]


def treatments(word: str, spoken: str, written: str) -> dict[Treatment, Span]:
    """Each thing that was done with the word, and the first place where it was."""
    found: dict[Treatment, Span] = {}
    for place in places_of(word, spoken):
        found.setdefault(treatment_at(place, spoken, written), place)
    return found


def treatment_at(place: Span, spoken: str, written: str) -> Treatment:
    changes = _changes(spoken, written)
    treatment = _treatment(place, spoken, changes)
    if treatment.change == Change.KEPT and any(edit.start in place and edit.new for edit in changes):
        # By characters, 没 → 没有 keeps the word.
        word = spoken[slice(*place)]
        for term in replacements(spoken, written):
            if term.spoken == word and word in term.written:
                return Treatment(Change.REPLACED, term.written)
    return treatment


@lru_cache(maxsize=32)
def _changes(spoken: str, written: str) -> list[Edit]:
    """Each word of a sentence asks for the same edits."""
    return [edit for edit in edits(spoken, written) if edit.kind]


def _treatment(place: Span, spoken: str, changes: list[Edit]) -> Treatment:
    start, end = place
    touching = [edit for edit in changes if overlap(edit.spoken_span, place)]
    if not touching:
        return Treatment(Change.KEPT)
    first = touching[0]
    covers_word = first.start <= start and end <= first.end
    if covers_word and first.kind == DELETE:
        return Treatment(Change.DELETED)
    if covers_word and first.kind == MOVE:
        return Treatment(Change.MOVED)
    if content(spoken[first.start : start] + spoken[end : touching[-1].end]):
        return Treatment(Change.REWORDED)
    result = spoken[start:end]
    for edit in reversed(touching):
        result = result[: max(edit.start - start, 0)] + edit.new + result[edit.end - start :]
    return Treatment(Change.REPLACED, content(result)) if content(result) else Treatment(Change.DELETED)
