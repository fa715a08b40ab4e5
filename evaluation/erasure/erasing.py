"""Erasing a transcript, with all that copies or quotes it. It is the only deletion.

First it is withheld, then what quotes it goes, and only then its own rows. So an erasure that is cut short leaks
nothing, and still has the text that it needs to go on.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import OperationalError, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import gate
from annotation.documents import consent, withheld_copies
from annotation.importing import storing
from annotation.models import Annotation, Repair, SentenceState
from annotation.sentences import replacement
from corpus.base.batches import in_batches
from corpus.formats.metadata_parsing import WITHDRAWN
from corpus.models import Document, Project, Sentence, User
from corpus.projects import media
from corpus.text.passage_index import PassageIndex
from evaluation.erasure import remaining_copies, scrubbing
from evaluation.models import Erasure, Release, Training
from evaluation.releases import folders, withholding
from evaluation.training import training_job as training
from llm_jobs.engine import jobs
from llm_jobs.models import Job, VideoLine

READER_PATIENCE_SECONDS = 10
SAMPLES = 5


@dataclass(frozen=True, slots=True)
class Reach:
    """What an erasure deletes."""

    documents: list[Document]
    copies: dict[Document, list[int]]  # the sentences of other documents that copy them
    whole_copies: dict[Document, list[int]]  # those of `documents` that go only because each sentence is a copy
    releases: list[Release]

    @property
    def ids(self) -> list[int]:
        return [document.pk for document in self.documents]

    @property
    def holding(self) -> list[int]:
        """The ids of all documents that hold some of the text."""
        return [*self.ids, *(document.pk for document in self.copies)]

    @property
    def key(self) -> str:
        return ",".join(map(str, sorted(self.holding)))

    @property
    def imported_at(self) -> datetime:
        return min(document.batch.created_at for document in (*self.documents, *self.copies))


def reach_of(document: Document) -> Reach:
    project = document.project
    documents = list(consent.transcript_of(document).select_related("batch"))
    copied: dict[Document, list[int]] = {}
    for ids in in_batches(withheld_copies.outside_of(project, [one.pk for one in documents])):
        for sentence in Sentence.unfiltered.filter(pk__in=ids).select_related("document__batch"):
            copied.setdefault(sentence.document, []).append(sentence.pk)
    whole = {other: sentences for other, sentences in copied.items() if len(sentences) == other.size}
    documents += whole
    copied = {other: sentences for other, sentences in copied.items() if other not in whole}
    kept = project.releases.filter(published=True, erased=False).order_by("pk")
    return Reach(documents, copied, whole, [release for release in kept if _holds(release, documents, copied)])


def _holds(release: Release, documents: Sequence[Document], copied: dict[Document, list[int]]) -> bool:
    """Of a copy that was withheld before the release was made, it has only the place."""
    if not set(release.documents).isdisjoint(document.pk for document in documents):
        return True
    sentences = [pk for document, own in copied.items() if document.pk in release.documents for pk in own]
    hidden = SentenceState.unfiltered.filter(gate.SENSITIVE, exclusion__created_at__lte=release.created_at)
    return any(hidden.filter(pk__in=ids).count() < len(ids) for ids in in_batches(sentences))


def has_erased(project: Project, document_id: int) -> bool:
    return any(document_id in erasure.documents for erasure in project.erasures.exclude(deleted_at=None))


def samples(copied: Sequence[int]) -> list[str]:
    sentences = Sentence.unfiltered.filter(pk__in=sorted(copied)[:SAMPLES]).order_by("position")
    return list(sentences.values_list("spoken_text", flat=True))


def erase(document: Document, user: User | None, spared: Sequence[int] = ()) -> Erasure:
    """`spared` are sentences of other documents that the user has found to be no copies.

    It is not `done` if a reader of the database kept the old pages alive. `finish` tries again.
    """
    project = document.project
    with transaction.atomic():
        consent.record(project, document, WITHDRAWN)
        documents = consent.transcript_of(document)
        documents.update(erasing=True)
        if user and spared:
            withheld_copies.spare(
                project, spared, Sentence.unfiltered.filter(document__in=documents).earliest("pk"), user
            )
        begun = (one for one in project.erasures.filter(done=False) if document.pk in one.documents)
        erasure = next(begun, None) or Erasure.objects.create(
            project=project, erased_by=user, documents=[document.pk], sentences=0, imported_at=document.batch.created_at
        )
    return finish(erasure)


def finish(erasure: Erasure) -> Erasure:
    if document := Document.objects.filter(project=erasure.project, pk__in=erasure.documents, erasing=True).first():
        _delete(erasure, document)
    remaining_copies.delete_own_copies()
    erasure.done = _wipe_free_space()
    erasure.save(update_fields=["done"])
    return erasure


def _delete(erasure: Erasure, document: Document) -> None:
    project, reach = document.project, reach_of(document)
    Document.objects.filter(pk__in=reach.ids).update(erasing=True, consent=WITHDRAWN)
    sentences = sum(one.size for one in reach.documents) + sum(map(len, reach.copies.values()))
    erasure.documents = sorted({*erasure.documents, *reach.ids})
    erasure.sentences, erasure.imported_at = max(erasure.sentences, sentences), reach.imported_at
    erasure.save()
    copied = {pk for own in reach.copies.values() for pk in own}
    passages = scrubbing.passages_of(project, reach.ids, copied)
    erasure.lines += scrubbing.scrub(project, reach.ids, copied, passages)
    erasure.save(update_fields=["lines"])
    _delete_releases(erasure, reach, passages)
    for unfinished in Training.objects.filter(job__project=project).exclude(job__state=Job.State.DONE):
        training.discard(unfinished)  # its folder holds its examples
    media.remove(*(one.media for one in (*reach.documents, *reach.copies)))
    for other, own in reach.copies.items():
        _delete_copies(other, own, passages)
    SentenceState.unfiltered.filter(run__document__in=reach.ids).delete()
    _delete_sentences(Sentence.unfiltered.filter(document__in=reach.ids))
    with transaction.atomic():
        gate.note_withholding(project)
        gate.note_personal_data(project)
        Document.objects.filter(pk__in=reach.ids).delete()
        project.summaries.all().delete()
        erasure.deleted_at = timezone.now()
        erasure.save(update_fields=["deleted_at"])


def _delete_sentences(sentences: QuerySet[Sentence]) -> None:
    Repair.objects.filter(Q(new__in=sentences) | Q(old__in=sentences)).delete()
    Annotation.unfiltered.filter(parent__sentence__in=sentences).update(parent=None)
    storing.delete_sentences(sentences)


def _delete_copies(document: Document, copied: Sequence[int], passages: PassageIndex) -> None:
    """With the lines and the earlier sentences that they were made of, and with the recording."""
    with transaction.atomic():
        states, going = replacement.lock(document), set(copied)
        replacement.rearrange(document, states, [state.sentence for state in states if state.pk not in going])
        retired = document.sentences.filter(retired=True).values_list("pk", "spoken_text")
        going.update(pk for pk, text in retired if passages.are_in(text))
        for ids in in_batches(sorted(going, reverse=True)):
            _delete_sentences(Sentence.unfiltered.filter(pk__in=ids))
        for lines in (document.lines.all(), VideoLine.objects.filter(video__document=document)):
            for ids in in_batches([pk for pk, text in lines.values_list("pk", "text") if passages.are_in(text)]):
                lines.filter(pk__in=ids).delete()
        Document.objects.filter(pk=document.pk).update(media="", media_name="", wants_segmenting=False)


def _delete_releases(erasure: Erasure, reach: Reach, passages: PassageIndex) -> None:
    """Also those that only quote it, as in a prompt."""
    for unfinished in erasure.project.releases.filter(published=False):
        folders.discard(unfinished)
    for release in erasure.project.releases.filter(published=True, erased=False).order_by("pk"):
        if release in reach.releases or withholding.quotes(release, passages):
            for experiment in release.experiments.all():
                jobs.cancel(experiment.job)
                experiment.job.calls.update(reply="", failure="", digest="")
                experiment.delete()
            folders.remove(release)
            erasure.releases.append(release.name)
            with transaction.atomic():
                Release.objects.filter(pk=release.pk).update(erased=True, files=[], report={})
                erasure.save(update_fields=["releases"])


def _wipe_free_space() -> bool:
    """Deleted rows stay readable in a database's files until those are written again. SQLite cannot do that while
    someone is still reading the database as it was."""
    if connection.in_atomic_block:
        return True
    with connection.cursor() as cursor:
        try:
            cursor.execute("VACUUM")
        except OperationalError:
            return False
        return connection.vendor != "sqlite" or _checkpoint()


def _checkpoint() -> bool:
    """In short tries, since no reviewer can save during one."""
    deadline = time.monotonic() + READER_PATIENCE_SECONDS
    with connection.cursor() as cursor:
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 500")
        try:
            while (
                busy := cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            ) and time.monotonic() < deadline:
                time.sleep(0.2)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {int(patience)}")
    return not busy
