"""Writes imported documents in short transactions under a hidden batch, then publishes it."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from itertools import count, islice

from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import gate
from annotation.documents import consent, withheld_copies
from annotation.gate import evidence
from annotation.importing import attach_reviews
from annotation.importing.group_rows import NewDocument, people_of
from annotation.importing.run_writer import RunWriter, runs_of
from annotation.models import Annotation, AnnotationLabel, ReviewPass, Run, SentenceState, Slot, Upload
from annotation.models.work import States
from annotation.reviewing import queue
from corpus.accounts.users import annotator_account, set_role
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.metadata_parsing import WITHDRAWN
from corpus.formats.transcript import Shape
from corpus.models import Batch, Document, Evidence, Project, Role, Sentence, Source, SourceLine, User
from corpus.text.segmentation import is_punctuated

RUNS_PER_TRANSACTION, BESIDE_REVIEWERS = 12, 2
LARGE = 500  # sentences
ABANDONED_AFTER = timedelta(minutes=10)
UPLOADS_KEPT = timedelta(days=1)

Pairs = Sequence[tuple[Document, NewDocument]]


class AlreadyThere(Exception):
    """A rival import published the same content first."""


@dataclass(frozen=True, slots=True)
class Stored:
    batch: Batch
    copies: int  # sentences that copy withheld ones


def store(project: Project, documents: Sequence[NewDocument], as_final: bool, user: User | None) -> Stored:
    targets = [attach_reviews.target_of(project, new) for new in documents]
    joins = [(target, new) for target, new in zip(targets, documents, strict=True) if target]
    documents = [new for target, new in zip(targets, documents, strict=True) if not target]
    batch = Batch.objects.create(project=project, imported_by=user)
    try:
        chunks = in_batches(_document(batch, new) for new in documents)
        rows = [row for chunk in chunks for row in Document.objects.bulk_create(chunk)]
        pairs = list(zip(rows, documents, strict=True))
        for lines in in_batches(line for row, new in pairs for line in _source_lines(row, new)):
            with transaction.atomic():
                _touch(batch)
                SourceLine.unfiltered.bulk_create(lines)
        writer = RunWriter(project, as_final)
        waiting = (run for row, new in pairs for run in runs_of(row, new.sentences))
        while runs := list(islice(waiting, BESIDE_REVIEWERS if queue.anyone_at_work() else RUNS_PER_TRANSACTION)):
            with transaction.atomic():
                _touch(batch)
                writer.write(runs)
        if user:
            gate.note_drafts_seen(user, _states_of(batch))
        withheld_copies = _publish(batch, pairs, joins)
    except Exception:
        discard(batch)
        raise
    if sum(row.size for row in rows) >= LARGE:
        _analyse()
    return Stored(batch, withheld_copies)


def _analyse() -> None:
    """PostgreSQL plans by its statistics. Until it renews them by itself, a query on rows that they do not know of
    can take minutes."""
    if connection.vendor == "postgresql":
        tables = (Batch, Document, Sentence, Run, Slot, SentenceState, Annotation, AnnotationLabel, ReviewPass)
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(model._meta.db_table for model in tables)}")


def sweep() -> None:
    """Removes what killed imports and unconfirmed previews left behind."""
    now = timezone.now()
    for batch in Batch.objects.filter(published=False, touched_at__lt=now - ABANDONED_AFTER):
        discard(batch)
    Upload.objects.filter(created_at__lt=now - UPLOADS_KEPT).delete()


def discard(batch: Batch) -> None:
    # From here on _touch fails, so an import that was only asleep cannot publish half of itself.
    if Batch.objects.filter(pk=batch.pk, published=False).update(touched_at=timezone.now() - 2 * ABANDONED_AFTER):
        delete_sentences(Sentence.unfiltered.filter(document__batch=batch))
        Batch.objects.filter(pk=batch.pk).delete()


def delete_sentences(sentences: QuerySet[Sentence]) -> None:
    """In short batches. The newest go first, since what a repair made points back to what it replaced."""
    while ids := list(sentences.order_by("-pk").values_list("pk", flat=True)[:BATCH_SIZE]):
        Sentence.unfiltered.filter(pk__in=ids).delete()


def _touch(batch: Batch, publish: bool = False) -> None:
    now = timezone.now()
    alive = Batch.objects.filter(pk=batch.pk, touched_at__gte=now - ABANDONED_AFTER)
    if not alive.update(touched_at=now, published=publish):
        raise Refusal(_("The import stood still for too long and was given up. Start it again."))


def _document(batch: Batch, new: NewDocument) -> Document:
    return Document(
        project=batch.project,
        batch=batch,
        name=new.name,
        numbered=new.numbered,
        standalone=new.parts[0].shape is Shape.STANDALONE,
        transcript=new.transcript,
        family=new.family,
        size=len(new.sentences),
        wants_segmenting=new.parts[0].shape is Shape.LINES and not is_punctuated(new.parts[0].records),
        **asdict(new.about),
    )


def _source_lines(document: Document, new: NewDocument) -> Iterator[SourceLine]:
    if new.parts[0].shape is Shape.LINES:
        for position, line in enumerate(new.parts[0].records, 1):
            yield SourceLine(
                document=document,
                position=position,
                text=line.spoken_text,
                speaker=line.speaker,
                track=line.track,
                start_ms=line.start_ms,
                end_ms=line.end_ms,
            )


def numbered_name(name: str, taken: Container[str]) -> str:
    return next(numbered for n in count(2) if (numbered := f"{name} ({n})") not in taken)


def _states_of(batch: Batch) -> States:
    return SentenceState.unfiltered.filter(run__document__batch=batch)


def _publish(batch: Batch, pairs: Pairs, joins: Pairs) -> int:
    """What is withheld covers the new documents from the moment that anyone can see them."""
    project = batch.project
    # These take time in a large import, so they are done before reviewers have to wait.
    personal = [one for row, new in pairs for one in _evidence(row, new)]
    looked_at, _personal = gate.stamp(project)
    found = withheld_copies.find_among(project, _states_of(batch)) if looked_at else {}
    with transaction.atomic():
        project.lock()
        if gate.stamp(project)[0] != looked_at:
            found = withheld_copies.find_among(project, _states_of(batch))
        evidence.store(project, personal)
        try:
            Source.objects.bulk_create(
                Source(project=project, document=row, file_name=p.file_name, format=p.format, fingerprint=p.fingerprint)
                for row, new in (*pairs, *joins)
                for p in new.parts
            )
        except IntegrityError as error:
            raise AlreadyThere from error
        taken = set(Document.objects.of(project).values_list("name", flat=True))
        for row, new in pairs:
            if row.name in taken:
                row.name = numbered_name(new.name, taken)
                row.numbered = False
                row.save(update_fields=["name", "numbered"])
            taken.add(row.name)
        for row, new in joins:
            attach_reviews.add_reviews(row, new)
        records = (record for _row, new in (*pairs, *joins) for part in new.parts for record in part.records)
        for user in map(annotator_account, {name for record in records for name in people_of(record)}):
            # As members they are on the People page, where a lead can hand them their account.
            if not (user.has_usable_password() or user.is_superuser or user.memberships.exists()):
                set_role(project, user, Role.REVIEWER)
        _touch(batch, publish=True)
        return _withhold(batch, pairs, found)


def _evidence(document: Document, new: NewDocument) -> list[Evidence]:
    records = [sentence.record for sentence in new.sentences]
    return evidence.rows_of(document, [r.spoken_text for r in records], (r.speaker for r in records))


def _withhold(batch: Batch, pairs: Pairs, found: withheld_copies.Copies) -> int:
    project = batch.project
    withdrawn: dict[str, Document] = {}
    for transcripts in in_batches(
        {row.transcript for row, _new in pairs if project.withheld_stamp or gate.is_withdrawn(row)}
    ):
        own = consent.withdrawing(Document.objects.of(project).filter(transcript__in=transcripts))
        withdrawn |= {one.transcript: one for one in own}
    for document in withdrawn.values():
        consent.record(project, document, WITHDRAWN)
    if found and withdrawn:
        open_sentences = set(_states_of(batch).filter(gate.CONSENTED).values_list("pk", flat=True))
        found = {pk: original for pk, original in found.items() if pk in open_sentences}
    count = withheld_copies.exclude(project, found)
    has_history = any(new.parts[0].facts for _row, new in pairs)
    if withdrawn or (has_history and _states_of(batch).filter(gate.SENSITIVE).exists()):
        gate.note_withholding(project)
    return count
