"""What the editor needs to mark both texts and to edit whole words, as static/chengwen/rewriting/diff.js reads it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.text.edits import FILLER_WORDS, Span, edits, overlap, words
from corpus.text.characters import content

LONGEST_RESTART = 6  # characters
PREPOSITIONS = "对跟给把比和"
FILLER_PHRASES = re.compile(r"(?<!\w)[对是]吧(?!\w)|那什么|什么的(?!\w)|嘿+")


def live_diff(spoken: str, written: str) -> dict[str, Any]:
    return {
        "spoken": spoken,
        "written": written,
        "edits": [(*edit.spoken_span, *edit.written_span, edit.move) for edit in edits(spoken, written)],
        "spokenWords": words(spoken),
        "writtenWords": words(written),
        "stops": stops(written),
    }


def stops(text: str) -> list[Span]:
    """What a reviewer may well want to delete, in order. One key selects each in turn."""
    phrases = [match.span() for match in FILLER_PHRASES.finditer(text)]
    others = [span for span in words(text) if not any(overlap(phrase, span) for phrase in phrases)]
    fillers = [(start, end) for start, end in others if FILLER_WORDS.fullmatch(text[start:end])]
    return sorted({*phrases, *fillers, *_restarts(text, others)})


def _restarts(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    """From a word up to where it is soon said again: [我们去]我们到了. 自己对自己 is none."""
    covered = 0
    for index, (start, end) in enumerate(spans):
        word = text[start:end]
        if start < covered or not word.isalpha():
            continue
        for again, again_end in spans[index + 1 : index + 1 + LONGEST_RESTART]:
            # A word that was broken off is said again at once: [我]我们.
            is_resumed = not content(text[end:again]) and text.startswith(word, again)
            is_repeated = text[again:again_end] == word and text[again - 1] not in PREPOSITIONS
            if again - start <= LONGEST_RESTART and (is_resumed or is_repeated):
                covered = again
                yield start, again
                break
