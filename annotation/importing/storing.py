"""Writes imported documents in short transactions under a hidden batch, then publishes the batch."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import gate
from annotation.documents import consent, context_speakers, withheld_copies
from annotation.gate import evidence
from annotation.importing import attach_reviews, early_edits
from annotation.importing.early_edits import EarlyEdits
from annotation.importing.group_rows import NewDocument, annotators_of
from annotation.importing.run_writer import RunWriter, runs_of
from annotation.models import Annotation, AnnotationLabel, ReviewPass, Run, SentenceState, Slot, Upload
from annotation.models.work import States
from annotation.reviewing import queue
from corpus.accounts.users import annotator_account, set_role
from corpus.base import bulk_rows
from corpus.base.batches import BATCH_SIZE, in_batches, in_weighted_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.transcript import Shape
from corpus.models import Batch, Document, Evidence, Project, Role, Sentence, Source, SourceLine, User
from corpus.projects import media
from corpus.text.consent import WITHDRAWN
from corpus.text.segmentation import is_punctuated

SENTENCES_PER_TRANSACTION = 1000
SENTENCES_PER_TRANSACTION_DURING_REVIEW = 60  # a reviewer's save may have to wait for one transaction
ABANDONED_AFTER = timedelta(minutes=10)
UPLOADS_KEPT = timedelta(days=1)
EDITED_UPLOADS_KEPT = timedelta(days=30)

# Each document's row, with what the files have for it.
DocumentPairs = Sequence[tuple[Document, NewDocument]]


class AlreadyImported(Exception):
    """A concurrent import published the same content first."""


class Cancelled(Refusal):
    """Its batch was discarded while it was being written."""


@dataclass(frozen=True, slots=True)
class NewBatch:
    documents: Sequence[NewDocument]
    edits: Mapping[int, EarlyEdits]  # by the index of their document


@dataclass(slots=True)
class StoredBatch:
    batch: Batch
    created: list[tuple[Document, NewDocument]] = field(default_factory=list)
    reviewed: list[tuple[Document, NewDocument]] = field(default_factory=list)  # stored ones that only gain reviews
    edited: list[tuple[Document, EarlyEdits]] = field(default_factory=list)
    withheld_copies: int = 0  # sentences that copy withheld ones
    sent_back: int = 0  # sentences whose reviews or finals an edit set aside


def store(
    project: Project,
    new_batches: Sequence[NewBatch],
    as_final: bool,
    user: User | None,
    on_progress: Callable[[float], None],
) -> list[StoredBatch]:
    """Publishes all or none. They must not depend on each other. `on_progress` gets the share that is written."""
    batches = bulk_rows.insert(Batch(project=project, imported_by=user) for _new in new_batches)
    try:
        stored = [_with_documents(batch, new) for batch, new in zip(batches, new_batches, strict=True)]
        created = [pair for each in stored for pair in each.created]
        for documents in in_batches(document for document, _new in created):
            bulk_rows.insert(documents)
        _write_source_lines(batches, created)
        _write_runs(batches, created, as_final, on_progress)
        if user:
            gate.note_drafts_seen(user, _states_of(batches))
        _publish(project, user, stored)
    except Exception:
        for batch in batches:
            discard(batch)
        raise
    return stored


def remove_abandoned() -> None:
    """Removes what killed imports and unconfirmed previews left behind."""
    now = timezone.now()
    for batch in Batch.objects.filter(published=False, touched_at__lt=now - ABANDONED_AFTER):
        discard(batch)
    expired = Q(edits={}, created_at__lt=now - UPLOADS_KEPT)
    expired |= Q(created_at__lt=now - EDITED_UPLOADS_KEPT, project__archived_at=None)
    discard_uploads(Upload.objects.filter(expired))


def discard_uploads(uploads: QuerySet[Upload]) -> None:
    """With the recordings that wait in them."""
    recordings = dict(uploads.values_list("pk", "recordings"))
    for ids in in_batches(recordings):
        Upload.objects.filter(pk__in=ids).delete()
    media.remove(*(waiting["file"] for by_name in recordings.values() for waiting in by_name.values()))


def discard(batch: Batch) -> None:
    # From here on _touch fails, so an import that was only suspended cannot publish half of itself.
    long_ago = timezone.now() - 2 * ABANDONED_AFTER
    is_unpublished = Batch.objects.filter(pk=batch.pk, published=False).update(touched_at=long_ago)
    if is_unpublished:
        delete_sentences(Sentence.unfiltered.filter(document__batch=batch))
        Batch.objects.filter(pk=batch.pk).delete()


def delete_sentences(sentences: QuerySet[Sentence]) -> None:
    """In short batches. The newest go first, since what a repair made points back to what it replaced."""
    while ids := list(sentences.order_by("-pk").values_list("pk", flat=True)[:BATCH_SIZE]):
        Sentence.unfiltered.filter(pk__in=ids).delete()


def numbered_name(name: str, taken: Container[str]) -> str:
    number = 2
    while f"{name} ({number})" in taken:
        number += 1
    return f"{name} ({number})"


def _touch(batches: Sequence[Batch], publish: bool = False) -> None:
    """Records that the import is still running, and refuses to go on if it counts as abandoned."""
    now = timezone.now()
    alive = Batch.objects.filter(pk__in=[batch.pk for batch in batches], touched_at__gte=now - ABANDONED_AFTER)
    if alive.update(touched_at=now, published=publish) < len(batches):
        raise Cancelled(_("The import was cancelled by an erasure, or because it stalled. Start it again."))


def _states_of(batches: Sequence[Batch]) -> States:
    return SentenceState.unfiltered.filter(run__document__batch__in=batches)


def _with_documents(batch: Batch, new_batch: NewBatch) -> StoredBatch:
    """The rows of those that are to be created are still unsaved."""
    stored = StoredBatch(batch)
    for index, new in enumerate(new_batch.documents):
        if document := attach_reviews.reviewed_document(batch.project, new):
            stored.reviewed.append((document, new))
        else:
            document = _document_row(batch, new)
            stored.created.append((document, new))
        if index in new_batch.edits:
            stored.edited.append((document, new_batch.edits[index]))
    return stored


def _document_row(batch: Batch, new: NewDocument) -> Document:
    first_part = new.parts[0]
    return Document(
        project=batch.project,
        batch=batch,
        name=new.name,
        numbered=new.numbered,
        standalone=new.standalone,
        transcript=new.transcript,
        family=new.family,
        size=len(new.sentences),
        wants_segmenting=first_part.shape is Shape.LINES and not is_punctuated(first_part.records),
        summary=first_part.info.summary if first_part.info else "",
        summary_model=first_part.info.summary_model if first_part.info else "",
        summary_read_at=timezone.now(),
        **asdict(new.about),
    )


def _write_source_lines(batches: Sequence[Batch], created: DocumentPairs) -> None:
    for lines in in_batches(line for document, new in created for line in _source_lines(document, new)):
        with transaction.atomic():
            _touch(batches)
            bulk_rows.insert_values(SourceLine, lines)


def _source_lines(document: Document, new: NewDocument) -> Iterator[dict[str, Any]]:
    first_part = new.parts[0]
    if first_part.shape is not Shape.LINES:
        return
    for position, line in enumerate(first_part.records, 1):
        yield {
            "document_id": document.pk,
            "position": position,
            "text": line.spoken_text,
            "speaker": line.speaker,
            "track": line.track,
            "start_ms": line.start_ms,
            "end_ms": line.end_ms,
        }


def _write_runs(
    batches: Sequence[Batch], created: DocumentPairs, as_final: bool, on_progress: Callable[[float], None]
) -> None:
    writer = RunWriter(batches[0].project, as_final)
    unwritten = (run for document, new in created for run in runs_of(document, new.sentences))
    total = sum(document.size for document, _new in created)
    written = 0
    while written < total:
        size = SENTENCES_PER_TRANSACTION_DURING_REVIEW if queue.anyone_at_work() else SENTENCES_PER_TRANSACTION
        runs = next(in_weighted_batches(unwritten, lambda run: len(run.sentences), size))
        with transaction.atomic():
            _touch(batches)
            writer.write(runs)
        written += sum(len(run.sentences) for run in runs)
        on_progress(written / total)


def _publish(project: Project, user: User | None, stored: Sequence[StoredBatch]) -> None:
    """Edits are applied, and sentences that copy withheld ones are withheld, before anyone can see them."""
    batches = [each.batch for each in stored]
    created = [pair for each in stored for pair in each.created]
    reviewed = [pair for each in stored for pair in each.reviewed]
    # These take time in a large import, so they are done before the lock makes reviewers wait.
    evidence_rows = [row for document, new in created for row in _evidence_rows(document, new)]
    withheld_stamp = _withheld_stamp(project)
    copies = _copies_in(batches) if withheld_stamp else [{} for _batch in batches]
    with transaction.atomic():
        project.lock()
        if _withheld_stamp(project) != withheld_stamp:
            copies = _copies_in(batches)
        evidence.store(project, evidence_rows)
        _write_sources(project, [*created, *reviewed])
        _number_clashing_names(project, created)
        for document, new in reviewed:
            attach_reviews.add_reviews(document, new)
        _add_annotators_as_members(project, [*created, *reviewed])
        # The choice may have changed during the import, and a full export follows that of its own project.
        context_speakers.follow_subject_only(project, _states_of(batches), user)
        _touch(batches, publish=True)
        for each, batch_copies in zip(stored, copies, strict=True):
            each.sent_back = sum(early_edits.apply(document, edits) for document, edits in each.edited)
            each.withheld_copies = _withhold(each.batch, each.created, batch_copies)


def _copies_in(batches: Sequence[Batch]) -> list[withheld_copies.Copies]:
    return [withheld_copies.find_among(batch.project, _states_of([batch])) for batch in batches]


def withholds_anything(project: Project) -> bool:
    return bool(_withheld_stamp(project))


def _withheld_stamp(project: Project) -> str:
    """Changes whenever something is withheld, and is empty while nothing ever was."""
    withheld_stamp, _personal_data_stamp = gate.reload_stamps(project)
    return withheld_stamp


def _evidence_rows(document: Document, new: NewDocument) -> list[Evidence]:
    texts = [sentence.record.spoken_text for sentence in new.sentences]
    speakers = (sentence.record.speaker for sentence in new.sentences)
    return evidence.unsaved_rows(document, texts, speakers)


def _write_sources(project: Project, pairs: DocumentPairs) -> None:
    """A fingerprint is unique in its project, so only one of two concurrent imports of a file gets past this."""
    sources = (
        Source(
            project=project,
            document=document,
            file_name=part.file_name,
            format=part.format,
            fingerprint=part.fingerprint,
        )
        for document, new in pairs
        for part in new.parts
    )
    try:
        bulk_rows.insert(sources)
    except IntegrityError as error:
        raise AlreadyImported from error


def _number_clashing_names(project: Project, created: DocumentPairs) -> None:
    taken_names = set(Document.objects.of(project).values_list("name", flat=True))
    for document, new in created:
        if document.name in taken_names:
            document.name = numbered_name(new.name, taken_names)
            document.numbered = False
            document.save(update_fields=["name", "numbered"])
        taken_names.add(document.name)


def _add_annotators_as_members(project: Project, pairs: DocumentPairs) -> None:
    """As members they are on the People page, where a lead can hand them their account."""
    records = (record for _document, new in pairs for part in new.parts for record in part.records)
    for name in {name for record in records for name in annotators_of(record)}:
        user = annotator_account(name)
        if not (user.has_usable_password() or user.is_superuser or user.memberships.exists()):
            set_role(project, user, Role.REVIEWER)


def _withhold(batch: Batch, created: DocumentPairs, copies: withheld_copies.Copies) -> int:
    project = batch.project
    withdrawn = _withdrawn_relatives(project, created)
    for document in withdrawn:
        consent.record(project, document, WITHDRAWN)
    if copies and withdrawn:
        consented_ids = set(_states_of([batch]).filter(gate.CONSENTED).values_list("pk", flat=True))
        copies = {pk: original for pk, original in copies.items() if pk in consented_ids}
    copy_count = withheld_copies.exclude(project, copies)
    has_history = any(new.parts[0].info for _document, new in created)
    if withdrawn or (has_history and _states_of([batch]).filter(gate.SENSITIVE).exists()):
        gate.note_withholding(project)
    return copy_count


def _withdrawn_relatives(project: Project, created: DocumentPairs) -> list[Document]:
    """For each of the new documents' transcripts whose consent is withdrawn, one document that says so."""
    transcript_ids = {
        document.transcript for document, _new in created if project.withheld_stamp or gate.is_withdrawn(document)
    }
    by_transcript: dict[str, Document] = {}
    for chunk in in_batches(transcript_ids):
        for document in consent.withdrawing(Document.objects.of(project).filter(transcript__in=chunk)):
            by_transcript[document.transcript] = document
    return list(by_transcript.values())


def analyse_tables() -> None:
    """PostgreSQL plans by its statistics. Until it renews them by itself, a query on rows that they do not cover
    can take minutes."""
    if connection.vendor != "postgresql":
        return
    models = (Batch, Document, Sentence, Run, Slot, SentenceState, Annotation, AnnotationLabel, ReviewPass)
    # An empty table is left out, or its queries would be planned for no rows while it fills.
    tables = ", ".join(model._meta.db_table for model in models if model._base_manager.exists())
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {tables}")
