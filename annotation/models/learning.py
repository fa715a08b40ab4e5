"""What each member has read, and how they did in the entry test. None of it holds text."""

from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone

from corpus.models import Project, Sentence, User


class Bookmark(models.Model):
    """How far a member has read."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    guideline_version = models.PositiveIntegerField(null=True)
    feedback_until = models.DateTimeField(null=True)  # they have read what became of their answers up to this time

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="bookmark_once")]

    @staticmethod
    def advance(project: Project, user: User, field: str, value: int | datetime) -> None:
        """An old tab does not move the bookmark back."""
        Bookmark.objects.bulk_create([Bookmark(project=project, user=user)], ignore_conflicts=True)
        is_behind = Q(**{field: None}) | Q(**{f"{field}__lt": value})
        Bookmark.objects.filter(is_behind, project=project, user=user).update(**{field: value})


class EntryTest(models.Model):
    """One attempt at the entry test, or a lead's decision to admit the person without one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    size = models.PositiveSmallIntegerField(default=0)  # its number of sentences
    score = models.PositiveSmallIntegerField(null=True)  # in percent
    passed = models.BooleanField(default=False)
    admitted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    revoked = models.BooleanField(default=False)  # a lead has asked for a new test since
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], condition=Q(finished_at=None), name="one_open_test")
        ]


class EntryTestAnswer(models.Model):
    """The score of one sentence. The answer itself is in the sentence's history, as practice."""

    test = models.ForeignKey(EntryTest, models.CASCADE, related_name="answers")
    sentence = models.ForeignKey(Sentence, models.SET_NULL, null=True, related_name="+")
    score = models.FloatField()  # from 0 to 1
