"""What the corpus statistics count of finals and of documents."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from corpus.base import rjieba
from corpus.text.history_schema import DocumentInfo, DocumentMetadata
from corpus.text.records import Answer, Record

MAX_ERRORS = 4  # sentences with this many labels or more are counted together


@dataclass(frozen=True, slots=True)
class DocumentCounts:
    metadata: DocumentMetadata
    sentences: int
    finals: int
    labelled: int  # finals whose labels were judged
    seconds: float  # 0 if it is not known


@dataclass(slots=True)
class SplitCounts:
    """Sums over the finals of one split, or of all."""

    sentences: int = 0
    spoken_characters: int = 0
    written_characters: int = 0
    content_characters: int = 0  # spoken, without punctuation
    words: int = 0
    spans: int = 0
    span_characters: int = 0
    # The rest leaves out finals that were imported without labels.
    labelled_sentences: int = 0
    label_uses: Counter[str] = field(default_factory=Counter)
    sentences_by_label: Counter[str] = field(default_factory=Counter)
    sentences_by_label_set: Counter[frozenset[str]] = field(default_factory=Counter)
    sentences_by_error_count: Counter[int] = field(default_factory=Counter)

    def add(self, spoken: str, final: Answer, content_characters: int, words: int) -> None:
        self.sentences += 1
        self.spoken_characters += len(spoken)
        self.written_characters += len(final.written_text)
        self.content_characters += content_characters
        self.words += words
        for label in final.labels:
            if label.start is not None and label.end is not None:
                self.spans += 1
                self.span_characters += label.end - label.start
        if final.labelled:
            codes = [label.code for label in final.labels]
            self.labelled_sentences += 1
            self.label_uses.update(codes)
            self.sentences_by_label.update(set(codes))
            self.sentences_by_label_set[frozenset(codes)] += 1
            self.sentences_by_error_count[min(len(codes), MAX_ERRORS)] += 1


def count_document(info: DocumentInfo, records: Sequence[Record], counted: Sequence[Record]) -> DocumentCounts:
    """The duration is that of all the records, and not only of those that are counted."""
    finals = [record.answer for record in counted if record.answer]
    labelled = sum(final.labelled for final in finals)
    return DocumentCounts(info.about, len(counted), len(finals), labelled, seconds_of(info.about, records))


def seconds_of(about: DocumentMetadata, records: Iterable[Record]) -> float:
    return about.duration_s or max((record.end_ms or 0 for record in records), default=0) / 1000


def count_words(text: str) -> int:
    """jieba's words, without those that are only punctuation."""
    return sum(any(map(str.isalnum, word)) for word in rjieba.cut(text))
