"""A project's glossary, and where its terms occur in a text."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from corpus.base import rjieba
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.text.characters import INVISIBLE, content, simplified
from corpus.text.records import clean_form_text

MAX_TERMS = 5_000
MAX_TERM_LENGTH = 50
ARROW = "→"
UNMISTAKABLE_LENGTH = 3  # so many characters are seldom a chance part of other words


@dataclass(frozen=True, slots=True)
class Term:
    spoken: str
    written: str  # the same as `spoken` for a name or place that is to be kept

    @property
    def kept(self) -> bool:
        return self.written == self.spoken

    def has(self, query: str) -> bool:
        """For a search of the glossary."""
        return any(query.casefold() in word.casefold() for word in (self.spoken, self.written))

    def __str__(self) -> str:
        return self.spoken if self.kept else f"{self.spoken} {ARROW} {self.written}"


@dataclass(frozen=True, slots=True)
class Occurrence:
    start: int
    end: int
    term: Term

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


class Glossary:
    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self.terms = tuple(terms)
        self._by_spoken = {term.spoken: term for term in self.terms}
        lengths = defaultdict(set)
        for spoken in self._by_spoken:
            lengths[spoken[0]].add(len(spoken))
        self._lengths_by_initial = {initial: sorted(found, reverse=True) for initial, found in lengths.items()}

    def __bool__(self) -> bool:
        return bool(self.terms)

    def occurrences(self, text: str) -> list[Occurrence]:
        """From left to right, and the longest where several start at one place. A part of another word is none."""
        found = []
        start = 0
        while start < len(text):
            if occurrence := self._occurrence_at(text, start):
                found.append(occurrence)
                start = occurrence.end
            else:
                start += 1
        return found

    def terms_in(self, text: str) -> list[Term]:
        return list(dict.fromkeys(occurrence.term for occurrence in self.occurrences(text)))

    def _occurrence_at(self, text: str, start: int) -> Occurrence | None:
        for length in self._lengths_by_initial.get(text[start], ()):
            term = self._by_spoken.get(text[start : start + length])
            if term and _stands_alone(term, text, start):
                return Occurrence(start, start + len(term.spoken), term)
        return None


def _stands_alone(term: Term, text: str, start: int) -> bool:
    edges = (start, start + len(term.spoken))
    if any(_is_within_latin_word(text, edge) for edge in edges):
        return False
    if term.kept:  # the dictionary lacks most names, and cuts them anywhere
        return True
    offset = term.written.find(term.spoken)
    if 0 <= offset <= start and text.startswith(term.written, start - offset):  # it is written out already
        return False
    if len(term.spoken) >= UNMISTAKABLE_LENGTH:
        return True
    cuts = [edge for edge in edges if edge not in _word_edges(text)]
    if len(term.spoken) == 1:
        return not cuts
    # The dictionary has 回老家 as well as 老家伙. Only in the second does a shorter word, 家伙, lie across the cut.
    return not any(rjieba.has_word(simplified(text[cut - 1 : cut + 1])) for cut in cuts)


def _is_within_latin_word(text: str, edge: int) -> bool:
    if not 0 < edge < len(text):
        return False
    pair = text[edge - 1 : edge + 1]
    return pair.isascii() and pair.isalnum()


@lru_cache(maxsize=64)
def _word_edges(text: str) -> frozenset[int]:
    return frozenset({0, *(end for _word, _start, end in rjieba.tokenize(simplified(text), "default", False))})


def typed_term(spoken: str, written: str = "") -> Term:
    """The entry as it is stored. With nothing written, it is to be kept. Raises Refusal."""
    spoken = _typed_word(spoken)
    if not spoken:
        raise Refusal(_("The spoken word is missing."))
    return Term(spoken, _typed_word(written) or spoken)


def _typed_word(typed: str) -> str:
    word = " ".join(clean_form_text(typed).translate(INVISIBLE).split())
    if len(word) > MAX_TERM_LENGTH:
        raise Refusal(
            _("“{word}” is over the limit of {limit} characters.", word=excerpt(word, 20), limit=MAX_TERM_LENGTH)
        )
    if word and (ARROW in word or not content(word)):
        raise Refusal(_("“{word}” is not a word.", word=excerpt(word)))
    return word


def validate_size(term_count: int) -> None:
    if term_count > MAX_TERMS:
        raise Refusal(_("A glossary can have at most {limit:,} entries.", limit=MAX_TERMS))
