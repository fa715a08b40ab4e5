"""The stored figures of large projects. See evaluation.dashboards.cache."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from corpus.models import Project
from llm_jobs.models import Job


class Summary(models.Model):
    """A large project's figures, as a job last computed them. It can be deleted at any time."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="summaries")
    figures = models.CharField(max_length=100)  # the name of a `Figures`
    language = models.CharField(max_length=10)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="summary")
    value = models.TextField(blank=True)  # JSON
    basis = models.CharField(max_length=64, blank=True)  # the digest from `Figures.basis`
    made_at = models.DateTimeField(null=True)
    took = models.DurationField(default=timedelta())

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "figures", "language"], name="summary_once")]

    @property
    def recent(self) -> bool:
        return self.made_at is not None and timezone.now() - self.made_at < timedelta(minutes=1)
