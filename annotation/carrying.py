"""Carries answers over to the sentences that a repair makes, as their starting point."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from annotation.edits import character_edits, shifted
from corpus.records import Answer, Tag
from corpus.script import content

MARKS = "，。？！、；： "


def carried(old: Sequence[tuple[str, Answer]], new: Sequence[str]) -> list[Answer]:
    """`old` has each sentence's spoken text and answer. The rewrites are joined, and cut anew."""
    spoken, written = "".join(text for text, _answer in old), "".join(answer.written_text for _text, answer in old)
    starts = accumulate((len(text) for text, _answer in old), initial=0)
    tags = [_moved(tag, start) for start, (_text, answer) in zip(starts, old, strict=False) for tag in answer.tags]
    forward, backward = character_edits(spoken, "".join(new)), character_edits("".join(new), spoken)
    rewriting = character_edits(spoken, written)
    bounds = [0, *accumulate(map(len, new))]
    cuts = [0]
    for bound in bounds[1:-1]:
        cut = max(shifted(rewriting, shifted(backward, bound)), cuts[-1])
        cuts.append(len(written) - len(written[cut:].lstrip(MARKS)))
    answers = []
    for text, (first, last), (start, end) in zip(new, pairwise(bounds), pairwise([*cuts, len(written)]), strict=True):
        rewrite = written[start:end].strip() if content(written[start:end]) else text
        own = []
        for tag in tags:
            if tag.start is None or tag.end is None:
                own += [tag] if len(new) == 1 or content(rewrite) != content(text) else []
                continue
            # What the repair put in just before a span stays outside it.
            left = shifted(forward, tag.start + 1) - 1 if tag.end > tag.start else shifted(forward, tag.start)
            left, right = max(left, first), min(shifted(forward, tag.end), last)
            if left < right or (tag.start == tag.end and left == right):
                own.append(replace(tag, start=left - first, end=right - first))
        answers.append(Answer(rewrite, tuple(own), all(answer.labelled for _text, answer in old)))
    return answers


def _moved(tag: Tag, distance: int) -> Tag:
    return (
        tag
        if tag.start is None or tag.end is None
        else replace(tag, start=tag.start + distance, end=tag.end + distance)
    )
