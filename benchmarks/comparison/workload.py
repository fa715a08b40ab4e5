"""The sentences that every tool gets."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from benchmarks import corpora

LABELS = ("1", "2", "3", "4")  # the codes of Chengwen's default scheme
NEIGHBOURS = 2  # on each side


@dataclass(frozen=True, slots=True)
class Answer:
    """A draft or a review. No two sentences have the same draft, so an accepted one also identifies its sentence."""

    written: str
    labels: frozenset[str]


@dataclass(frozen=True, slots=True)
class Sentence:
    number: int
    document: int
    spoken: str
    context: str  # its neighbours, for a tool that knows nothing of documents
    draft: Answer


def drafted_sentences(count: int) -> list[Sentence]:
    sentences = []
    for document, group in groupby(corpora.rows(range(count)), key=itemgetter("document")):
        rows = list(group)
        texts = [row["spoken_text"] for row in rows]
        for position, row in enumerate(rows):
            before = texts[max(0, position - NEIGHBOURS) : position]
            after = texts[position + 1 : position + 1 + NEIGHBOURS]
            draft = Answer(row["written_text"], frozenset(map(str, row["error_type"])))
            sentences.append(Sentence(row["id"], document, row["spoken_text"], "\n".join(before + after), draft))
    return sentences
