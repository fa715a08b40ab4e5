"""Reads a project's documents with their finals. One query reads all the sentences, so they show one moment."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from annotation import answers, gate
from annotation.sentences import progress
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.models import Project
from corpus.projects.label_names import label_name
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import Answer, Record
from evaluation.statistics.corpus_statistics import Statistics

OF_SENTENCE = ("document", "spoken_text", "speaker", "start_ms", "end_ms", "given", "split", "split_given")
OF_FINAL = ("written_text", "labelled", "outcome", "drafter", "shown_draft__drafter", "shown_draft__model")
OF_STATE = ("pk", "status", "passes", "draft_id", "draft_failure", "final_id", "exclusion__reason")


@dataclass(frozen=True, slots=True)
class Entry:
    """A sentence. Its record's answer is the final, and its context the one that was imported with it."""

    pk: int
    record: Record
    stage: str
    split_given: bool = False
    excluded: str = ""
    drafter: str = ""  # whose draft the final began from
    outcome: str = ""
    imported: bool = False  # it came as a final, and nobody has reviewed it here

    @property
    def sensitive(self) -> bool:
        return gate.is_sensitive(self.excluded)


@dataclass(frozen=True, slots=True)
class Stored:
    pk: int
    facts: DocumentInfo
    entries: list[Entry]

    def changed(self, change: Callable[[Entry], Record]) -> "Stored":
        return replace(self, entries=[replace(entry, record=change(entry)) for entry in self.entries])


def documents(project: Project) -> Generator[Stored, None, None]:
    """In order, with no word of what is withheld."""
    gate.stamp(project)
    rows, states = gate.documents(project).order_by("pk").in_bulk(), gate.counted(project).in_order()
    families = {row.family: row.name for row in reversed(rows.values())}
    names = [*OF_STATE, *(f"sentence__{name}" for name in OF_SENTENCE), *(f"final__{name}" for name in OF_FINAL)]
    found = states.values_list(*names, named=True).iterator(BATCH_SIZE)
    entries = (pair for chunk in in_batches(found) for pair in _entries(project, chunk))
    for pk, own in groupby(entries, lambda pair: pair[0]):
        if row := rows.pop(pk, None):  # else it was imported just now
            about = replace(row.about, note=gate.remark(project, row.note))
            facts = DocumentInfo(row.name, about, row.standalone, row.numbered, families[row.family], row.transcript)
            yield Stored(pk, facts, [entry for _pk, entry in own])


def statistics(project: Project) -> Statistics:
    found = Statistics(project.scheme, label_name)
    for document in documents(project):
        found.add(document.facts, [entry.record for entry in document.entries])
    return found


def _entries(project: Project, rows: Sequence[Any]) -> Iterator[tuple[int, Entry]]:
    labels = answers.labels_where(project.scheme, annotation__in=[row.final_id for row in rows if row.final_id])
    for row in rows:
        spoken, given, excluded = row.sentence__spoken_text, row.sentence__given, row.exclusion__reason or ""
        final = row.final_id and Answer(row.final__written_text, labels.get(row.final_id, ()), row.final__labelled)
        record = Record(
            spoken,
            id=given.get("id"),
            speaker=row.sentence__speaker,
            start_ms=row.sentence__start_ms,
            end_ms=row.sentence__end_ms,
            context=gate.imported_context(project, given, spoken),
            answer=final and gate.answer(project, final, spoken),
            split=row.sentence__split,
            extra=gate.columns(project, given.get("extra", {}), row.sentence__document, spoken),
        )
        if gate.is_sensitive(excluded):  # it keeps its place, so that its neighbours keep theirs
            record = Record(gate.HIDDEN, id=record.id, split=record.split)
        drafter, model = row.final__shown_draft__drafter or "", row.final__shown_draft__model
        yield (
            row.sentence__document,
            Entry(
                row.pk,
                record,
                progress.stage_of(row),
                row.sentence__split_given,
                excluded,
                f"{drafter} ({model})" if model else drafter,
                row.final__outcome or "",
                bool(row.final__drafter),
            ),
        )
