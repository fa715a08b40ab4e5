"""Drafts that were made elsewhere. They are stored as a job's are, under a job that is done."""

from collections.abc import Mapping

from django.db import transaction

from annotation import answers, gate
from annotation.sentences import drafts
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.records import Answer
from llm_jobs.drafters import registry
from llm_jobs.engine import jobs
from llm_jobs.models import Job, NamedDrafter


def store(project: Project, user: User, drafter: str, model: str, given: Mapping[int, Answer]) -> list[int]:
    """All or none. Returns the sentences that took theirs: those that nobody has reviewed, or holds with a draft."""
    registry.check_name(drafter)
    jobs.check_wants_drafts(project)
    if NamedDrafter.objects.filter(name=drafter).exists():
        raise Refusal(_("A drafter named {name} exists. Choose another name.", name=drafter))
    spoken = dict(gate.counted(project).filter(pk__in=given).values_list("pk", "sentence__spoken_text"))
    attempts = []
    for pk, answer in given.items():
        try:
            if pk not in spoken:
                raise Refusal(_("The project has no such sentence."))
            attempts.append(drafts.DraftResult(pk, answers.validated(answer, spoken[pk], project.scheme)))
        except Refusal as refusal:
            raise Refusal(f"{pk}: {refusal}") from refusal
    with transaction.atomic():
        job = jobs.create(project, Job.Kind.DRAFT, user, drafter=drafter, model=model, state=Job.State.DONE)
        kept = drafts.store(project, job.pk, drafter, model, attempts)
        Job.objects.filter(pk=job.pk).update(total=len(kept), succeeded=len(kept))
    return [attempt.sentence_id for attempt in kept]
