"""What can go on holding a document after it is erased."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from corpus.models import Project
from evaluation.models import Backup, Erasure, Training
from llm_jobs.models import Job


@dataclass(frozen=True, slots=True)
class RemainingCopies:
    models: list[str]
    backups: list[str]


def of(project: Project, documents: Sequence[int], since: datetime, until: datetime | None = None) -> RemainingCopies:
    trained = Training.objects.filter(job__project=project, job__state=Job.State.DONE).order_by("pk")
    backups = Backup.objects.filter(created_at__range=(since, until or timezone.now())).order_by("pk")
    return RemainingCopies(
        [one.name for one in trained if one.folder.exists() and not set(documents).isdisjoint(one.documents)],
        [f"{one.path} ({one.created_at:%Y-%m-%d})" for one in backups if Path(one.path) not in upgrade_copies()],
    )


def after(erasure: Erasure) -> RemainingCopies:
    return of(erasure.project, erasure.documents, erasure.imported_at, erasure.deleted_at)


def upgrade_copies() -> list[Path]:
    return sorted(settings.HOME.glob("before-upgrade-*.sqlite3*"))


def delete_own_copies() -> None:
    """Those that Chengwen made unasked: the database before an upgrade, and a backup that was never finished."""
    for copy in upgrade_copies():
        copy.unlink(missing_ok=True)
        Backup.objects.filter(path=str(copy)).delete()
    for backup in Backup.objects.all():
        if backup.unfinished_path.exists():
            backup.unfinished_path.unlink(missing_ok=True)
            if not Path(backup.path).exists():
                backup.delete()
