"""Splitting afresh holds only if the release is made.

Until then, the report of the unpublished release has the splits as they were. So they can be put back even if its
process is killed.
"""

from typing import TypedDict

from django.db import transaction

from annotation.models import Repair
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Project
from corpus.projects import assign_splits
from corpus.text.splits import Ratio
from evaluation.models import Release

REPORT_KEY = "earlier_splits"


class EarlierSplits(TypedDict):
    """It is stored, under keys that never change."""

    ratio: str
    seed: int
    sentences: dict[str, list[int]]  # their ids, by split


def remember(release: Release) -> EarlierSplits:
    """Call before the splits are cleared."""
    project = Project.objects.get(pk=release.project_id)
    earlier = EarlierSplits(
        ratio=project.split_ratio, seed=project.split_seed, sentences=assign_splits.chosen_splits(project)
    )
    Release.objects.filter(pk=release.pk).update(report={REPORT_KEY: earlier})
    return earlier


def undo(release: Release, earlier: EarlierSplits) -> None:
    """Does nothing if the release was published, or is undone already. An erasure may have deleted its row."""
    project = release.project
    with transaction.atomic():
        project.lock()
        if _is_settled(release):
            return
        assign_splits.restore(project, Ratio.parse(earlier["ratio"]), earlier["seed"], earlier["sentences"])
        repairs = Repair.objects.filter(new__document__project=project, created_at__gte=release.created_at)
        for repair in repairs.distinct().order_by("pk"):
            if old := repair.old.order_by("position").first():
                repair.new.update(split=old.split)
        Release.objects.filter(pk=release.pk).update(report={})


def undo_unfinished(project: Project) -> bool:
    """For a release that was killed, or that a newer one overtakes. Returns whether there was any."""
    unfinished = list(project.releases.filter(published=False, report__has_key=REPORT_KEY).order_by("-pk"))
    for release in unfinished:
        undo(release, release.report[REPORT_KEY])
    return bool(unfinished)


def require_not_undone(release: Release) -> None:
    if _is_settled(release):
        raise Conflict(_("Another release was begun meanwhile, so the splits stay as they were. Make this one again."))


def _is_settled(release: Release) -> bool:
    return Release.objects.filter(pk=release.pk).exclude(report__has_key=REPORT_KEY).exists()
