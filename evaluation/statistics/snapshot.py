"""Reads a project's documents with their finals. One query reads all the sentences, so they show one moment."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from annotation import answers, gate
from annotation.sentences import alternatives, progress
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.base.copies import changed
from corpus.models import Project
from corpus.projects.label_names import label_name
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import Answer, AppliedLabel, Record
from evaluation.statistics.corpus_statistics import CorpusStatistics

# Of SentenceState. Rows are read as named tuples, which is much faster than making model instances.
COLUMNS = (
    "pk",
    "status",
    "passes",
    "draft_id",
    "draft_failure",
    "final_id",
    "exclusion__reason",
    "sentence__document",
    "sentence__spoken_text",
    "sentence__speaker",
    "sentence__role",
    "sentence__guess",
    "sentence__start_ms",
    "sentence__end_ms",
    "sentence__imported_fields",
    "sentence__split",
    "sentence__split_given",
    "final__written_text",
    "final__labelled",
    "final__alternatives",
    "final__outcome",
    "final__drafter",
    "final__shown_draft__drafter",
    "final__shown_draft__model",
)


@dataclass(frozen=True, slots=True)
class SentenceSnapshot:
    """A sentence. Its record's answer is the final, and its context the one that was imported with it."""

    pk: int
    record: Record
    stage: str
    split_given: bool = False  # it was imported with its split
    exclusion_reason: str = ""
    drafter: str = ""  # whose draft the final began from
    outcome: str = ""  # what became of that draft
    imported: bool = False  # it came as a final, and nobody has reviewed it here

    @property
    def sensitive(self) -> bool:
        return gate.is_sensitive(self.exclusion_reason)


@dataclass(frozen=True, slots=True)
class DocumentSnapshot:
    pk: int
    info: DocumentInfo
    sentences: list[SentenceSnapshot]

    def map_records(self, new_record: Callable[[SentenceSnapshot], Record]) -> "DocumentSnapshot":
        """A copy in which each sentence has a new record."""
        return replace(self, sentences=[changed(sentence, record=new_record(sentence)) for sentence in self.sentences])


def documents(project: Project) -> Generator[DocumentSnapshot, None, None]:
    """In order, and without any text that the gate withholds."""
    gate.reload_stamps(project)
    documents_by_id = gate.documents(project).order_by("pk").in_bulk()
    # Reversed, so that a family is named after its first document.
    family_names = {document.family: document.name for document in reversed(documents_by_id.values())}
    for pk, group in groupby(_sentences(project), itemgetter(0)):
        document = documents_by_id.pop(pk, None)
        if document is None:  # it was imported between the two queries
            continue
        metadata = replace(document.about, note=gate.remark(project, document.note))
        family_name = family_names[document.family]
        summary = gate.summary(project, document)
        info = DocumentInfo(
            document.name,
            metadata,
            document.standalone,
            document.numbered,
            family_name,
            document.transcript,
            summary,
            document.summary_model if summary else "",
        )
        yield DocumentSnapshot(pk, info, [sentence for _document_id, sentence in group])


def statistics(project: Project, subject_only: bool = False) -> CorpusStatistics:
    corpus_statistics = CorpusStatistics(project.scheme, label_name, subject_only)
    for document in documents(project):
        corpus_statistics.add(document.info, [sentence.record for sentence in document.sentences])
    return corpus_statistics


def _sentences(project: Project) -> Iterator[tuple[int, SentenceSnapshot]]:
    """Each with the id of its document."""
    rows = gate.counted(project).in_order().values_list(*COLUMNS, named=True).iterator(BATCH_SIZE)
    batch: Sequence[Any]
    for batch in in_batches(rows):
        labels = answers.labels_where(project.scheme, annotation__in=[row.final_id for row in batch if row.final_id])
        texts = alternatives.texts_by_id(row.final__alternatives for row in batch)
        for row in batch:
            other_rewrites = alternatives.texts_of(row.final__alternatives, texts)
            record = _record(project, row, labels.get(row.final_id, ()), other_rewrites)
            yield row.sentence__document, _sentence(row, record)


def _sentence(row: Any, record: Record) -> SentenceSnapshot:
    drafter = row.final__shown_draft__drafter or ""
    if model := row.final__shown_draft__model:
        drafter = f"{drafter} ({model})"
    return SentenceSnapshot(
        pk=row.pk,
        record=record,
        stage=progress.stage_of_row(row, row.exclusion__reason),
        split_given=row.sentence__split_given,
        exclusion_reason=row.exclusion__reason or "",
        drafter=drafter,
        outcome=row.final__outcome or "",
        imported=bool(row.final__drafter),  # only an imported final has a drafter's name in place of an author
    )


def _record(
    project: Project, row: Any, final_labels: tuple[AppliedLabel, ...], other_rewrites: tuple[str, ...]
) -> Record:
    spoken = row.sentence__spoken_text
    imported = row.sentence__imported_fields
    if gate.is_sensitive(row.exclusion__reason or ""):  # it keeps its place, so that its neighbours keep theirs
        return Record(gate.HIDDEN, id=imported.get("id"), split=row.sentence__split)
    final = None
    if row.final_id:
        final = gate.answer(project, Answer(row.final__written_text, final_labels, row.final__labelled), spoken)
    return Record(
        spoken,
        id=imported.get("id"),
        speaker=row.sentence__speaker,
        role=row.sentence__role,
        guess=row.sentence__guess,
        start_ms=row.sentence__start_ms,
        end_ms=row.sentence__end_ms,
        context=gate.imported_context(project, imported, spoken),
        answer=final,
        alternatives=other_rewrites,
        split=row.sentence__split,
        extra=gate.columns(project, imported.get("extra", {}), row.sentence__document, spoken),
    )
