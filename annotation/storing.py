"""Writes imported documents in short transactions under a hidden batch, then publishes it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import count
from math import ceil

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation import answers, joining, process, states
from annotation.merging import NewDocument, NewSentence
from annotation.models import Annotation, Fill, Kind, Run, SentenceState, Slot, Status, Upload
from corpus.accounts import annotator_account, set_role
from corpus.batches import in_batches
from corpus.language import _
from corpus.models import Batch, Document, Project, Role, Sentence, Source, SourceLine, User
from corpus.records import Shape
from corpus.refusal import Refusal
from corpus.segmentation import is_punctuated

RUN_LENGTH = 40
RUNS_PER_TRANSACTION = 12
IMPORTED = "import"
ABANDONED_AFTER = timedelta(minutes=10)
UPLOADS_KEPT = timedelta(days=1)

# A document, the position of the run's first sentence, and the run's sentences.
NewRun = tuple[Document, int, Sequence[NewSentence]]
Pairs = Sequence[tuple[Document, NewDocument]]


class AlreadyThere(Exception):
    """A rival import published the same content first."""


def store(project: Project, documents: Sequence[NewDocument], as_final: bool, user: User | None) -> Batch:
    targets = [joining.target_of(project, new) for new in documents]
    joins = [(target, new) for target, new in zip(targets, documents, strict=True) if target]
    documents = [new for target, new in zip(targets, documents, strict=True) if not target]
    batch = Batch.objects.create(project=project, imported_by=user)
    try:
        rows = Document.objects.bulk_create(_document(batch, new) for new in documents)
        pairs = list(zip(rows, documents, strict=True))
        for lines in in_batches(line for row, new in pairs for line in _source_lines(row, new)):
            with transaction.atomic():
                _touch(batch)
                SourceLine.objects.bulk_create(lines)
        writer = _RunWriter(project, as_final)
        for runs in in_batches((run for row, new in pairs for run in _runs(row, new)), RUNS_PER_TRANSACTION):
            with transaction.atomic():
                _touch(batch)
                writer.write(runs)
        _publish(batch, pairs, joins)
    except Exception:
        _discard(batch)
        raise
    return batch


def sweep() -> None:
    """Removes what killed imports and unconfirmed previews left behind."""
    now = timezone.now()
    for batch in Batch.objects.filter(published=False, touched_at__lt=now - ABANDONED_AFTER):
        _discard(batch)
    Upload.objects.filter(created_at__lt=now - UPLOADS_KEPT).delete()


def _discard(batch: Batch) -> None:
    # From here on _touch fails, so an import that was only asleep cannot publish half of itself.
    if Batch.objects.filter(pk=batch.pk, published=False).update(touched_at=timezone.now() - 2 * ABANDONED_AFTER):
        while ids := list(Sentence.objects.filter(document__batch=batch).values_list("pk", flat=True)[:500]):
            Sentence.objects.filter(pk__in=ids).delete()
        Batch.objects.filter(pk=batch.pk).delete()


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
        numbered=isinstance(new.parts[0].file_id, int),
        standalone=new.parts[0].shape is Shape.STANDALONE,
        family=new.family,
        size=len(new.sentences),
        wants_segmenting=new.parts[0].shape is Shape.LINES and not is_punctuated(new.parts[0].records),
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


def _runs(document: Document, new: NewDocument) -> Iterator[NewRun]:
    length = ceil(document.size / ceil(document.size / RUN_LENGTH))
    for start in range(0, document.size, length):
        yield document, start + 1, new.sentences[start : start + length]


class _RunWriter:
    def __init__(self, project: Project, as_final: bool) -> None:
        self.project = project
        self.unsigned_kind = Kind.VERDICT if as_final else Kind.DRAFT
        self.account = cache(annotator_account)
        self.blind = process.always_blind(process.process_of(project))

    def write(self, new_runs: Sequence[NewRun]) -> None:
        runs = Run.objects.bulk_create(Run(document=document) for document, _first, _news in new_runs)
        rows = [
            (run, _sentence(document, position, new), new)
            for run, (document, first, news) in zip(runs, new_runs, strict=True)
            for position, new in enumerate(news, first)
        ]
        Sentence.objects.bulk_create(sentence for _run, sentence, _new in rows)
        histories = [self._history(sentence, new) for _run, sentence, new in rows]
        answers.append(self.project.scheme, [entry for history in histories for entry in history])
        new_states, fills = [], []
        for (run, sentence, _new), history in zip(rows, histories, strict=True):
            draft = next((row for row, _answer in reversed(history) if row.kind == Kind.DRAFT), None)
            reviewers = {row.author_id for row, _answer in history if row.author_id}
            state = SentenceState(sentence=sentence, project=self.project, run=run, draft=draft, passes=len(reviewers))
            states.settle(state, history)
            state.blind = self.blind and state.veiled
            new_states.append(state)
            fills += [Fill(state=state, user_id=pk) for pk in reviewers]
        SentenceState.objects.bulk_create(new_states)
        Fill.objects.bulk_create(fills)
        unfinished = {state.run_id for state in new_states if state.status == Status.OPEN}
        Slot.objects.bulk_create(Slot(project=self.project, run=run, done=run.pk not in unfinished) for run in runs)

    def _history(self, sentence: Sentence, new: NewSentence) -> list[answers.Entry]:
        history = []
        for given in new.answers:
            row = Annotation(sentence=sentence, file_name=given.file_name)
            if given.annotator:
                row.kind, row.author, row.independent = Kind.REVIEW, self.account(given.annotator), True
            else:
                row.kind, row.drafter = self.unsigned_kind, IMPORTED
            history.append((row, given.answer))
        return history


def _sentence(document: Document, position: int, new: NewSentence) -> Sentence:
    record = new.record
    given = {"id": record.id, "context": record.context, "extra": record.extra or None}
    return Sentence(
        document=document,
        position=position,
        spoken_text=record.spoken_text,
        speaker=record.speaker,
        start_ms=record.start_ms,
        end_ms=record.end_ms,
        given={key: value for key, value in given.items() if value is not None},
    )


def _publish(batch: Batch, pairs: Pairs, joins: Pairs) -> None:
    project = batch.project
    with transaction.atomic():
        project.lock()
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
                row.name = next(name for n in count(2) if (name := f"{new.name} ({n})") not in taken)
                row.numbered = False
                row.save(update_fields=["name", "numbered"])
            taken.add(row.name)
        for row, new in joins:
            joining.add_reviews(row, new)
        names = {
            given.annotator
            for _row, new in (*pairs, *joins)
            for sentence in new.sentences
            for given in sentence.answers
        }
        for user in map(annotator_account, names - {""}):
            # As members they are on the People page, where a lead can hand them their account.
            if not (user.has_usable_password() or user.is_superuser or user.memberships.exists()):
                set_role(project, user, Role.REVIEWER)
        _touch(batch, publish=True)
