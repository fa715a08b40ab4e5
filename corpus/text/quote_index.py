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
        # The lengths of the sentences that begin with each prefix. They are tuples because a release may look for
        # 200,000 sentences, and a set for each would double its memory.
        self._lengths: dict[str, tuple[int, ...]] = {}
        self._stock_phrases: set[str] = set()

    def add(self, text: str, key: Key) -> None:
        words = content(text)
        if not words:
            return
        if len(set(words)) < LEAST_VARIETY:
            self._stock_phrases.add(words)
        elif words in self._keys:
            self._keys[words].append(key)
        else:
            self._keys[words] = [key]
            prefix = words[:LEAST_VARIETY]
            self._lengths[prefix] = tuple({*self._lengths.get(prefix, ()), len(words)})

    def pop_quoted(self, text: str) -> Iterator[Key]:
        """The keys of the sentences that the text quotes. Each is removed from the index as it is returned."""
        for words in self._quoted_in(text):
            yield from self._keys.pop(words)

    def are_in(self, text: str) -> bool:
        """Whether the text quotes any of the sentences."""
        return any(self._quoted_in(text))

    def without(self, text: str) -> str:
        """The text without the lines that quote one, or that give even a stock phrase as a `spoken → written` pair."""
        return "\n".join(line for line in text.split("\n") if not (self._is_stock_pair(line) or self.are_in(line)))

    def _is_stock_pair(self, line: str) -> bool:
        spoken, arrow, _written = line.partition("→")
        return bool(arrow) and content(spoken) in self._stock_phrases

    def _quoted_in(self, text: str) -> Iterator[str]:
        words = content(text) if self._keys else ""
        for start in range(len(words) - LEAST_VARIETY + 1):
            for length in self._lengths.get(words[start : start + LEAST_VARIETY], ()):
                if words[start : start + length] in self._keys:
                    yield words[start : start + length]
