"""Figures that read a whole project.

A small project's are computed for each request. A large one's are computed by a job, stored in a `Summary` row, and
shown with their age.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from importlib.metadata import version
from typing import Generic, TypeVar

from django.db import transaction
from django.utils import timezone, translation
from pydantic import TypeAdapter

from annotation import gate
from annotation.sentences import progress
from corpus.models import Project, User
from corpus.text import schemes
from evaluation.models import Summary
from llm_jobs.engine import dispatching, jobs
from llm_jobs.models import Job

# Stored figures are renewed once they are older than both this, and this many times what they took to compute.
MIN_LIFETIME = timedelta(minutes=1)
LIFETIME_FACTOR = 20

VERSION = version("chengwen")
REVISION = 3  # raise it when stored figures gain a key that a page needs

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class LatestFigures(Generic[T]):
    value: T | None  # None until the first job ends
    stored: Summary | None = None  # None if the value was computed for this request


@dataclass(frozen=True)
class Figures(Generic[T]):
    """One page's figures: how to compute them, and when to store them."""

    name: str  # stored in Summary.figures, so it never changes
    compute: Callable[[Project], T]
    value_type: type[T]  # pydantic stores it as JSON
    max_sentences_without_job: int
    quotes_transcripts: bool = False
    names_recognisers: bool = False
    leaves_out_held_out_and_personal: bool = False  # dev and test finals, and personal data

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.value_type)

    def of(self, project: Project, user: User) -> LatestFigures[T]:
        """Starts a job where a large project's figures are missing or old."""
        if progress.size_of(project) <= self.max_sentences_without_job:
            return LatestFigures(self.compute(project))
        return self.stored(project, user)

    def stored(self, project: Project, user: User) -> LatestFigures[T]:
        summary, _created = Summary.objects.select_related("job").get_or_create(
            project=project, figures=self.name, language=translation.get_language()
        )
        usable = summary.basis == self.basis(project) and summary.made_at is not None
        last_job_failed = summary.job and summary.job.reason  # then only a person starts the next
        if (not usable or self.is_old(summary)) and not last_job_failed:
            _start_job(summary, user)
        return LatestFigures(self.adapter.validate_json(summary.value) if usable else None, summary)

    def is_old(self, summary: Summary) -> bool:
        assert summary.made_at
        return timezone.now() - summary.made_at > max(MIN_LIFETIME, LIFETIME_FACTOR * summary.took)

    def compute_json(self, project: Project) -> str:
        return self.adapter.dump_json(self.compute(project), by_alias=True).decode()

    def basis(self, project: Project) -> str:
        """A digest of what makes stored figures unusable, not merely old: other labels, newly withheld text, or a
        document that has another recogniser or proofread mark."""
        withdrawn_ids = gate.withdrawn_documents(project).order_by("pk").values_list("pk", flat=True)
        parts = [
            VERSION,
            REVISION,
            schemes.to_json(project.scheme),
            list(withdrawn_ids),
            project.withheld_stamp if self.quotes_transcripts else "",
        ]
        if self.names_recognisers:
            recognised = gate.documents(project).exclude(recogniser="").order_by("pk")
            parts += recognised.values_list("pk", "recogniser", "proofread")
        if self.leaves_out_held_out_and_personal:
            parts.append([project.split_version, project.personal_stamp])
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def renew(project: Project, user: User, summary_id: int) -> None:
    if summary := project.summaries.filter(pk=summary_id).select_related("job").defer("value").first():
        _start_job(summary, user)


def _start_job(summary: Summary, user: User) -> None:
    """The new job replaces the summary's last. Of two requests that come together, only one starts a job."""
    if summary.job and summary.job.running:
        return
    with transaction.atomic():
        job = jobs.create(summary.project, "summary", user)
        claimed = Summary.objects.filter(pk=summary.pk, job=summary.job).update(job=job)
        unneeded_job_id = summary.job_id if claimed else job.pk
        if unneeded_job_id:
            Job.objects.filter(pk=unneeded_job_id).delete()
    summary.job = Job.objects.filter(summary=summary.pk).first()
    if claimed:
        dispatching.dispatch(job.pk)
