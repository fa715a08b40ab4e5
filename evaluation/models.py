from pathlib import Path

from django.conf import settings
from django.db import models

from corpus.models import Project, User


class Release(models.Model):
    """A copy of the finals, which later edits never change. It is hidden until its files are whole."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="releases")
    published = models.BooleanField(default=False)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # [{"name", "records", "sha256"}], and how many sentences were left out for each reason.
    files = models.JSONField(default=list)
    left_out = models.JSONField(default=dict)
    # Finals that were imported with no labels, whose error_type is empty for that reason alone.
    unlabelled = models.PositiveIntegerField(default=0)

    @property
    def folder(self) -> Path:
        return Path(settings.RELEASES_DIR, str(self.pk))
