"""Finds where a text quotes any of many sentences, whatever the punctuation."""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

from corpus.text.characters import content

# With fewer different characters than this, a sentence is a stock phrase, such as 对 or 好的好的: anyone may say it.
LEAST_VARIETY = 6

Key = TypeVar("Key", bound=Hashable)


class QuoteIndex(Generic[Key]):
    def __init__(self) -> None:
        self._keys: dict[str, list[Key]] = {}
        # By how they begin. A release may look for 200,000 sentences, and a set for each would double its memory.
        self._lengths: dict[str, tuple[int, ...]] = {}
        self._stock: set[str] = set()

    def add(self, text: str, key: Key) -> None:
        if len(set(words := content(text))) < LEAST_VARIETY:
            self._stock.update(filter(None, [words]))
        elif words in self._keys:
            self._keys[words].append(key)
        else:
            self._keys[words], start = [key], words[:LEAST_VARIETY]
            self._lengths[start] = tuple({*self._lengths.get(start, ()), len(words)})

    def take(self, text: str) -> Iterator[Key]:
        """The keys of the sentences that the text quotes. Each is given once, and then forgotten."""
        for words in self._within(text):
            yield from self._keys.pop(words)

    def are_in(self, text: str) -> bool:
        return any(self._within(text))

    def without(self, text: str) -> str:
        """The text without the lines that quote one, or that give even a stock phrase as a `spoken → written` pair."""
        lines = text.split("\n")
        pairs = ("→" in line and content(line.partition("→")[0]) in self._stock for line in lines)
        return "\n".join(line for line, pair in zip(lines, pairs, strict=True) if not (pair or self.are_in(line)))

    def _within(self, text: str) -> Iterator[str]:
        words = content(text) if self._keys else ""
        for start in range(len(words) - LEAST_VARIETY + 1):
            for length in self._lengths.get(words[start : start + LEAST_VARIETY], ()):
                if words[start : start + length] in self._keys:
                    yield words[start : start + length]
