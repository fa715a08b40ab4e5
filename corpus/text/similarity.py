"""Whether two documents are one transcript, and whether one sentence copies another.

Arguments named `words` or `original` are texts as `characters.comparable` returns them.
"""

from collections.abc import Sequence
from zlib import crc32

from rapidfuzz import fuzz

from corpus.text.characters import comparable
from corpus.text.passage_index import LATIN, RUN, SENSITIVE_SENTENCE, runs

# Documents are compared in runs short enough for most to outlast proofreading.
SHORT_RUN = 5
# Two speakers may well say one sentence that is shorter than this.
DISTINCTIVE_LENGTH = 12
LONG_SENTENCE = 20


def anchor_of(words: str) -> int | None:
    """A hash of the run that begins at the sentence's highest character. A copy has the same one, and so has one of
    the parts if the sentence is split. It is stored, so changing it takes a migration."""
    if len(words) < RUN:
        return None
    start = words.index(max(words[: len(words) - RUN + 1]))
    return _hash(words[start : start + RUN])


def anchors_within(words: str) -> set[int]:
    """The anchors that any part of the sentence may have."""
    return set(map(_hash, runs(words, RUN)))


def _hash(run: str) -> int:
    return crc32(run.encode()) >> 1


def weight(words: str) -> int:
    """The text's length, where four Latin letters say as much as one character."""
    others = len(LATIN.sub("", words))
    return others + (len(words) - others) // 4


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("？", "?"))


class Wording:
    """A document's spoken texts, made ready to compare. Questions are left out, since a questionnaire's are the same
    whoever answers."""

    def __init__(self, texts: Sequence[str]) -> None:
        statements = [text for text in texts if not is_question(text)]
        sentences = [comparable(text) for text in statements or texts]
        self.sentences = set(sentences)
        self.words = "".join(sentences)
        self.runs = set(runs(self.words, SHORT_RUN))

    @property
    def is_varied(self) -> bool:
        """False for rows that fill in one template: two lists of such rows look alike, whoever says them."""
        return len(self.runs) >= max(DISTINCTIVE_LENGTH, 0.75 * (len(self.words) - SHORT_RUN))


def is_one_transcript(first: Wording, second: Wording, same_name: bool) -> bool:
    """Most of the smaller must be in the larger. Under another name, that must also be a good part of the larger,
    which may otherwise be a collection of many speakers."""

    def is_enough(shared: int, sizes: tuple[int, int], least: int) -> bool:
        if 2 * shared <= min(sizes):
            return False
        if same_name:
            return shared >= SHORT_RUN
        return shared >= least and 3 * shared > max(sizes)

    shared_length = sum(map(len, first.sentences & second.sentences))
    lengths = (sum(map(len, first.sentences)), sum(map(len, second.sentences)))
    if is_enough(shared_length, lengths, DISTINCTIVE_LENGTH):
        return True
    if first.words == second.words:
        return same_name or len(first.words) >= DISTINCTIVE_LENGTH
    # Runs still match after proofreading, or after the text was segmented differently.
    if not (first.is_varied and second.is_varied):
        return False
    return is_enough(len(first.runs & second.runs), (len(first.runs), len(second.runs)), LONG_SENTENCE)


def is_version_of(words: str, original: str) -> bool:
    """For a sentence in another document of the same transcript, where it may be corrected, split or merged."""
    shorter, longer = sorted((words, original), key=len)
    if len(shorter) < SENSITIVE_SENTENCE:
        return False
    if shorter in longer or any(run in longer for run in runs(shorter, RUN)):
        return True
    return fuzz.ratio(shorter, longer) >= 70 or (len(shorter) > SHORT_RUN and fuzz.partial_ratio(shorter, longer) >= 75)


def is_copy_of(words: str, original: str) -> bool:
    """For a sentence anywhere else."""
    shorter, longer = sorted((words, original), key=len)
    if weight(shorter) < DISTINCTIVE_LENGTH:
        return False
    return shorter in longer or (weight(shorter) >= LONG_SENTENCE and fuzz.partial_ratio(shorter, longer) >= 90)


def is_copy_of_sensitive(words: str, original: str) -> bool:
    """A person picked it out, so half of it counts too, as does the whole with a filler in it."""
    if min(len(words), len(original)) < RUN:
        return False
    if is_copy_of(words, original):
        return True
    return 2 * len(words) >= len(original) and fuzz.partial_ratio(words, original) >= 85
