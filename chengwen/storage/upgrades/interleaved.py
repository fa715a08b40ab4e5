"""Format 1 made one document of all rows with one file_id, also where two files each counted from 1.

It did not note which file a row came from. But it kept each file's fingerprint, against which a guess can be checked.
A document whose rows cannot be told apart in that way stays as it is.
"""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass

from annotation import answers
from annotation.importing import group_rows, storing
from annotation.importing.group_rows import Part
from annotation.importing.run_writer import IMPORTED
from annotation.models import Annotation, Repair, ReviewPass, Run, SentenceState, Slot
from corpus.base.batches import in_batches
from corpus.formats.metadata_parsing import WITHDRAWN
from corpus.formats.transcript import Shape
from corpus.models import Batch, Document, Sentence, Source
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import Answer, Record
from evaluation.models import Release, Training

MOST_STARTS = 200  # of stretches that are tried, the likeliest first


@dataclass(frozen=True, slots=True)
class Row:
    """A sentence as it was imported."""

    pk: int
    record: Record
    file_name: str  # known only where it came with a rewrite


def part(batch: Batch) -> None:
    """Parts the batch's documents where an import of the same files would now keep them apart."""
    sources: dict[Document, list[Source]] = {}
    for source in Source.objects.filter(document__batch=batch).select_related("document").order_by("pk"):
        sources.setdefault(source.document, []).append(source)
    shared = {document: own for document, own in sources.items() if len(own) > 1}
    files = {
        source.fingerprint: (source, rows)
        for document, own in shared.items()
        for source, rows in _by_file(document, own)
    }
    parts = [_part_of(source, rows) for source, rows in files.values()]
    has_first = set()
    for group in group_rows.groups_of(parts):
        own = [files[one.fingerprint] for one in group]
        document = own[0][0].document
        if document.pk in has_first:
            _move_out(document, [source for source, _rows in own], {row.pk for _source, rows in own for row in rows})
        has_first.add(document.pk)


def _part_of(source: Source, rows: list[Row]) -> Part:
    records, key = [row.record for row in rows], str(source.document_id)
    return Part(
        source.file_name, source.format, Shape.ROWS, key, key, records, source.fingerprint, DocumentMetadata(), None
    )


def _by_file(document: Document, sources: list[Source]) -> list[tuple[Source, list[Row]]]:
    if Annotation.unfiltered.filter(sentence__document=document, author__isnull=False).exclude(file_name="").exists():
        return []  # annotators' files, which are about the same sentences
    rows = _rows(document)
    named = [(source, [row for row in rows if row.file_name == source.file_name]) for source in sources]
    if sum(len(own) for _source, own in named) == len(rows) and all(own for _source, own in named):
        return named
    found = []
    keys = {group_rows.file_key(name) for name in (document.name, re.sub(r" \(\d+\)$", "", document.name))}
    for source in sources[:-1]:
        if not (own := next(filter(None, (_matching(key, source.fingerprint, rows) for key in keys)), None)):
            return []
        found.append((source, own))
        taken = {row.pk for row in own}
        rows = [row for row in rows if row.pk not in taken]
    return [*found, (sources[-1], rows)] if rows else []


def _rows(document: Document) -> list[Row]:
    repaired = Repair.objects.filter(old__document=document, new__isnull=False).values("new")
    imported = Annotation.unfiltered.filter(sentence__document=document, drafter=IMPORTED).prefetch_related("labels")
    given: dict[int, tuple[Answer | None, str]] = {
        row.sentence_id: (answers.answer_of(row, document.project.scheme), row.file_name) for row in imported
    }
    rows = []
    for sentence in document.sentences.exclude(pk__in=repaired).order_by("pk"):
        answer, file_name = given.get(sentence.pk, (None, ""))
        rows.append(
            Row(sentence.pk, Record(sentence.spoken_text, id=sentence.given.get("id"), answer=answer), file_name)
        )
    return rows


def _matching(key: str | None, fingerprint: str, rows: list[Row]) -> list[Row]:
    """The earliest file's rows. They were sorted by id, so it has the first of each id, over some stretch of ids."""
    starts, firsts = [0], rows
    if all(row.record.id is not None for row in rows):
        counts = Counter(str(row.record.id) for row in rows)
        firsts = [row for at, row in enumerate(rows) if not at or str(row.record.id) != str(rows[at - 1].record.id)]
        steps = [
            at
            for at in range(1, len(firsts))
            if counts[str(firsts[at].record.id)] != counts[str(firsts[at - 1].record.id)]
        ]
        starts = list(dict.fromkeys([0, *steps, *range(len(firsts))]))[:MOST_STARTS]
    for start in starts:
        digest = hashlib.sha256(json.dumps(key).encode())
        for end in range(start, len(firsts)):
            digest.update(json.dumps(group_rows.fingerprinted(firsts[end].record)).encode())
            if digest.hexdigest() == fingerprint:
                return firsts[start : end + 1]
    return []


def _move_out(document: Document, sources: list[Source], sentences: set[int]) -> None:
    """Into a new document. The details stay with the old one, since nobody knows whose they are; a withdrawal holds
    for both."""
    for repair in Repair.objects.filter(old__document=document).distinct().order_by("pk"):
        if min(repair.old.values_list("pk", flat=True)) in sentences:
            sentences.update(repair.new.values_list("pk", flat=True))
    project = document.project
    new = Document.objects.create(
        project=project,
        batch_id=document.batch_id,
        name=storing.numbered_name(document.name, set(Document.objects.of(project).values_list("name", flat=True))),
        family=document.family,
        size=0,
        consent=WITHDRAWN if document.consent == WITHDRAWN else "",
        context_speakers=document.context_speakers,
    )
    Source.objects.filter(pk__in=[source.pk for source in sources]).update(document=new)
    for ids in in_batches(sentences):
        Sentence.unfiltered.filter(pk__in=ids).update(document=new)
    for run in Run.objects.filter(document=document, states__sentence__document=new).distinct().order_by("pk"):
        _divide(run, new)
    Run.objects.filter(document=document, states=None).delete()
    for one in (document, new):
        current = list(one.sentences.filter(retired=False).order_by("position").values_list("pk", flat=True))
        for position, pk in enumerate(current, 1):
            Sentence.unfiltered.filter(pk=pk).update(position=position)
        Document.objects.filter(pk=one.pk).update(size=len(current))
    holders: list[Release | Training] = [*project.releases.all(), *Training.objects.filter(job__project=project)]
    for holder in holders:
        if document.pk in holder.documents:
            holder.documents.append(new.pk)
            holder.save(update_fields=["documents"])


def _divide(run: Run, document: Document) -> None:
    """The document's sentences of the run get a run of their own, with the same slots."""
    own = Run.objects.create(document=document, planned=run.planned)
    SentenceState.unfiltered.filter(run=run, sentence__document=document).update(run=own)
    for old in run.slots.order_by("pk"):
        slot = Slot.objects.create(
            project_id=old.project_id,
            run=own,
            extra=old.extra,
            second_round=old.second_round,
            assignee_id=old.assignee_id,
        )
        ReviewPass.objects.filter(state__run=own, slot=old.pk).update(slot=slot.pk)
