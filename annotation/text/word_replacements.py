"""Finds the words that rewrites keep replacing in the same way."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from annotation.text.edits import words
from corpus.text.characters import is_han
from corpus.text.glossary import Glossary, Term

LEAST_SENTENCES = 3
LEAST_SHARE = 0.5  # of the sentences that say the word
LONGEST_WORD = 4  # characters
# Which of these is right depends on who is meant, so no glossary can say.
SAME_SOUND = str.maketrans("她它", "他他")


@dataclass(frozen=True, slots=True)
class Rewrite:
    sentence: int
    spoken: str
    written: str
    draft: str = ""  # that its author began from


@dataclass(frozen=True, slots=True)
class HabitualReplacement:
    """A large project's are stored as JSON, under these field names."""

    term: Term
    by_hand: list[int]  # the sentences where a person made it, and the draft had not
    made: int  # the number of sentences that have it, whoever made it
    said: int  # the number of sentences that say the word


def habitual(rewrites: Sequence[Rewrite]) -> list[HabitualReplacement]:
    """The most often made first, and one for each word. Sentences with the same spoken text count once."""
    distinct = {rewrite.spoken: rewrite for rewrite in rewrites}.values()
    by_hand = defaultdict(list)
    for rewrite in distinct:
        for term in set(replacements(rewrite.spoken, rewrite.written)):
            if not _gains(term.written, rewrite.spoken, rewrite.draft):
                by_hand[term].append(rewrite.sentence)
    most_made: dict[str, Term] = {}
    for term in sorted(by_hand, key=lambda term: (-len(by_hand[term]), term.spoken, term.written)):
        if len(by_hand[term]) >= LEAST_SENTENCES:
            most_made.setdefault(term.spoken, term)

    candidates = Glossary(most_made.values())
    said: Counter[Term] = Counter()
    made: Counter[Term] = Counter()
    for rewrite in distinct:
        for term in candidates.terms_in(rewrite.spoken):
            said[term] += 1
            made[term] += _has_replacement(rewrite, term, candidates)
    return [
        HabitualReplacement(term, by_hand[term], made[term], said[term])
        for term in candidates.terms
        if made[term] >= max(LEAST_SENTENCES, LEAST_SHARE * said[term])
    ]


def _has_replacement(rewrite: Rewrite, term: Term, candidates: Glossary) -> bool:
    """Also in a sentence that was reworded around it."""
    return _gains(term.written, rewrite.spoken, rewrite.written) and term not in candidates.terms_in(rewrite.written)


def _gains(word: str, spoken: str, written: str) -> bool:
    return word in written and _count_as_word(word, written) > _count_as_word(word, spoken)


def _count_as_word(word: str, text: str) -> int:
    """The 后 of 然后 does not count."""
    ends = {end for _start, end in words(text)}
    return sum(text.startswith(word, start) and start + len(word) in ends for start, _end in words(text))


def replacements(spoken: str, written: str) -> Iterator[Term]:
    """The short runs of Chinese words that others took the place of.

    Whole words are compared, since by characters 没 → 没有 is an insertion.
    """
    if spoken == written:
        return
    spoken_words, written_words = _words_of(spoken), _words_of(written)
    spoken_at = written_at = 0
    for same in Indel.opcodes(spoken_words, written_words).as_matching_blocks():
        old = _chinese_word(spoken_words[spoken_at : same.a])
        new = _chinese_word(written_words[written_at : same.b])
        is_dropped_repeat = set(old) == set(new)  # 人人 → 人
        is_respelt_pronoun = old.translate(SAME_SOUND) == new.translate(SAME_SOUND)
        if old and new and not is_dropped_repeat and not is_respelt_pronoun:
            yield Term(old, new)
        spoken_at, written_at = same.a + same.size, same.b + same.size


def _words_of(text: str) -> list[str]:
    return [text[start:end] for start, end in words(text)]


def _chinese_word(pieces: Sequence[str]) -> str:
    """The dictionary cuts a dialect word into several. Empty if the pieces are anything more than one such word."""
    word = "".join(pieces).strip("，。！？、；：,.!? ")
    return word if len(word) <= LONGEST_WORD and all(map(is_han, word)) else ""
