"""Carries answers over to the sentences that a repair makes, as their starting point."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from annotation.text.edits import Edit, Span, character_edits, overlap, shifted_offset, span_of
from corpus.text.characters import content
from corpus.text.records import Answer, AppliedLabel

PUNCTUATION = "，。？！、；： "
PAUSES = "，、；：, "
STOPS = "。？！"
LONGEST_TYPO = 3  # characters


def carried(old: Sequence[tuple[str, Answer]], new: Sequence[str]) -> list[Answer]:
    """An answer for each of the `new` spoken texts, given each old sentence's spoken text and answer.

    The rewrites are joined, corrected where they copy what the repair has changed, and cut anew.
    """
    spoken = "".join(text for text, _answer in old)
    repaired = "".join(new)
    written, _is_complete = corrected(spoken, repaired, "".join(answer.written_text for _text, answer in old))
    labels = _joined_labels(old)
    labelled = all(answer.labelled for _text, answer in old)
    repair_edits = character_edits(spoken, repaired)
    spans = list(pairwise([0, *accumulate(map(len, new))]))
    # A label without a span goes to the parts that are edited, and to the first if none is.
    first_takes_labels = len(new) == 1 or content(written) == content(repaired)
    answers = []
    for text, (start, end), part in zip(new, spans, _cut_rewrite(repaired, written, spans), strict=True):
        rewrite = part.strip() if content(part) else text
        if end < len(repaired):
            rewrite = _with_stop(text, rewrite)
        takes_sentence_labels = content(rewrite) != content(text) or (start == 0 and first_takes_labels)
        part_labels = []
        for label in labels:
            label_span = span_of(label)
            if label_span is None:
                if takes_sentence_labels:
                    part_labels.append(label)
            elif new_span := _span_in_part(label_span, repair_edits, start, end):
                label_start, label_end = new_span
                part_labels.append(replace(label, start=label_start, end=label_end))
        answers.append(Answer(rewrite, tuple(part_labels), labelled))
    return answers


def corrected(spoken: str, repaired: str, written: str) -> tuple[str, bool]:
    """The rewrite with the repair's changes wherever it copies the spoken text, and whether it took them all."""
    rewrite_edits = character_edits(spoken, written)
    is_complete = True
    placed: list[Edit] = []  # with `at` as the place of `old` in the rewrite
    for edit in character_edits(spoken, repaired):
        at = _place_of_copy(edit, rewrite_edits)
        if at is None:
            at = _place_of_moved_copy(edit, spoken, written)
        if at is not None:
            placed.append(replace(edit, at=at))
        elif edit.kind:
            is_complete = False
    untouched_up_to = len(written)
    for edit in sorted(placed, key=lambda edit: edit.at, reverse=True):
        end = edit.at + len(edit.old)
        if end <= untouched_up_to:
            written = written[: edit.at] + edit.new + written[end:]
            untouched_up_to = edit.at
    return written, is_complete


def is_typo(spoken: str, repaired: str) -> bool:
    """Whether the repair only swaps a few characters for as many others, or changes punctuation."""
    changes = [edit for edit in character_edits(spoken, repaired) if edit.kind]
    only_swaps = all(len(content(edit.old)) == len(content(edit.new)) for edit in changes)
    return only_swaps and sum(len(content(edit.old)) for edit in changes) <= LONGEST_TYPO


def _joined_labels(old: Sequence[tuple[str, Answer]]) -> list[AppliedLabel]:
    """The labels of all the answers, with their spans counted from the start of the first sentence."""
    labels = []
    offset = 0
    for text, answer in old:
        for label in answer.labels:
            if span := span_of(label):
                start, end = span
                label = replace(label, start=start + offset, end=end + offset)
            labels.append(label)
        offset += len(text)
    return labels


def _cut_rewrite(repaired: str, written: str, spans: Sequence[Span]) -> list[str]:
    """The part of the rewrite for each span of the repaired text. Punctuation at a cut stays with the earlier part."""
    rewrite_edits = character_edits(repaired, written)
    cuts = [0]
    for start, _end in spans[1:]:
        cut = max(shifted_offset(rewrite_edits, start), cuts[-1])
        cuts.append(len(written) - len(written[cut:].lstrip(PUNCTUATION)))
    return [written[start:end] for start, end in pairwise([*cuts, len(written)])]


def _with_stop(spoken: str, rewrite: str) -> str:
    """A part of a split rewrite, ended as a sentence if its spoken text is, or if it was cut at a pause."""
    if rewrite[-1] in STOPS:
        return rewrite
    if spoken[-1] in STOPS:
        return rewrite.rstrip(PAUSES) + spoken[-1]
    if rewrite[-1] in PAUSES:
        return rewrite.rstrip(PAUSES) + "。"
    return rewrite


def _span_in_part(span: Span, repair_edits: Sequence[Edit], part_start: int, part_end: int) -> Span | None:
    """Where a span of the old text lies in this part of the repaired text. None if it lies outside it."""
    old_start, old_end = span
    is_empty = old_start == old_end
    # Going by the span's first character keeps outside it what the repair put in just before it.
    start = shifted_offset(repair_edits, old_start) if is_empty else shifted_offset(repair_edits, old_start + 1) - 1
    start = max(start, part_start)
    end = min(shifted_offset(repair_edits, old_end), part_end)
    if start < end or (is_empty and start == end):
        return start - part_start, end - part_start
    return None


def _place_of_copy(edit: Edit, rewrite_edits: Sequence[Edit]) -> int | None:
    """Where the rewrite has the text that the repair's edit changes. None if it did not leave that text as it was."""
    touching = [other for other in rewrite_edits if other.start <= edit.end and edit.start <= other.end]
    if edit.old:
        is_rewritten = any(overlap(other.spoken_span, edit.spoken_span) for other in touching)
        # With new words on both sides of it, a single character is there by chance.
        is_chance = len(edit.old) == 1 and len([other for other in touching if content(other.new)]) >= 2
        if is_rewritten or is_chance:
            return None
    elif any(other.new or other.start < edit.start < other.end for other in touching):
        return None  # the rewrite may have supplied the very word that the repair inserts
    growth = sum(len(other.new) - len(other.old) for other in rewrite_edits if other.end <= edit.start)
    return edit.start + growth


def _place_of_moved_copy(edit: Edit, spoken: str, written: str) -> int | None:
    """Text that the rewrite has moved is recognised by the character on either side of it."""
    if not (edit.kind and edit.old):
        return None
    for before, after in ((1, 1), (0, 1), (1, 0)):
        around = spoken[max(edit.start - before, 0) : edit.end + after]
        if len(content(around)) > len(content(edit.old)) and spoken.count(around) == written.count(around) == 1:
            return written.index(around) + min(before, edit.start)
    return None
