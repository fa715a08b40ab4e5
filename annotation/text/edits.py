"""The edits that turn a spoken sentence into its rewrite, in word-sized pieces."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rapidfuzz.distance import Indel

from corpus.base import rjieba
from corpus.text.characters import content
from corpus.text.records import AppliedLabel

DELETE = "delete"
INSERT = "insert"
REPLACE = "replace"
MOVE = "move"
FILLER_WORDS = re.compile("(?:[嗯呃额啊哦噢哎唉诶呀呢嘛吧哈啦呐]|那个|这个|就是说?|然后|的话|什么的?|那种)+")
# Looking for moves compares each deletion with each insertion, so it is limited to so many edits and characters.
MOST_MOVABLE = 60
LONGEST_MOVE = 200

Span = tuple[int, int]  # start and end in code points, half-open


@dataclass(frozen=True, slots=True)
class Edit:
    """Puts `new`, which starts at `at` in the written text, in the place of `old`, which is spoken[start:end].

    A move is two edits with the same number: the deletion where the words were, and the insertion where they are.
    """

    start: int
    end: int
    at: int
    old: str
    new: str
    move: int = 0

    @property
    def kind(self) -> str:
        """Empty if only punctuation or spaces change."""
        old, new = content(self.old), content(self.new)
        if old == new:
            return ""
        if self.move:
            return MOVE
        if old and new:
            return REPLACE
        return DELETE if old else INSERT

    @property
    def written_end(self) -> int:
        return self.at + len(self.new)

    @property
    def spoken_span(self) -> Span:
        return self.start, self.end

    @property
    def written_span(self) -> Span:
        return self.at, self.written_end


def span_of(label: AppliedLabel) -> Span | None:
    """None for a label on the whole sentence."""
    if label.start is None or label.end is None:
        return None
    return label.start, label.end


def overlap(first: Span, second: Span) -> bool:
    first_start, first_end = first
    second_start, second_end = second
    return first_start < second_end and second_start < first_end


@lru_cache(maxsize=256)
def words(text: str) -> tuple[Span, ...]:
    return tuple((start, end) for _word, start, end in rjieba.tokenize(text, "default", False))


def part_of_speech(word: str) -> str:
    """jieba's tag for the word, or for its first part if jieba cuts it."""
    (_part, tag), *_rest = rjieba.tag(word, False)
    return str(tag)


def character_edits(spoken: str, written: str) -> list[Edit]:
    changes: list[Edit] = []
    for opcode in Indel.opcodes(spoken, written):
        if opcode.tag == "equal":
            continue
        start, end = opcode.src_start, opcode.src_end
        at, written_end = opcode.dest_start, opcode.dest_end
        previous_end = changes[-1].end if changes else 0
        # Of two repeats the speaker abandons the first, so a deletion goes as far left as it can.
        while at == written_end and start > previous_end and spoken[start - 1] == spoken[end - 1]:
            start, end = start - 1, end - 1
            at = written_end = at - 1
        if changes and start == previous_end:
            previous = changes.pop()
            start, at = previous.start, previous.at
        changes.append(Edit(start, end, at, spoken[start:end], written[at:written_end]))
    return changes


def edits(spoken: str, written: str) -> list[Edit]:
    changes = character_edits(spoken, written)
    changes = _join_deletions(changes, spoken)
    changes = _slide_deletions_to_words(changes, spoken)
    changes = _find_moves(changes)
    return _widen_replacements(changes, spoken, written)


def _word_breaks(text: str) -> set[int]:
    return {0, *(end for _start, end in words(text))}


def _next_start(changes: Sequence[Edit], index: int, spoken: str) -> int:
    return changes[index + 1].start if index + 1 < len(changes) else len(spoken)


def _join_deletions(changes: Sequence[Edit], spoken: str) -> list[Edit]:
    """Joins two deletions where the bit between them can as well be matched at their end: [他]爸[他爸]爸."""
    joined: list[Edit] = []
    for edit in changes:
        if joined and not edit.new and not joined[-1].new:
            previous = joined[-1]
            gap = spoken[previous.end : edit.start]
            if spoken.endswith(gap, 0, edit.end):
                end = edit.end - len(gap)
                joined[-1] = Edit(previous.start, end, previous.at, spoken[previous.start : end], "")
                continue
        joined.append(edit)
    return joined


def _slide_deletions_to_words(changes: Sequence[Edit], spoken: str) -> list[Edit]:
    """Slides a deletion that cuts words onto whole ones, where the rewrite is the same: 一[个那]个 is 一个[那个]."""
    breaks = _word_breaks(spoken)
    slid = list(changes)
    for index, edit in enumerate(changes):
        if edit.new or spoken.startswith(edit.old, edit.end):
            continue
        room = _next_start(changes, index, spoken) - edit.end
        for distance in range(min(len(edit.old), room + 1)):
            start, end = edit.start + distance, edit.end + distance
            if spoken[edit.start : start] != spoken[edit.end : end]:
                break
            if start in breaks and end in breaks:
                slid[index] = Edit(start, end, edit.at + distance, spoken[start:end], "")
                break
    return slid


def _find_moves(changes: list[Edit]) -> list[Edit]:
    """Cuts moved words out of the edits that they leave and arrive in, the longest first, and numbers each pair."""
    for number in range(1, MOST_MOVABLE):
        unmoved = [edit for edit in changes if not edit.move]
        if len(unmoved) > MOST_MOVABLE or not (move := _longest_move(unmoved)):
            break
        text, source, target = move
        parts = {
            id(source): _cut_out_departure(source, text, number),
            id(target): _cut_out_arrival(target, text, number),
        }
        changes = [part for edit in changes for part in parts.get(id(edit), [edit])]
    return changes


def _longest_move(changes: Sequence[Edit]) -> tuple[str, Edit, Edit] | None:
    """The moved text, the edit that it leaves, and the edit that it arrives in."""
    longest = ""
    move = None
    for source in changes:
        for target in changes:
            if source.old and target.new and target is not source:
                text = _moved_text(source, target)
                if len(text) > len(longest):
                    longest = text
                    move = (text, source, target)
    return move


def _moved_text(source: Edit, target: Edit) -> str:
    """The longest run of whole words that left the one place and arrived at the other. Empty if it may be chance."""
    longest = ""
    source_words = words(source.old[:LONGEST_MOVE])
    for start, _end in source_words:
        for _start, end in source_words:
            if end <= start + len(longest):
                continue
            text = source.old[start:end]
            if not text.isalnum() or text not in target.new:
                break
            longest = text
    old, new = content(source.old), content(target.new)
    is_long = len(longest) > 2
    fills_one_edit = len(longest) == 2 and longest in (old, new)
    fills_both_edits = old == new and not longest.isascii()
    return longest if is_long or fills_one_edit or fills_both_edits else ""


def _cut_out_departure(edit: Edit, text: str, number: int) -> list[Edit]:
    before, after = edit.old.split(text, 1)
    start = edit.start + len(before)
    end = start + len(text)
    parts = [
        Edit(edit.start, start, edit.at, before, edit.new),
        Edit(start, end, edit.written_end, text, "", number),
        Edit(end, edit.end, edit.written_end, after, ""),
    ]
    return [part for part in parts if part.old or part.new]


def _cut_out_arrival(edit: Edit, text: str, number: int) -> list[Edit]:
    before, after = edit.new.split(text, 1)
    at = edit.at + len(before)
    parts = [
        replace(edit, new=before),
        Edit(edit.end, edit.end, at, "", text, number),
        Edit(edit.end, edit.end, at + len(text), "", after),
    ]
    return [part for part in parts if part.old or part.new]


def _widen_replacements(changes: Sequence[Edit], spoken: str, written: str) -> list[Edit]:
    """Widens each replacement to whole words. A plain deletion or insertion stays as narrow as it is."""
    spoken_breaks = _word_breaks(spoken)
    written_breaks = _word_breaks(written)

    def is_break(in_spoken: int, in_written: int) -> bool:
        return in_spoken in spoken_breaks and in_written in written_breaks

    widened: list[Edit] = []
    for index, edit in enumerate(changes):
        previous = widened[-1] if widened else None
        start, end = edit.spoken_span
        at, written_end = edit.written_span
        if edit.kind == REPLACE:
            previous_end = previous.end if previous else 0
            next_start = _next_start(changes, index, spoken)
            while start > previous_end and not is_break(start, at):
                start, at = start - 1, at - 1
            while end < next_start and not is_break(end, written_end):
                end, written_end = end + 1, written_end + 1
        edit = Edit(start, end, at, spoken[start:end], written[at:written_end], edit.move)
        if previous and previous.end == start and not is_break(start, at) and _may_join(previous, edit):
            old, new = spoken[previous.start : end], written[previous.at : edit.written_end]
            widened[-1] = Edit(previous.start, end, previous.at, old, new)
        else:
            widened.append(edit)
    return widened


def _may_join(first: Edit, second: Edit) -> bool:
    return not (first.move or second.move) and REPLACE in (first.kind, second.kind)


def shifted_offset(changes: Sequence[Edit], offset: int) -> int:
    """Where a place in the old text lies in the new. An insertion at that very place comes after it."""
    shifted = offset
    for edit in changes:
        if edit.start >= offset:
            break
        shifted = edit.written_end + max(offset - edit.end, 0)
    return shifted
