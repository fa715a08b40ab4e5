"""Erasing a transcript, with all that copies or quotes it. It is the only deletion.

First it is withheld, then what quotes it goes, and only then its own rows. So an erasure that is cut short leaks
nothing, and still has the text that it needs to go on.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import gate
from annotation.documents import consent, context_speakers, withheld_copies
from annotation.importing import storing
from annotation.models import Annotation, Repair, SentenceState
from annotation.sentences import replacement
from corpus.base.batches import in_batches
from corpus.models import Document, Project, Sentence, SourceLine, User
from corpus.models.documents import ERASED_LINE
from corpus.projects import media
from corpus.text.consent import WITHDRAWN
from corpus.text.passage_index import PassageIndex
from evaluation.erasure import free_space, remaining_copies, scrubbing
from evaluation.erasure.scope import ErasureScope, scope_of
from evaluation.models import Erasure, Release, Training
from evaluation.releases import folders, withholding
from evaluation.training import retrained_drafters, training_job
from llm_jobs.engine import jobs
from llm_jobs.models import Job, VideoLine


def erase(document: Document, user: User | None, spared: Sequence[int] = ()) -> Erasure:
    """`spared` are the ids of sentences in other documents that the user has found not to be copies.

    The result is not `done` if a reader of the database kept the old pages alive. `finish` tries again.
    """
    project = document.project
    with transaction.atomic():
        consent.record(project, document, WITHDRAWN)
        transcript = consent.transcript_of(document)
        transcript.update(erasing=True)
        if user and spared:
            first_sentence = Sentence.unfiltered.filter(document__in=transcript).earliest("pk")
            withheld_copies.record_not_copies(project, spared, first_sentence, user)
            context_speakers.apply_to(project, spared)
        erasure = _unfinished_erasure(document)
        if erasure is None:
            erasure = Erasure.objects.create(
                project=project,
                erased_by=user,
                documents=[document.pk],
                sentences=0,
                imported_at=document.batch.created_at,
            )
    return finish(erasure)


def finish(erasure: Erasure) -> Erasure:
    """Does whatever is still to do. It may be called any number of times."""
    if document := Document.objects.filter(project=erasure.project, pk__in=erasure.documents, erasing=True).first():
        _delete(erasure, document)
    remaining_copies.delete_automatic_copies()
    erasure.done = free_space.wipe()
    erasure.save(update_fields=["done"])
    return erasure


def has_erased(project: Project, document_id: int) -> bool:
    return any(document_id in erasure.documents for erasure in project.erasures.exclude(deleted_at=None))


def _unfinished_erasure(document: Document) -> Erasure | None:
    for erasure in document.project.erasures.filter(done=False):
        if document.pk in erasure.documents:
            return erasure
    return None


def _delete(erasure: Erasure, document: Document) -> None:
    project = document.project
    scope = scope_of(document)
    Document.objects.filter(pk__in=scope.document_ids).update(erasing=True, consent=WITHDRAWN)
    _record_scope(erasure, scope)

    passages = scrubbing.unique_passages(project, scope)
    erasure.lines += scrubbing.scrub(project, scope, passages)
    erasure.save(update_fields=["lines"])
    _delete_releases(erasure, scope, passages)
    for unfinished in Training.objects.filter(job__project=project).exclude(job__state=Job.State.DONE):
        training_job.discard(unfinished)  # its folder holds its examples
    retrained_drafters.forget_withheld(project)
    media.remove(*(affected.media for affected in scope.affected_documents))
    for other_document, sentence_ids in scope.partial_copies.items():
        _delete_copies(other_document, sentence_ids, passages)

    SentenceState.unfiltered.filter(run__document__in=scope.document_ids).delete()
    _delete_sentences(Sentence.unfiltered.filter(document__in=scope.document_ids))
    with transaction.atomic():
        gate.note_withholding(project)
        gate.note_personal_data(project)
        Document.objects.filter(pk__in=scope.document_ids).delete()
        project.summaries.all().delete()
        erasure.deleted_at = timezone.now()
        erasure.save(update_fields=["deleted_at"])


def _record_scope(erasure: Erasure, scope: ErasureScope) -> None:
    """A second try finds less than the first did, so the record only grows."""
    sentence_count = sum(document.size for document in scope.documents) + len(scope.copied_sentence_ids)
    erasure.documents = sorted({*erasure.documents, *scope.document_ids})
    erasure.sentences = max(erasure.sentences, sentence_count)
    erasure.imported_at = scope.imported_at
    erasure.save()


def _delete_sentences(sentences: QuerySet[Sentence]) -> None:
    Repair.objects.filter(Q(new__in=sentences) | Q(old__in=sentences)).delete()
    Annotation.unfiltered.filter(parent__sentence__in=sentences).update(parent=None)
    storing.delete_sentences(sentences)


def _delete_copies(document: Document, sentence_ids: Sequence[int], passages: PassageIndex) -> None:
    """With the source lines and retired sentences that they were made of, and the document's recording and summary.

    Only their times stay, so that no clip holds them if the recording is attached again, and so that the missing text
    does not count as a recogniser's errors.
    """
    ids_to_delete = set(sentence_ids)
    with transaction.atomic():
        states = replacement.lock(document)
        replacement.rearrange(document, states, [state.sentence for state in states if state.pk not in ids_to_delete])
        retired = document.sentences.filter(retired=True).values_list("pk", "spoken_text")
        ids_to_delete.update(pk for pk, text in retired if passages.are_in(text))
        for ids in in_batches(sorted(ids_to_delete, reverse=True)):
            _delete_sentences(Sentence.unfiltered.filter(pk__in=ids))
        for lines in (document.lines.all(), VideoLine.objects.filter(video__document=document)):
            quoting_ids = [pk for pk, text in lines.values_list("pk", "text") if passages.are_in(text)]
            for ids in in_batches(quoting_ids):
                lines.filter(pk__in=ids).delete()
        erased = (state.sentence for state in states if state.pk in ids_to_delete)
        SourceLine.unfiltered.bulk_create(
            SourceLine(document=document, position=0, text=ERASED_LINE, start_ms=each.start_ms, end_ms=each.end_ms)
            for each in erased
        )
        Document.objects.filter(pk=document.pk).update(
            media="", media_name="", media_digest="", wants_segmenting=False, summary=""
        )


def _delete_releases(erasure: Erasure, scope: ErasureScope, passages: PassageIndex) -> None:
    """Also those that only quote the transcript, as in a prompt. A published one keeps its row and its name."""
    for unpublished in erasure.project.releases.filter(published=False):
        folders.discard(unpublished)
    for release in erasure.project.releases.filter(published=True, erased=False).order_by("pk"):
        if release in scope.releases or withholding.quotes(release, passages):
            _delete_experiments(release)
            folders.remove(release)
            erasure.releases.append(release.name)
            with transaction.atomic():
                Release.objects.filter(pk=release.pk).update(erased=True, files=[], report={})
                erasure.save(update_fields=["releases"])


def _delete_experiments(release: Release) -> None:
    for experiment in release.experiments.all():
        jobs.cancel(experiment.job)
        experiment.job.calls.update(reply="", failure="", digest="")
        experiment.delete()
