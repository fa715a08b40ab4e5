"""Figures that read a whole project. A small project's are worked out for each request; a large one's by a job,
and they are then shown with their age."""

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
from llm_jobs.engine import jobs, runner
from llm_jobs.models import Job

# A stored one is renewed once it is older than this, and than so many times what it took to make.
LEAST_LIFE, LIVES = timedelta(minutes=1), 20

VERSION = version("chengwen")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Shown(Generic[T]):
    value: T | None  # None until the first job ends
    stored: Summary | None = None  # None if it was made for this request


@dataclass(frozen=True)
class Figures(Generic[T]):
    name: str  # stored in Summary.figures, so it never changes
    compute: Callable[[Project], T]
    shape: type[T]
    at_once_up_to: int  # sentences
    quotes: bool = False  # they hold words from the transcripts

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.shape)

    def of(self, project: Project, user: User) -> Shown[T]:
        """Starts a job where they are missing or old."""
        if progress.size_of(project) <= self.at_once_up_to:
            return Shown(self.compute(project))
        row, _created = Summary.objects.select_related("job").get_or_create(
            project=project, figures=self.name, language=translation.get_language()
        )
        made_at = row.made_at if row.basis == self.basis(project) else None
        old = not made_at or timezone.now() - made_at > max(LEAST_LIFE, LIVES * row.took)
        if old and not (row.job and row.job.reason):  # after a job that broke down, only a person starts the next
            _start(row, user)
        return Shown(self.adapter.validate_json(row.value) if made_at else None, row)

    def basis(self, project: Project) -> str:
        """Once this changes, stored figures are not merely old: they name other labels, or show what must be hidden."""
        withdrawn = gate.withdrawn_documents(project).order_by("pk").values_list("pk", flat=True)
        parts = [
            VERSION,
            schemes.to_json(project.scheme),
            list(withdrawn),
            project.withheld_stamp if self.quotes else "",
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def renew(project: Project, user: User, pk: int) -> None:
    for row in project.summaries.filter(pk=pk).select_related("job").defer("value"):
        _start(row, user)


def _start(row: Summary, user: User) -> None:
    if row.job and row.job.running:
        return
    with transaction.atomic():
        job = jobs.create(row.project, Job.Kind.SUMMARY, user)
        first = Summary.objects.filter(pk=row.pk, job=row.job).update(job=job)  # else another request started one
        Job.objects.filter(pk=(row.job_id or 0) if first else job.pk).delete()
    row.job = Job.objects.filter(summary=row.pk).first()
    if first:
        runner.dispatch(job.pk)
