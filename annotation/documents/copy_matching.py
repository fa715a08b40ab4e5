"""Decides which sentences of a document copy withheld ones. It compares text, and makes no query."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from corpus.text import similarity
from corpus.text.passage_index import RUN, SENSITIVE_SENTENCE, runs


@dataclass(frozen=True, slots=True, eq=False)
class ComparedSentence:
    pk: int
    document: int
    transcript: str
    position: int
    anchor: int | None
    words: str  # its text, as `characters.comparable` gives it
    is_question: bool
    at_edge: bool  # near the start or end of a longer recording
    sensitive: bool
    excluded_by: int | None


Matches = dict[ComparedSentence, ComparedSentence]  # for each copy, its original


class CopyMatcher:
    def __init__(self, originals: Sequence[ComparedSentence]) -> None:
        self._by_run: dict[str, list[ComparedSentence]] = defaultdict(list)
        self._sensitive_by_transcript: dict[str, list[ComparedSentence]] = defaultdict(list)
        words_by_document: dict[int, list[str]] = defaultdict(list)
        for original in originals:
            for run in set(runs(original.words, RUN)):
                self._by_run[run].append(original)
            if original.sensitive:
                self._sensitive_by_transcript[original.transcript].append(original)
            words_by_document[original.document].append(original.words)
        self._text_by_document = {document: "".join(words) for document, words in words_by_document.items()}

    def sensitive_in(self, transcript: str) -> Sequence[ComparedSentence]:
        return self._sensitive_by_transcript.get(transcript, ())

    def copies_in(self, document: Sequence[ComparedSentence]) -> Matches:
        matches: Matches = {}
        identical_to: dict[ComparedSentence, list[ComparedSentence]] = defaultdict(list)
        for candidate in document:
            sharing_a_run = dict.fromkeys(
                original for run in runs(candidate.words, RUN) for original in self._by_run.get(run, ())
            )
            for original in (*self.sensitive_in(candidate.transcript), *sharing_a_run):
                if _is_copy(candidate, original):
                    matches[candidate] = original
                    break
                if candidate.words == original.words and _in_another_version(candidate, original):
                    identical_to[original].append(candidate)
        # A sentence such as 有的 is said many times, so only the nearest one is its copy.
        for original, candidates in identical_to.items():
            nearest = min(candidates, key=lambda candidate: abs(candidate.position - original.position))
            matches[nearest] = original
        return matches

    def with_short_neighbours(self, matches: Matches, document: Sequence[ComparedSentence]) -> Matches:
        """Adds the sentences that are too short to tell by themselves, but go on where a copy ends."""
        by_position = {sentence.position: sentence for sentence in document}
        extended = dict(matches)
        for copy, original in matches.items():
            if copy.document == original.document:
                continue
            original_text = self._text_by_document[original.document]
            for step in (-1, 1):
                neighbour = by_position.get(copy.position + step)
                while neighbour and neighbour not in extended and neighbour.words in original_text:
                    extended[neighbour] = original
                    neighbour = by_position.get(neighbour.position + step)
        return extended


def _in_another_version(candidate: ComparedSentence, original: ComparedSentence) -> bool:
    return candidate.transcript == original.transcript and candidate.document != original.document


def _is_copy(candidate: ComparedSentence, original: ComparedSentence) -> bool:
    if _in_another_version(candidate, original):
        return similarity.is_version_of(candidate.words, original.words)
    if not original.sensitive:
        return similarity.is_copy_of(candidate.words, original.words)
    is_repeated = candidate.document == original.document and original.words in candidate.words
    if is_repeated and len(original.words) >= SENSITIVE_SENTENCE:
        return True
    return similarity.is_copy_of_sensitive(candidate.words, original.words)
