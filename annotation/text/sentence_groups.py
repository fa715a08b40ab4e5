"""Tells which edited sentences stand for which old ones, so that a repair touches no more than it must."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from corpus.text.characters import content
from corpus.text.line_alignment import FEW_DIFFERENCES

END = "\n"


class SentenceGroup(NamedTuple):
    """Indexes of old sentences, and of the new ones that take their place."""

    old: range
    new: range


def groups(old: Sequence[str], new: Sequence[str]) -> list[SentenceGroup]:
    """The smallest groups that begin and end at the same words in both versions. Each has an old sentence."""
    old_text, old_owners = _stream(old)
    new_text, new_owners = _stream(new)
    # The old and the new sentence of each letter that both versions have.
    links = set()
    for block in Levenshtein.opcodes(old_text, new_text, score_hint=FEW_DIFFERENCES).as_matching_blocks():
        for offset in range(block.size):
            if old_text[block.a + offset] != END:
                links.add((old_owners[block.a + offset], new_owners[block.b + offset]))

    linked: list[SentenceGroup] = []
    for old_index, new_index in sorted(links):
        if linked and (old_index in linked[-1].old or new_index in linked[-1].new):
            last = linked.pop()
            linked.append(SentenceGroup(range(last.old.start, old_index + 1), range(last.new.start, new_index + 1)))
        else:
            linked.append(SentenceGroup(range(old_index, old_index + 1), range(new_index, new_index + 1)))

    start = SentenceGroup(range(0), range(0))
    end = SentenceGroup(range(len(old), len(old)), range(len(new), len(new)))
    result: list[SentenceGroup] = []
    for before, after in pairwise([start, *linked, end]):
        result += _unlinked(range(before.old.stop, after.old.start), range(before.new.stop, after.new.start))
        if after is not end:
            result.append(after)
    return _with_insertions_joined(result)


def _stream(sentences: Sequence[str]) -> tuple[str, list[int]]:
    """The sentences' letters with a mark after each sentence, and for each character the index of its sentence."""
    parts = [content(sentence) + END for sentence in sentences]
    return "".join(parts), [index for index, part in enumerate(parts) for _char in part]


def _unlinked(old: range, new: range) -> list[SentenceGroup]:
    """For sentences with no letter in common: they were retyped, taken out or put in."""
    if len(old) == len(new):
        return [SentenceGroup(old[index : index + 1], new[index : index + 1]) for index in range(len(old))]
    return [SentenceGroup(old, new)]


def _with_insertions_joined(parts: Sequence[SentenceGroup]) -> list[SentenceGroup]:
    """A sentence that was put in counts as split from its neighbour."""
    joined: list[SentenceGroup] = []
    for group in parts:
        if joined and not (group.old and joined[-1].old):
            last = joined.pop()
            joined.append(SentenceGroup(range(last.old.start, group.old.stop), range(last.new.start, group.new.stop)))
        else:
            joined.append(group)
    return joined
