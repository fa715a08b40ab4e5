"""Figures that read a whole project. A small project's are worked out for each request; a large one's by a job,
and they are then shown with their age."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from importlib.metadata import version
from typing import Any, Generic, TypeVar

from django.db import transaction
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from pydantic import TypeAdapter

from annotation import progress
from annotation.models import Exclusion
from corpus.about import WITHDRAWN
from corpus.models import Document, Project, User
from evaluation.models import Summary
from llm_jobs import jobs, runner
from llm_jobs.drafters import Setup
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
    name: str  # the dotted path of this object, by which a job finds it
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
        withdrawn = Document.objects.filter(project=project, consent=WITHDRAWN).order_by("pk")
        parts: list[Any] = [VERSION, project.scheme, list(withdrawn.values_list("pk", flat=True))]
        if self.quotes:
            marked = Exclusion.objects.filter(sentence__document__project=project, reason=Exclusion.Reason.SENSITIVE)
            parts.append(marked.order_by("pk").values_list("pk", flat=True).last())
        return hashlib.sha256(repr(parts).encode()).hexdigest()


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


def remaining(job: Job) -> int:
    return 1


def run(job: Job, setup: Setup | None, carry_on: Callable[[], bool]) -> None:
    own = Summary.objects.filter(job=job)  # an erasure deletes the row, and then nothing is stored
    for name in own.values_list("figures", flat=True):
        figures, began = import_string(name), timezone.now()
        with jobs.kept_alive(carry_on):
            basis, value = figures.basis(job.project), figures.adapter.dump_json(figures.compute(job.project))
        own.update(value=value.decode(), basis=basis, made_at=began, took=timezone.now() - began)
