"""The edits that turn a spoken sentence into its rewrite, in word-sized pieces, and the labels that they suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import rjieba
from rapidfuzz.distance import Indel

from corpus.text.characters import content
from corpus.text.records import AppliedLabel
from corpus.text.schemes import Scheme

DELETE, INSERT, REPLACE, MOVE = "delete", "insert", "replace", "move"
FILLER_WORDS = re.compile("(?:[嗯呃额啊哦噢哎唉诶呀呢嘛吧哈啦呐]|那个|这个|就是说?|然后|的话|什么的?|那种)+")
# Looking for moves compares each deletion with each insertion.
MOST_MOVABLE = 60


@dataclass(frozen=True, slots=True)
class Edit:
    """Puts written[at : at + len(new)] in the place of spoken[start:end].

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
        old, new = content(self.old), content(self.new)
        if old == new:
            return ""  # only punctuation or spaces
        return MOVE if self.move else REPLACE if old and new else DELETE if old else INSERT


@lru_cache(maxsize=256)
def words(text: str) -> tuple[tuple[int, int], ...]:
    return tuple((start, end) for _word, start, end in rjieba.tokenize(text, "default", False))


def character_edits(spoken: str, written: str) -> list[Edit]:
    found: list[Edit] = []
    for step in Indel.opcodes(spoken, written):
        if step.tag == "equal":
            continue
        start, end, at, stop = step.src_start, step.src_end, step.dest_start, step.dest_end
        floor = found[-1].end if found else 0
        # Of two repeats the speaker abandons the first, so a deletion goes as far left as it can.
        while at == stop and start > floor and spoken[start - 1] == spoken[end - 1]:
            start, end, at, stop = start - 1, end - 1, at - 1, stop - 1
        if found and start == floor:
            start, at = found[-1].start, found.pop().at
        found.append(Edit(start, end, at, spoken[start:end], written[at:stop]))
    return found


def edits(spoken: str, written: str) -> list[Edit]:
    found = _with_moves(_aligned(_gathered(character_edits(spoken, written), spoken, written), spoken))
    return _word_sized(found, spoken, written)


def _between(first: Edit, last: Edit, spoken: str, written: str) -> Edit:
    return Edit(
        first.start, last.end, first.at, spoken[first.start : last.end], written[first.at : last.at + len(last.new)]
    )


def _gathered(found: Sequence[Edit], spoken: str, written: str) -> list[Edit]:
    """Joins two deletions where the bit between them can as well be matched at their end: [他]爸[他爸]爸."""
    joined: list[Edit] = []
    for edit in found:
        if joined and not edit.new and not joined[-1].new:
            last = joined[-1]
            gap = spoken[last.end : edit.start]
            if spoken.endswith(gap, 0, edit.end):
                end = edit.end - len(gap)
                joined[-1] = Edit(last.start, end, last.at, spoken[last.start : end], "")
                continue
        joined.append(edit)
    return joined


def _aligned(found: Sequence[Edit], spoken: str) -> list[Edit]:
    """Slides a deletion that cuts words onto whole ones, where the rewrite is the same: 一[个那]个 is 一个[那个]."""
    breaks = {0, *(end for _start, end in words(spoken))}
    result = list(found)
    for index, edit in enumerate(found):
        ceiling = found[index + 1].start if index + 1 < len(found) else len(spoken)
        if edit.new or spoken.startswith(edit.old, edit.end):
            continue
        for by in range(min(len(edit.old), ceiling - edit.end + 1)):
            start, end = edit.start + by, edit.end + by
            if spoken[edit.start : start] != spoken[edit.end : end]:
                break
            if start in breaks and end in breaks:
                result[index] = Edit(start, end, edit.at + by, spoken[start:end], "")
                break
    return result


def _with_moves(found: list[Edit]) -> list[Edit]:
    for number in range(1, MOST_MOVABLE):
        free = [edit for edit in found if not edit.move]
        if len(free) > MOST_MOVABLE:
            break
        options = [(_shared(a, b), a, b) for a in free if a.old for b in free if b.new and b is not a]
        text, source, target = max(options, key=lambda option: len(option[0]), default=("", None, None))
        if not text or source is None or target is None:
            break
        parts = {id(source): _split(source, text, number, True), id(target): _split(target, text, number, False)}
        found = [part for edit in found for part in parts.get(id(edit), [edit])]
    return found


def _shared(source: Edit, target: Edit) -> str:
    """The longest run of whole words that left the one place and arrived at the other, if it is no accident."""
    best = ""
    for start, _end in words(source.old[:200]):
        for end in (end for _start, end in words(source.old[:200]) if end > start + len(best)):
            text = source.old[start:end]
            if not text.isalnum() or text not in target.new:
                break
            best = text
    whole = best in (content(source.old), content(target.new))
    alone = content(source.old) == content(target.new) and not best.isascii()
    return best if len(best) > 2 or (len(best) == 2 and whole) or alone else ""


def _split(edit: Edit, text: str, number: int, leaves: bool) -> list[Edit]:
    if leaves:
        before, after = edit.old.split(text, 1)
        start, at = edit.start + len(before), edit.at + len(edit.new)
        head = Edit(edit.start, start, edit.at, before, edit.new)
        parts = [
            head,
            Edit(start, start + len(text), at, text, "", number),
            Edit(start + len(text), edit.end, at, after, ""),
        ]
    else:
        before, after = edit.new.split(text, 1)
        at = edit.at + len(before)
        moved = Edit(edit.end, edit.end, at, "", text, number)
        parts = [replace(edit, new=before), moved, Edit(edit.end, edit.end, at + len(text), "", after)]
    return [part for part in parts if part.old or part.new]


def _word_sized(found: Sequence[Edit], spoken: str, written: str) -> list[Edit]:
    """Widens each replacement to whole words. A plain deletion or insertion stays as narrow as it is."""
    breaks = [{0, *(end for _start, end in words(text))} for text in (spoken, written)]
    result: list[Edit] = []
    for index, edit in enumerate(found):
        start, end, at, stop = edit.start, edit.end, edit.at, edit.at + len(edit.new)
        if edit.kind == REPLACE:
            floor, ceiling = (
                result[-1].end if result else 0,
                found[index + 1].start if index + 1 < len(found) else len(spoken),
            )
            while start > floor and not (start in breaks[0] and at in breaks[1]):
                start, at = start - 1, at - 1
            while end < ceiling and not (end in breaks[0] and stop in breaks[1]):
                end, stop = end + 1, stop + 1
        edit = Edit(start, end, at, spoken[start:end], written[at:stop], edit.move)
        last = result[-1] if result else None
        inside_a_word = not (start in breaks[0] and at in breaks[1])
        if (
            last
            and last.end == start
            and inside_a_word
            and not (last.move or edit.move)
            and REPLACE in (last.kind, edit.kind)
        ):
            edit = _between(result.pop(), edit, spoken, written)
        result.append(edit)
    return result


def suggested_label(edit: Edit, spoken: str, scheme: Scheme) -> AppliedLabel | None:
    """As in COAS2W A.4, each kind of edit stands for one kind of error. The scheme says which."""
    kind = edit.kind
    if kind == DELETE:
        gone = content(edit.old)
        if FILLER_WORDS.fullmatch(gone) and not content(spoken[edit.end :]).startswith(gone):
            kind = "filler"
        elif gone[0] in content(spoken[edit.end : edit.end + len(gone) + 3])[: len(gone) + 1]:
            kind = "repeat"
    label = scheme.for_edit(kind)
    if label is None:
        return None
    if not scheme.on_spans:
        return AppliedLabel(label.code)
    # CS2W B.3 marks the whole sentence for word order.
    return AppliedLabel(label.code, 0, len(spoken)) if kind == MOVE else AppliedLabel(label.code, edit.start, edit.end)


def suggested_labels(found: Sequence[Edit], spoken: str, scheme: Scheme) -> tuple[AppliedLabel, ...]:
    return scheme.tidy(filter(None, (suggested_label(edit, spoken, scheme) for edit in found)))


def shifted(found: Sequence[Edit], offset: int) -> int:
    """Where a place in the one text lies in the other. An insertion at that very place comes after it."""
    moved = offset
    for edit in found:
        if edit.start >= offset:
            break
        moved = edit.at + len(edit.new) + max(offset - edit.end, 0)
    return moved
