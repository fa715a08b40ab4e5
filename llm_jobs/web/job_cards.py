"""The card that shows a job's progress, and who may use its buttons."""

from typing import Any

from django.conf import settings
from django.http import Http404
from django.shortcuts import get_object_or_404

from corpus.models import Project, Role
from llm_jobs.engine.kinds import kind_named
from llm_jobs.llm import budgets
from llm_jobs.models import Job


def job_card(job: Job) -> dict[str, Any]:
    """What templates/drafting/job.html needs."""
    kind = kind_named(job.kind)
    return kind.card_context(job) | {
        "job": job,
        "job_kind": kind,
        "job_subject": kind.subject_text(job),
        "job_progress": kind.progress_text(job),
        "next_step": kind.next_step(job),
        "spend": budgets.spend_of(job.calls.all()),
        "on_celery": bool(settings.CELERY_BROKER_URL),
    }


def controllable_job_or_404(project: Project, role: Role, pk: int) -> Job:
    """A job that someone with this role may pause, resume and cancel."""
    job = get_object_or_404(project.jobs, pk=pk)
    least_role = kind_named(job.kind).controlled_by
    if least_role is None or role < least_role:
        raise Http404
    return job
