from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy

from corpus.models import Project, User


class Job(models.Model):
    """A drafting job. What remains to do is read from the sentences, so any process can resume it."""

    class State(models.TextChoices):
        RUNNING = "running", gettext_lazy("running")
        DONE = "done", gettext_lazy("done")
        CANCELLED = "cancelled", gettext_lazy("cancelled")
        STOPPED = "stopped", gettext_lazy("stopped")

    project = models.ForeignKey(Project, models.PROTECT, related_name="jobs")
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    language = models.CharField(max_length=10)
    drafter = models.CharField(max_length=60)
    model = models.TextField(blank=True)
    context_mode = models.CharField(max_length=15)
    concurrency = models.PositiveSmallIntegerField()
    again = models.BooleanField()
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    reason = models.TextField(blank=True)
    total = models.PositiveIntegerField()
    drafted = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    # The process at work on it renews this lease; once it lapses, another may take over.
    worker = models.CharField(max_length=32, blank=True)
    leased_until = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=Q(state="running"), name="one_job_at_a_time")
        ]

    @property
    def running(self) -> bool:
        return self.state == Job.State.RUNNING

    @property
    def tried(self) -> int:
        return self.drafted + self.failed
