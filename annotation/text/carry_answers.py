"""Carries answers over to the sentences that a repair makes, as their starting point."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from annotation.text.edits import Edit, character_edits, shifted
from corpus.text.characters import content
from corpus.text.records import Answer, AppliedLabel

MARKS = "，。？！、；： "
PAUSES, ENDS = "，、；：, ", "。？！"
LONGEST_SLIP = 3  # characters


def carried(old: Sequence[tuple[str, Answer]], new: Sequence[str]) -> list[Answer]:
    """`old` has each sentence's spoken text and answer. The rewrites are joined, corrected where they copy what the
    repair has changed, and cut anew."""
    spoken, repaired = "".join(text for text, _answer in old), "".join(new)
    written, _everywhere = corrected(spoken, repaired, "".join(answer.written_text for _text, answer in old))
    starts = accumulate((len(text) for text, _answer in old), initial=0)
    labels = [
        _moved(applied, start) for start, (_text, answer) in zip(starts, old, strict=False) for applied in answer.labels
    ]
    forward, rewriting = character_edits(spoken, repaired), character_edits(repaired, written)
    bounds = [0, *accumulate(map(len, new))]
    cuts = [0]
    for bound in bounds[1:-1]:
        cut = max(shifted(rewriting, bound), cuts[-1])
        cuts.append(len(written) - len(written[cut:].lstrip(MARKS)))
    # A label without a span goes to the parts that are edited, and to the first if none is.
    has_no_edits = len(new) == 1 or content(written) == content(repaired)
    answers = []
    for text, (first, last), (start, end) in zip(new, pairwise(bounds), pairwise([*cuts, len(written)]), strict=True):
        rewrite = written[start:end].strip() if content(written[start:end]) else text
        if last < len(repaired) and (ending := _ending(text, rewrite)):
            rewrite = rewrite.rstrip(PAUSES) + ending
        own = []
        for applied in labels:
            if applied.start is None or applied.end is None:
                own += [applied] if content(rewrite) != content(text) or (first == 0 and has_no_edits) else []
                continue
            # What the repair put in just before a span stays outside it.
            left = (
                shifted(forward, applied.start + 1) - 1
                if applied.end > applied.start
                else shifted(forward, applied.start)
            )
            left, right = max(left, first), min(shifted(forward, applied.end), last)
            if left < right or (applied.start == applied.end and left == right):
                own.append(replace(applied, start=left - first, end=right - first))
        answers.append(Answer(rewrite, tuple(own), all(answer.labelled for _text, answer in old)))
    return answers


def corrected(spoken: str, repaired: str, written: str) -> tuple[str, bool]:
    """The rewrite with the repair's changes wherever it copies the spoken text, and whether it took them all."""
    rewriting, everywhere = character_edits(spoken, written), True
    changes = []
    for edit in character_edits(spoken, repaired):
        if (at := _place_in(written, rewriting, spoken, edit)) is None:
            everywhere &= not edit.kind
        else:
            changes.append((at, edit))
    reached = len(written)
    for at, edit in sorted(changes, key=lambda change: -change[0]):
        if at + len(edit.old) <= reached:
            written, reached = written[:at] + edit.new + written[at + len(edit.old) :], at
    return written, everywhere


def is_slip(spoken: str, repaired: str) -> bool:
    """Whether the repair only swaps a few characters for as many others, or changes punctuation."""
    changes = [edit for edit in character_edits(spoken, repaired) if edit.kind]
    swaps = all(len(content(edit.old)) == len(content(edit.new)) for edit in changes)
    return swaps and sum(len(content(edit.old)) for edit in changes) <= LONGEST_SLIP


def _place_in(written: str, rewriting: Sequence[Edit], spoken: str, edit: Edit) -> int | None:
    """Where the rewrite has the text that the repair changes; None if it has rewritten that itself."""
    touching = [other for other in rewriting if other.start <= edit.end and edit.start <= other.end]
    if edit.old:
        is_copied = not any(other.start < edit.end and edit.start < other.end for other in touching)
        # With new words on both sides of it, a character is there by chance.
        is_copied &= len(edit.old) > 1 or sum(bool(content(other.new)) for other in touching) < 2
    else:  # the rewrite may have supplied the very word
        is_copied = not any(other.new or other.start < edit.start < other.end for other in touching)
    if is_copied:
        before = (other for other in rewriting if other.end <= edit.start)
        return edit.start + sum(len(other.new) - len(other.old) for other in before)
    # It may have been moved, and is then known by the character on either side of it.
    for left, right in ((1, 1), (0, 1), (1, 0)) if edit.kind and edit.old else ():
        around = spoken[max(edit.start - left, 0) : edit.end + right]
        if len(content(around)) > len(content(edit.old)) and spoken.count(around) == written.count(around) == 1:
            return written.index(around) + min(left, edit.start)
    return None


def _ending(spoken: str, rewrite: str) -> str:
    """The mark that a part of a split rewrite lacks at its end, if it does."""
    if rewrite[-1] in ENDS or not (spoken[-1] in ENDS or rewrite[-1] in PAUSES):
        return ""
    return spoken[-1] if spoken[-1] in ENDS else "。"


def _moved(applied: AppliedLabel, distance: int) -> AppliedLabel:
    return (
        applied
        if applied.start is None or applied.end is None
        else replace(applied, start=applied.start + distance, end=applied.end + distance)
    )
