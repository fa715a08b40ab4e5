"""The card that shows a job's progress."""

from typing import Any

from django.conf import settings

from annotation import gate
from annotation.models import Status
from llm_jobs.llm import budgets
from llm_jobs.models import Job

FAILURES_SHOWN = 20


def job_card(job: Job) -> dict[str, Any]:
    """What templates/drafting/job.html needs."""
    card = {"job": job, "spend": budgets.spend_of(job.calls.all()), "on_celery": bool(settings.CELERY_BROKER_URL)}
    if job.kind == Job.Kind.DRAFT and not job.posted:
        failures = gate.sentences(job.project).filter(status=Status.OPEN).exclude(draft_failure="")
        card["failures"] = failures.values_list("pk", "sentence__spoken_text", "draft_failure").order_by("pk")[
            :FAILURES_SHOWN
        ]
    elif job.kind == Job.Kind.SEGMENT:
        card["rejections"] = job.calls.exclude(failure="").values_list("failure", flat=True).distinct()[:FAILURES_SHOWN]
    return card
