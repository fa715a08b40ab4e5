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
from llm_jobs.drafting import drafting_job
from llm_jobs.engine import jobs
from llm_jobs.models import Job, NamedDrafter


def store(project: Project, user: User, drafter: str, model: str, by_sentence: Mapping[int, Answer]) -> list[int]:
    """All or none. Returns the ids of the sentences that got theirs, since a person's work is never touched."""
    registry.validate_name(drafter)
    drafting_job.require_drafts_on(project)
    if NamedDrafter.objects.filter(name=drafter).exists():
        raise Refusal(_("A drafter named {name} exists. Choose another name.", name=drafter))
    spoken = dict(gate.counted(project).filter(pk__in=by_sentence).values_list("pk", "sentence__spoken_text"))
    results = []
    for pk, answer in by_sentence.items():
        try:
            if pk not in spoken:
                raise Refusal(_("The project has no such sentence."))
            results.append(drafts.DraftResult(pk, answers.validated(answer, spoken[pk], project.scheme)))
        except Refusal as refusal:
            raise Refusal(f"{pk}: {refusal}") from refusal
    with transaction.atomic():
        job = jobs.create(project, drafting_job.KIND, user, drafter=drafter, model=model, state=Job.State.DONE)
        stored = drafts.store(project, job.pk, drafter, model, results)
        Job.objects.filter(pk=job.pk).update(total=len(stored), succeeded=len(stored))
    return [result.sentence_id for result in stored]
