"""What the editor needs to mark both texts and to edit whole words, as static/chengwen/rewriting/diff.js reads it."""

from collections.abc import Iterator
from typing import Any

from annotation.text.edits import FILLER_WORDS, Span, edits, words

LONGEST_RESTART = 6  # characters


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
    return sorted({*_fillers(text), *_restarts(text)})


def _fillers(text: str) -> Iterator[Span]:
    for start, end in words(text):
        if FILLER_WORDS.fullmatch(text[start:end]):
            yield start, end


def _restarts(text: str) -> Iterator[Span]:
    """From a word up to where it is soon said again: [我们去]我们到了."""
    covered = 0
    for start, end in words(text):
        word = text[start:end]
        again = text.find(word, end, start + LONGEST_RESTART + len(word))
        if start >= covered and word.isalpha() and again >= 0:
            covered = again
            yield start, again
