"""What can go on holding a document after it is erased."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from corpus.models import Project
from evaluation.models import Erasure


@dataclass(frozen=True, slots=True)
class Holders:
    models: list[str]
    backups: list[str]


def of(project: Project, documents: Sequence[int], since: datetime, until: datetime | None = None) -> Holders:
    return Holders([], [])


def after(erasure: Erasure) -> Holders:
    return of(erasure.project, erasure.documents, erasure.imported_at, erasure.created_at)
