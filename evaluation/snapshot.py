"""Reads a project's documents with their finals. One query reads all the sentences, so they show one moment."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from annotation import answers, progress
from annotation.models import Exclusion, SentenceState
from annotation.templatetags.judgements import label_name
from corpus.batches import BATCH_SIZE, in_batches
from corpus.dossier import Facts
from corpus.models import Document, Project
from corpus.records import Answer, Record
from corpus.schemes import Scheme
from evaluation.statistics import Statistics

# What stands in the place of a sensitive sentence, so that its neighbours keep their positions.
WITHHELD = "[已隐去]"
OF_SENTENCE = ("document", "spoken_text", "speaker", "start_ms", "end_ms", "given", "side", "side_given")
OF_FINAL = ("written_text", "labelled", "outcome", "drafter", "shown_draft__drafter", "shown_draft__model")
OF_STATE = ("pk", "status", "passes", "draft_id", "draft_failure", "final_id", "exclusion__reason")


@dataclass(frozen=True, slots=True)
class Entry:
    """A sentence. Its record's answer is the final, and its context the one that was imported with it."""

    pk: int
    record: Record
    stage: str
    side_given: bool = False
    excluded: str = ""
    drafter: str = ""  # whose draft the final began from
    outcome: str = ""
    imported: bool = False  # it came as a final, and nobody has reviewed it here

    @property
    def sensitive(self) -> bool:
        return self.excluded == Exclusion.Reason.SENSITIVE


@dataclass(frozen=True, slots=True)
class Stored:
    pk: int
    facts: Facts
    entries: list[Entry]

    def changed(self, change: Callable[[Entry], Record]) -> "Stored":
        return replace(self, entries=[replace(entry, record=change(entry)) for entry in self.entries])


def documents(project: Project, only: Sequence[int] | None = None) -> Generator[Stored, None, None]:
    """In order, with no word of a sensitive sentence. One whose consent is withdrawn is read `only` by name."""
    stored, states = Document.objects.of(project).order_by("pk"), SentenceState.objects.of(project).in_order()
    rows = (stored.usable() if only is None else stored.filter(pk__in=only)).in_bulk()
    families = {row.family: row.name for row in reversed(rows.values())}
    states = states.usable() if only is None else states.filter(run__document__in=only)
    names = [*OF_STATE, *(f"sentence__{name}" for name in OF_SENTENCE), *(f"final__{name}" for name in OF_FINAL)]
    found = states.values_list(*names, named=True).iterator(BATCH_SIZE)
    entries = (pair for chunk in in_batches(found) for pair in _entries(chunk, project.scheme))
    for pk, own in groupby(entries, lambda pair: pair[0]):
        if row := rows.pop(pk, None):  # else it was imported just now
            facts = Facts(row.name, row.about, row.standalone, row.numbered, families[row.family])
            yield Stored(pk, facts, [entry for _pk, entry in own])


def statistics(project: Project) -> Statistics:
    found = Statistics(project.scheme, label_name)
    for document in documents(project):
        found.add(document.facts, [entry.record for entry in document.entries])
    return found


def _entries(rows: Sequence[Any], scheme: Scheme) -> Iterator[tuple[int, Entry]]:
    tags = answers.tags_where(scheme, annotation__in=[row.final_id for row in rows if row.final_id])
    for row in rows:
        given, excluded = row.sentence__given, row.exclusion__reason or ""
        record = Record(
            row.sentence__spoken_text,
            id=given.get("id"),
            speaker=row.sentence__speaker,
            start_ms=row.sentence__start_ms,
            end_ms=row.sentence__end_ms,
            context=given.get("context"),
            answer=row.final_id and Answer(row.final__written_text, tags.get(row.final_id, ()), row.final__labelled),
            side=row.sentence__side,
            extra=given.get("extra", {}),
        )
        if excluded == Exclusion.Reason.SENSITIVE:
            record = Record(WITHHELD, id=record.id, side=record.side)
        drafter, model = row.final__shown_draft__drafter or "", row.final__shown_draft__model
        yield (
            row.sentence__document,
            Entry(
                row.pk,
                record,
                progress.stage_of(row),
                row.sentence__side_given,
                excluded,
                f"{drafter} ({model})" if model else drafter,
                row.final__outcome or "",
                bool(row.final__drafter),
            ),
        )
