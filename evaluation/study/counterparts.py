"""What a stretch of a spoken sentence became in its rewrite, or what a stretch of the rewrite came from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from annotation.text.edits import FILLER_WORDS, MOVE, REPLACE, Edit, Span, edits, overlap
from corpus.base.i18n import _
from corpus.text.characters import content

SPOKEN = "spoken"
WRITTEN = "written"

KEPT = "kept"
ABSENT = "absent"  # deleted from the spoken text, or inserted in the written
REPLACED = "replaced"
MOVED = "moved"
FATES = (KEPT, ABSENT, REPLACED, MOVED)

# A word such as 那个 is taken for a filler only where punctuation sets it off.
AMID_FILLERS = re.compile(
    rf"(?P<before>(?>[嗯呃啊]\W*+|(?>{FILLER_WORDS.pattern})\W++)*+)(?P<words>.+?)(?P<after>[嗯呃啊]*+)"
)


class Counterpart(NamedTuple):
    fate: str
    start: int  # in the other text
    end: int


def fate_names(side: str) -> dict[str, str]:
    absent = _("deleted") if side == SPOKEN else _("inserted")
    return {KEPT: _("kept"), ABSENT: absent, REPLACED: _("replaced"), MOVED: _("moved")}


def edits_from(side: str, spoken: str, written: str) -> list[Edit]:
    """The editor's edits. Seen from the written side, each is turned round, so that both sides tell the same story."""
    changes = [part for edit in edits(spoken, written) for part in _without_fillers(edit)] if spoken != written else []
    if side == SPOKEN:
        return changes
    return [Edit(edit.at, edit.written_end, edit.start, edit.new, edit.old, edit.move) for edit in changes]


def _without_fillers(edit: Edit) -> list[Edit]:
    """Fillers beside replaced words are deletions of their own: 嗯，俺 → 我 deletes 嗯 and replaces 俺."""
    match = AMID_FILLERS.fullmatch(edit.old) if edit.kind == REPLACE else None
    if not match or not content(match["words"]):
        return [edit]
    start, end = (edit.start + offset for offset in match.span("words"))
    parts = [
        Edit(edit.start, start, edit.at, match["before"], ""),
        Edit(start, end, edit.at, match["words"], edit.new),
        Edit(end, edit.end, edit.written_end, match["after"], ""),
    ]
    return [part for part in parts if part.old]


def counterpart(text: str, other: str, changes: Sequence[Edit], span: Span) -> Counterpart:
    """`changes` turn `text` into `other`. A stretch that ends inside a replacement gets the whole of that."""
    start, end = span
    keyword = text[start:end]
    touching = [edit for edit in changes if edit.old and overlap(edit.spoken_span, span)]
    for edit in touching:
        if edit.start <= start and end <= edit.end:
            if edit.kind == MOVE:
                arrival = next(each for each in changes if each.move == edit.move and each.new)
                at = arrival.at + start - edit.start
                return Counterpart(MOVED, at, at + len(keyword))
            if (inner := edit.new.find(keyword)) >= 0:  # the replacement was widened to whole words around it
                return Counterpart(KEPT, edit.at + inner, edit.at + inner + len(keyword))
    other_start = _start_in_other(changes, start)
    other_end = max(_end_in_other(changes, end), other_start)
    found = other[other_start:other_end]
    if content(keyword):  # then punctuation makes no difference
        keyword, found = content(keyword), content(found)
    if found == keyword:
        return Counterpart(KEPT, other_start, other_end)
    if any(edit.kind == MOVE for edit in touching) and sorted(found) == sorted(keyword):
        return Counterpart(MOVED, other_start, other_end)
    return Counterpart(REPLACED, other_start, other_end) if found else Counterpart(ABSENT, other_start, other_start)


def _start_in_other(changes: Sequence[Edit], offset: int) -> int:
    """An insertion at that very place comes before it."""
    shift = 0
    for edit in changes:
        if edit.end > offset:
            return edit.at if edit.start <= offset else offset + shift
        shift = edit.written_end - edit.end
    return offset + shift


def _end_in_other(changes: Sequence[Edit], offset: int) -> int:
    """An insertion at that very place comes after it."""
    shift = 0
    for edit in changes:
        if edit.start >= offset:
            break
        if edit.end >= offset:
            return edit.written_end
        shift = edit.written_end - edit.end
    return offset + shift
