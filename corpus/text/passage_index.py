"""Finds where a text quotes a part of any of many sentences, whatever the punctuation and script."""

import re
from collections.abc import Iterator

from corpus.text.characters import NOT_ALPHANUMERIC, comparable
from corpus.text.quote_index import LEAST_VARIETY

RUN = 8  # so many characters in a row are a quotation, wherever they begin
LATIN = re.compile("[a-z]+")
LATIN_RUN = 24
# A sensitive sentence was picked out by a person, so shorter and plainer parts of it count.
SENSITIVE_SENTENCE = 4  # the fewest characters of a whole sentence
SENSITIVE_CLAUSE = 5  # the fewest characters of a clause
SENSITIVE_VARIETY = 3  # the fewest different characters


def runs(words: str, length: int) -> Iterator[str]:
    """Every substring of this length (the character n-grams)."""
    return (words[start : start + length] for start in range(len(words) - length + 1))


class PassageIndex:
    def __init__(self) -> None:
        self._by_length: dict[int, set[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_length)

    def add(self, text: str, sensitive: bool = False) -> None:
        """Indexes the sentence's runs of characters, and its clauses that are shorter than a run."""
        words = comparable(text)
        clauses = (comparable(clause) for clause in NOT_ALPHANUMERIC.split(text))
        parts = [*runs(words, RUN), *(clause for clause in clauses if SENSITIVE_CLAUSE <= len(clause) < RUN)]
        if SENSITIVE_SENTENCE <= len(words) < RUN:
            parts.append(words)
        # In Latin letters, a run is no more than a word.
        parts = [part for part in parts if len(LATIN.sub("", part)) >= SENSITIVE_SENTENCE]
        parts += (run for phrase in LATIN.findall(words) for run in runs(phrase, LATIN_RUN))
        for part in parts:
            if len(set(part)) >= (SENSITIVE_VARIETY if sensitive else LEAST_VARIETY):
                self._by_length.setdefault(len(part), set()).add(part)

    def forget(self, text: str) -> None:
        """Removes the parts that this text also contains, so that they no longer count as quotations."""
        words = comparable(text)
        for length, parts in self._by_length.items():
            parts.difference_update(runs(words, length))

    def are_in(self, text: str, beside: str = "") -> bool:
        """Whether the text quotes a passage. It is free to quote `beside`, the sentence that it is about."""
        if not self._by_length:
            return False
        words = comparable(text)
        quoted = [part for length, parts in self._by_length.items() for part in parts.intersection(runs(words, length))]
        allowed = comparable(beside) if quoted else ""
        return any(part not in allowed for part in quoted)

    def without(self, text: str, beside: str = "", instead: str | None = None) -> str:
        """The text without its lines that quote one, or with `instead` in their place."""
        if not self.are_in(text, beside):
            return text
        lines = text.split("\n")
        quoting = {index for index, line in enumerate(lines) if self.are_in(line, beside)}
        for index in range(len(lines) - 1):  # a quotation may be broken across two lines
            if quoting.isdisjoint((index, index + 1)) and self.are_in(lines[index] + lines[index + 1], beside):
                quoting |= {index, index + 1}
        shown = (instead if index in quoting else line for index, line in enumerate(lines))
        return "\n".join(line for line in shown if line is not None)
