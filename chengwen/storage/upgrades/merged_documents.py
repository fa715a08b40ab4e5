"""Separates the documents that format 1 merged: it joined all rows with one file_id, even from unrelated files.

It did not store which file a row came from. But it kept each file's fingerprint, against which a guess can be checked.
A document whose rows cannot be told apart in that way stays as it is.
"""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, product

from annotation import answers
from annotation.answers import IMPORT_DRAFTER
from annotation.importing import group_rows, storing
from annotation.importing.group_rows import DocumentPart
from annotation.models import Annotation, Repair, ReviewPass, Run, SentenceState, Slot
from corpus.base.batches import in_batches
from corpus.formats.transcript import Shape
from corpus.models import Batch, Document, Sentence, Source
from corpus.text.consent import WITHDRAWN
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import Record
from evaluation.models import Release, Training

MAX_STARTS = 200  # how many guesses are tried for the row where a file starts


@dataclass(frozen=True, slots=True)
class ImportedRow:
    """A sentence as it was imported."""

    sentence_id: int
    record: Record
    file_name: str  # known only if the row came with a rewrite


@dataclass(frozen=True, slots=True)
class ImportedFile:
    source: Source
    rows: list[ImportedRow]


def separate(batch: Batch) -> None:
    """Separates the batch's documents where an import of the same files would now keep them apart."""
    sources_by_document: dict[Document, list[Source]] = {}
    for source in Source.objects.filter(document__batch=batch).select_related("document").order_by("pk"):
        sources_by_document.setdefault(source.document, []).append(source)
    files_by_fingerprint = {}
    for document, sources in sources_by_document.items():
        if len(sources) > 1:
            for file in _reconstruct_files(document, sources):
                files_by_fingerprint[file.source.fingerprint] = file

    # The first group of a document's files stays in it, and each later group moves out.
    seen_documents = set()
    for group in group_rows.group_by_document([_as_part(file) for file in files_by_fingerprint.values()]):
        files = [files_by_fingerprint[part.fingerprint] for part in group]
        document = files[0].source.document
        if document.pk in seen_documents:
            _move_to_new_document(document, files)
        seen_documents.add(document.pk)


def _as_part(file: ImportedFile) -> DocumentPart:
    source = file.source
    records = [row.record for row in file.rows]
    key = str(source.document_id)
    return DocumentPart(
        source.file_name, source.format, Shape.ROWS, key, key, records, source.fingerprint, DocumentMetadata(), None
    )


def _reconstruct_files(document: Document, sources: list[Source]) -> list[ImportedFile]:
    """Which of the document's rows each file brought. Empty if that cannot be told."""
    if Annotation.unfiltered.filter(sentence__document=document, author__isnull=False).exclude(file_name="").exists():
        return []  # these are annotators' files, which are about the same sentences
    rows = _imported_rows(document)
    return _files_by_name(sources, rows) or _files_by_fingerprint(document, sources, rows)


def _files_by_name(sources: list[Source], rows: list[ImportedRow]) -> list[ImportedFile]:
    """Empty unless every row names its file, and every file has a row."""
    files = [ImportedFile(source, [row for row in rows if row.file_name == source.file_name]) for source in sources]
    complete = sum(len(file.rows) for file in files) == len(rows) and all(file.rows for file in files)
    return files if complete else []


def _files_by_fingerprint(document: Document, sources: list[Source], rows: list[ImportedRow]) -> list[ImportedFile]:
    """Takes out each file's rows in the order of import. The last file gets the rest."""
    # The fingerprint covers the file_id, which is the document's name, perhaps without a suffix such as " (2)".
    unnumbered_name = re.sub(r" \(\d+\)$", "", document.name)
    keys = {group_rows.file_key(document.name), group_rows.file_key(unnumbered_name)}
    *earlier_sources, last_source = sources
    files = []
    for source in earlier_sources:
        file_rows = _rows_of_earliest_file(keys, source.fingerprint, rows)
        if not file_rows:
            return []
        files.append(ImportedFile(source, file_rows))
        taken = {row.sentence_id for row in file_rows}
        rows = [row for row in rows if row.sentence_id not in taken]
    return [*files, ImportedFile(last_source, rows)] if rows else []


def _imported_rows(document: Document) -> list[ImportedRow]:
    made_by_repair = Repair.objects.filter(old__document=document, new__isnull=False).values("new")
    rewrites = Annotation.unfiltered.filter(sentence__document=document, drafter=IMPORT_DRAFTER).prefetch_related(
        "labels"
    )
    rewrites_by_sentence = {rewrite.sentence_id: rewrite for rewrite in rewrites}
    rows = []
    for sentence in document.sentences.exclude(pk__in=made_by_repair).order_by("pk"):
        rewrite = rewrites_by_sentence.get(sentence.pk)
        answer = answers.answer_of(rewrite, document.project.scheme) if rewrite else None
        record = Record(sentence.spoken_text, id=sentence.imported_fields.get("id"), answer=answer)
        rows.append(ImportedRow(sentence.pk, record, rewrite.file_name if rewrite else ""))
    return rows


def _rows_of_earliest_file(keys: set[str | None], fingerprint: str, rows: list[ImportedRow]) -> list[ImportedRow]:
    """The consecutive candidates that have the fingerprint under one of the keys. Empty if none do."""
    candidates, starts = _candidates_and_starts(rows)
    for key, start in product(keys, starts):
        digest = hashlib.sha256(json.dumps(key).encode())
        for end in range(start, len(candidates)):
            digest.update(json.dumps(group_rows.fingerprint_values(candidates[end].record)).encode())
            if digest.hexdigest() == fingerprint:
                return candidates[start : end + 1]
    return []


def _candidates_and_starts(rows: list[ImportedRow]) -> tuple[list[ImportedRow], list[int]]:
    """The rows that may be the earliest file's, and the indexes among them where it may start, likeliest first.

    Rows with ids were sorted by id, so over some range of ids the earliest file has the first row of each. That range
    probably starts where the number of rows for an id changes. Rows without ids were stored file after file.
    """
    if any(row.record.id is None for row in rows):
        return rows, [0]
    rows_per_id = Counter(map(_row_id, rows))
    candidates = [next(same_id) for _id, same_id in groupby(rows, _row_id)]
    counts = [rows_per_id[_row_id(row)] for row in candidates]
    changes = [index for index in range(1, len(counts)) if counts[index] != counts[index - 1]]
    starts = list(dict.fromkeys([0, *changes, *range(len(candidates))]))
    return candidates, starts[:MAX_STARTS]


def _row_id(row: ImportedRow) -> str:
    return str(row.record.id)


def _move_to_new_document(document: Document, files: list[ImportedFile]) -> None:
    """The metadata stays with the old document, since nobody knows whose it is. A withdrawal holds for both."""
    sentence_ids = _with_replacements(document, {row.sentence_id for file in files for row in file.rows})
    names_in_use = set(Document.objects.of(document.project).values_list("name", flat=True))
    new_document = Document.objects.create(
        project=document.project,
        batch_id=document.batch_id,
        name=storing.numbered_name(document.name, names_in_use),
        family=document.family,
        size=0,
        consent=WITHDRAWN if document.consent == WITHDRAWN else "",
        context_speakers=document.context_speakers,
    )
    Source.objects.filter(pk__in=[file.source.pk for file in files]).update(document=new_document)
    for ids in in_batches(sentence_ids):
        Sentence.unfiltered.filter(pk__in=ids).update(document=new_document)
    for run in Run.objects.filter(document=document, states__sentence__document=new_document).distinct().order_by("pk"):
        _divide_run(run, new_document)
    Run.objects.filter(document=document, states=None).delete()
    _renumber_sentences(document)
    _renumber_sentences(new_document)
    _add_to_releases_and_trainings(document, new_document)


def _with_replacements(document: Document, imported_ids: set[int]) -> set[int]:
    """Adds the sentences that repairs have made of these. A repair follows the first sentence that it replaced."""
    sentence_ids = set(imported_ids)
    for repair in Repair.objects.filter(old__document=document).distinct().order_by("pk"):
        if min(repair.old.values_list("pk", flat=True)) in sentence_ids:
            sentence_ids.update(repair.new.values_list("pk", flat=True))
    return sentence_ids


def _renumber_sentences(document: Document) -> None:
    sentence_ids = list(document.sentences.filter(retired=False).order_by("position").values_list("pk", flat=True))
    for position, pk in enumerate(sentence_ids, 1):
        Sentence.unfiltered.filter(pk=pk).update(position=position)
    Document.objects.filter(pk=document.pk).update(size=len(sentence_ids))


def _add_to_releases_and_trainings(old_document: Document, new_document: Document) -> None:
    """Whatever was built from the old document also holds the new one's text, and must follow its withdrawal."""
    project = old_document.project
    outputs: list[Release | Training] = [*project.releases.all(), *Training.objects.filter(job__project=project)]
    for output in outputs:
        if old_document.pk in output.documents:
            output.documents.append(new_document.pk)
            output.save(update_fields=["documents"])


def _divide_run(run: Run, document: Document) -> None:
    """The document's sentences of the run get a run of their own, with the same slots."""
    new_run = Run.objects.create(document=document, planned=run.planned)
    SentenceState.unfiltered.filter(run=run, sentence__document=document).update(run=new_run)
    for old_slot in run.slots.order_by("pk"):
        new_slot = Slot.objects.create(
            project_id=old_slot.project_id,
            run=new_run,
            extra=old_slot.extra,
            second_round=old_slot.second_round,
            assignee_id=old_slot.assignee_id,
        )
        ReviewPass.objects.filter(state__run=new_run, slot=old_slot.pk).update(slot=new_slot.pk)
