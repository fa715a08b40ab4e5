"""A release's own copy of its documents, whatever its formats. Experiments and the Corpus pages read it.
It is never handed out.

The file has one `Document` on each line, as JSON. A field's alias, or else its name, is its key and never changes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO, Literal

from pydantic import Field, TypeAdapter

from corpus.text.document_notes import note_on
from corpus.text.glossary import Glossary
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import Answer, AppliedLabel, Identifier
from evaluation.models import Release
from evaluation.models.releases import FROZEN_FILE
from evaluation.releases.contents import ReleaseDocument
from evaluation.statistics.counts import seconds_of
from evaluation.statistics.snapshot import SentenceSnapshot

StoredLabel = tuple[str, int | None, int | None]  # code, start and end


@dataclass(frozen=True, slots=True)
class FrozenSentence:
    pk: int
    id: Identifier
    split: Annotated[str, Field(alias="side")]  # empty unless it is a record of the release
    spoken: str
    written: str | None  # None unless it is final
    labels: Annotated[list[StoredLabel] | None, Field(alias="tags")]  # None unless its final is labelled
    imported_context: Annotated[str | None, Field(alias="given")]
    sensitive: bool
    drafter: str
    extra: dict[str, Any]  # the other columns that it was imported with
    speaker: str = ""
    role: str = ""
    guess: str = ""
    outcome: str = ""  # what became of the draft
    alternatives: Sequence[str] = ()  # its references other than `written`

    @property
    def answer(self) -> Answer:
        labels = tuple(AppliedLabel(code, start, end) for code, start, end in self.labels or ())
        return Answer(self.written or "", labels, labelled=self.labels is not None)


@dataclass(frozen=True, slots=True)
class FrozenDetails:
    """What statistics read of a document's details."""

    age: int | None
    gender: Literal["", "female", "male", "other"]
    region: str
    topics: tuple[str, ...]
    seconds: float  # 0 if it is not known

    def as_metadata(self) -> DocumentMetadata:
        return DocumentMetadata(
            age=self.age, gender=self.gender, region=self.region, topics=self.topics, duration_s=self.seconds
        )


@dataclass(frozen=True, slots=True)
class FrozenDocument:
    pk: int
    name: str
    standalone: bool
    sentences: list[FrozenSentence]
    note: str = ""
    summary: str = ""
    glossary: Sequence[tuple[str, str]] = ()  # the entries that occur in its records: spoken, and written
    details: FrozenDetails | None = None  # None in a release that was made before they were kept


_DOCUMENT_JSON = TypeAdapter(FrozenDocument)


def read(release: Release) -> list[FrozenDocument]:
    return list(iterate(release))


def iterate(release: Release, containing: str = "") -> Iterator[FrozenDocument]:
    """Those whose line has the text."""
    needle = containing.encode()
    with (release.folder / FROZEN_FILE).open("rb") as file:
        yield from (_DOCUMENT_JSON.validate_json(line) for line in file if needle in line)


def create(release: Release) -> BinaryIO:
    return (release.folder / FROZEN_FILE).open("wb")


def write(file: BinaryIO, document: ReleaseDocument, glossary: Glossary) -> None:
    released = {sentence.pk for sentence in document.released}
    sentences = [_freeze(sentence, sentence.pk in released) for sentence in document.stored.sentences]
    info = document.stored.info
    texts = (sentence.record.spoken_text for sentence in document.released) if glossary else ()
    entries = sorted({(term.spoken, term.written) for text in texts for term in glossary.terms_in(text)})
    about = info.about
    note = note_on(about.age, about.gender, about.region, about.topics)
    seconds = seconds_of(about, (sentence.record for sentence in document.stored.sentences))
    details = FrozenDetails(about.age, about.gender, about.region, about.topics, seconds)
    frozen = FrozenDocument(
        document.stored.pk, info.name, info.standalone, sentences, note, info.summary, entries, details
    )
    file.write(_DOCUMENT_JSON.dump_json(frozen, by_alias=True) + b"\n")


def _freeze(sentence: SentenceSnapshot, released: bool) -> FrozenSentence:
    record = sentence.record
    assert record.id is not None and record.window
    labels = None
    if record.answer and record.answer.labelled:
        labels = [(label.code, label.start, label.end) for label in record.answer.labels]
    return FrozenSentence(
        pk=sentence.pk,
        id=record.id,
        split=record.split if released else "",
        spoken=record.spoken_text,
        written=record.answer.written_text if record.answer else None,
        labels=labels,
        imported_context=record.window.imported,
        sensitive=sentence.sensitive,
        drafter=sentence.drafter,
        extra=dict(record.extra),
        speaker=record.speaker,
        role=record.role,
        guess=record.guess,
        outcome=sentence.outcome,
        alternatives=record.references[1:],
    )
