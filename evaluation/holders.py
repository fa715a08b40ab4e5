"""What can go on holding a document after it is erased."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from corpus.models import Project
from evaluation.models import Backup, Erasure, Training
from llm_jobs.models import Job


@dataclass(frozen=True, slots=True)
class Holders:
    models: list[str]
    backups: list[str]


def of(project: Project, documents: Sequence[int], since: datetime, until: datetime | None = None) -> Holders:
    trained = Training.objects.filter(job__project=project, job__state=Job.State.DONE).order_by("pk")
    backups = Backup.objects.filter(created_at__range=(since, until or timezone.now())).order_by("pk")
    return Holders(
        [one.name for one in trained if one.folder.exists() and not set(documents).isdisjoint(one.documents)],
        [f"{one.path} ({one.created_at:%Y-%m-%d})" for one in backups],
    )


def after(erasure: Erasure) -> Holders:
    return of(erasure.project, erasure.documents, erasure.imported_at, erasure.created_at)
