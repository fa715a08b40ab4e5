"""Finds the names in a glossary that only certain texts say, so that they can be withheld or erased with those."""

from collections.abc import Iterable

from corpus.base import rjieba
from corpus.base.batches import in_batches
from corpus.text.characters import simplified
from corpus.text.chinese_names import PROPER_NOUN_TAGS
from corpus.text.glossary import Term


def names_only_in(terms: Iterable[Term], texts: Iterable[str], other_texts: Iterable[str]) -> set[str]:
    """A name is a word to keep, or one that the dictionary does not know as a plain word. 溜达 identifies nobody.

    The texts are read only as far as is needed.
    """
    words = {word for term in terms for word in (term.spoken, term.written) if term.kept or not _is_plain_word(word)}
    said = _said_in(words, texts)
    return said - _said_in(said, other_texts)


def _is_plain_word(text: str) -> bool:
    (_word, tag), *more_words = rjieba.tag(simplified(text), False)
    return not more_words and tag not in PROPER_NOUN_TAGS and not text.isascii()


def _said_in(words: set[str], texts: Iterable[str]) -> set[str]:
    unseen = set(words)
    batches = in_batches(texts)
    while unseen and (batch := next(batches, None)):
        joined = "\n".join(batch)
        characters = set(joined)
        unseen -= {word for word in unseen if characters.issuperset(word) and word in joined}
    return words - unseen
