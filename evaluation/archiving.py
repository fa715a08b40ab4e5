"""Archiving a project, and bringing it back.

What keeps it read-only is elsewhere: `corpus.accounts.access` for pages and the API, `find_project` for commands, and
`llm_jobs.engine.jobs.require_not_archived` for jobs.
"""

from django.db import transaction
from django.utils import timezone

from annotation.models import Upload
from annotation.reviewing import queue
from corpus.models import Project
from llm_jobs.engine import jobs


@transaction.atomic
def archive(project: Project) -> int:
    """Returns how many jobs it stopped."""
    Project.objects.filter(pk=project.pk, archived_at=None).update(archived_at=timezone.now())
    project.refresh_from_db(fields=["archived_at"])
    queue.end_leases(project)
    return jobs.stop_archived(project)


@transaction.atomic
def bring_back(project: Project) -> None:
    """Its jobs stay stopped, so that nothing is spent until a person asks for it."""
    if Project.objects.filter(pk=project.pk).exclude(archived_at=None).update(archived_at=None):
        # Edits that wait in an upload get their full time again.
        Upload.objects.filter(project=project).exclude(edits={}).update(created_at=timezone.now())
    project.archived_at = None
