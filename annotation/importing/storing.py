"""Writes imported documents in short transactions under a hidden batch, then publishes the batch."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from itertools import islice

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
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.transcript import Shape
from corpus.models import Batch, Document, Evidence, Project, Role, Sentence, Source, SourceLine, User
from corpus.projects import media
from corpus.text.consent import WITHDRAWN
from corpus.text.segmentation import is_punctuated

RUNS_PER_TRANSACTION = 12
RUNS_PER_TRANSACTION_DURING_REVIEW = 2  # a reviewer's save may have to wait for one transaction
ANALYSE_FROM_SENTENCES = 500
ABANDONED_AFTER = timedelta(minutes=10)
UPLOADS_KEPT = timedelta(days=1)
EDITED_UPLOADS_KEPT = timedelta(days=30)

# Each document's row, with what the files have for it.
DocumentPairs = Sequence[tuple[Document, NewDocument]]


class AlreadyImported(Exception):
    """A concurrent import published the same content first."""


@dataclass(frozen=True, slots=True)
class StoredBatch:
    batch: Batch
    withheld_copies: int  # sentences that copy withheld ones
    sent_back: int  # sentences whose reviews or finals an edit set aside


def store(
    project: Project,
    documents: Sequence[NewDocument],
    as_final: bool,
    user: User | None,
    edits: Mapping[int, EarlyEdits],
) -> StoredBatch:
    """`edits` are by the index of their document."""
    to_create = []
    reviewed = []  # stored documents that only gain reviews
    for new in documents:
        if document := attach_reviews.reviewed_document(project, new):
            reviewed.append((document, new))
        else:
            to_create.append(new)

    batch = Batch.objects.create(project=project, imported_by=user)
    try:
        created = _write_documents(batch, to_create)
        _write_source_lines(batch, created)
        _write_runs(batch, created, as_final)
        if user:
            gate.note_drafts_seen(user, _states_of(batch))
        rows = {id(new): document for document, new in created}
        edited = [(rows[id(documents[index])], document_edits) for index, document_edits in edits.items()]
        stored = _publish(batch, created, reviewed, edited)
    except Exception:
        discard(batch)
        raise
    if sum(document.size for document, _new in created) >= ANALYSE_FROM_SENTENCES:
        _analyse_tables()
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


def _touch(batch: Batch, publish: bool = False) -> None:
    """Records that the import is still running, and refuses to go on if it counts as abandoned."""
    now = timezone.now()
    alive = Batch.objects.filter(pk=batch.pk, touched_at__gte=now - ABANDONED_AFTER)
    updated = alive.update(touched_at=now, published=publish)
    if not updated:
        raise Refusal(_("The import stalled for too long and was cancelled. Start it again."))


def _states_of(batch: Batch) -> States:
    return SentenceState.unfiltered.filter(run__document__batch=batch)


def _write_documents(batch: Batch, documents: Sequence[NewDocument]) -> DocumentPairs:
    rows = []
    for chunk in in_batches(_document_row(batch, new) for new in documents):
        rows += Document.objects.bulk_create(chunk)
    return list(zip(rows, documents, strict=True))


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


def _write_source_lines(batch: Batch, created: DocumentPairs) -> None:
    for lines in in_batches(line for document, new in created for line in _source_lines(document, new)):
        with transaction.atomic():
            _touch(batch)
            SourceLine.unfiltered.bulk_create(lines)


def _source_lines(document: Document, new: NewDocument) -> Iterator[SourceLine]:
    first_part = new.parts[0]
    if first_part.shape is not Shape.LINES:
        return
    for position, line in enumerate(first_part.records, 1):
        yield SourceLine(
            document=document,
            position=position,
            text=line.spoken_text,
            speaker=line.speaker,
            track=line.track,
            start_ms=line.start_ms,
            end_ms=line.end_ms,
        )


def _write_runs(batch: Batch, created: DocumentPairs, as_final: bool) -> None:
    writer = RunWriter(batch.project, as_final)
    unwritten = (run for document, new in created for run in runs_of(document, new.sentences))
    while runs := list(islice(unwritten, _runs_per_transaction())):
        with transaction.atomic():
            _touch(batch)
            writer.write(runs)


def _runs_per_transaction() -> int:
    return RUNS_PER_TRANSACTION_DURING_REVIEW if queue.anyone_at_work() else RUNS_PER_TRANSACTION


def _publish(
    batch: Batch, created: DocumentPairs, reviewed: DocumentPairs, edited: Sequence[tuple[Document, EarlyEdits]]
) -> StoredBatch:
    """Edits are applied, and sentences that copy withheld ones are withheld, before anyone can see them."""
    project = batch.project
    # These take time in a large import, so they are done before the lock makes reviewers wait.
    evidence_rows = [row for document, new in created for row in _evidence_rows(document, new)]
    withheld_stamp = _withheld_stamp(project)
    copies = withheld_copies.find_among(project, _states_of(batch)) if withheld_stamp else {}
    with transaction.atomic():
        project.lock()
        if _withheld_stamp(project) != withheld_stamp:
            copies = withheld_copies.find_among(project, _states_of(batch))
        evidence.store(project, evidence_rows)
        _write_sources(project, [*created, *reviewed])
        _number_clashing_names(project, created)
        for document, new in reviewed:
            attach_reviews.add_reviews(document, new)
        _add_annotators_as_members(project, [*created, *reviewed])
        # The choice may have changed during the import, and a full export follows that of its own project.
        context_speakers.follow_subject_only(project, _states_of(batch), batch.imported_by)
        _touch(batch, publish=True)
        sent_back = sum(early_edits.apply(document, edits) for document, edits in edited)
        return StoredBatch(batch, _withhold(batch, created, copies), sent_back)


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
        Source.objects.bulk_create(sources)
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
        consented_ids = set(_states_of(batch).filter(gate.CONSENTED).values_list("pk", flat=True))
        copies = {pk: original for pk, original in copies.items() if pk in consented_ids}
    copy_count = withheld_copies.exclude(project, copies)
    has_history = any(new.parts[0].info for _document, new in created)
    if withdrawn or (has_history and _states_of(batch).filter(gate.SENSITIVE).exists()):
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


def _analyse_tables() -> None:
    """PostgreSQL plans by its statistics. Until it renews them by itself, a query on rows that they do not cover
    can take minutes."""
    if connection.vendor != "postgresql":
        return
    models = (Batch, Document, Sentence, Run, Slot, SentenceState, Annotation, AnnotationLabel, ReviewPass)
    tables = ", ".join(model._meta.db_table for model in models)
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {tables}")
