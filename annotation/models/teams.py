"""How a project's people share the work, and what helps them to agree."""

from django.db import models
from django.utils import timezone

from annotation.models.annotations import Annotation, Flag
from corpus.models import Project, Sentence, User


class ReviewSettings(models.Model):
    """How a project is reviewed. The shares are in percent."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # Null is the default: 10 once there are two reviewers.
    overlap = models.PositiveSmallIntegerField(null=True)
    overlap_people = models.PositiveSmallIntegerField(default=2)
    blind = models.PositiveSmallIntegerField(default=50)
    second_round = models.PositiveSmallIntegerField(default=0)
    spot_checks = models.PositiveSmallIntegerField(default=2)
    entry_test = models.BooleanField(default=False)  # reviewers have to pass a test on gold before they work
    pass_mark = models.PositiveSmallIntegerField(default=70)
    test_size = models.PositiveSmallIntegerField(default=10)  # the sentences in one attempt
    drafts = models.BooleanField(default=True)
    subject_only = models.BooleanField(default=False)  # interviewers and narrators are context only
    settle_by_rule = models.BooleanField(default=True)  # see annotation.sentences.settling
    settled_sample = models.PositiveSmallIntegerField(default=10)  # of what the rule could settle, for a senior
    # The runs planned so far, and how many of them overlap, are blind, or have a second round.
    planned = models.PositiveIntegerField(default=0)
    overlapped = models.PositiveIntegerField(default=0)
    blinded = models.PositiveIntegerField(default=0)
    checked = models.PositiveIntegerField(default=0)


class Gold(models.Model):
    """A sentence whose final a senior has chosen as a reference answer."""

    sentence = models.OneToOneField(Sentence, models.CASCADE, primary_key=True, related_name="gold")
    chosen_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    explanation = models.TextField(blank=True)


class Example(models.Model):
    """A sentence that the guideline shows, where its text has this row's marker."""

    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="examples")
    # The final that the reason was given for.
    ruling = models.ForeignKey(Annotation, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(blank=True)


class Reopening(models.Model):
    """A lead or a senior sent the sentence back for review."""

    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="reopenings")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    undone_at = models.DateTimeField(null=True)


class Notice(models.Model):
    """Something unread in a discussion. It is deleted once read."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    flag = models.ForeignKey(Flag, models.CASCADE, related_name="notices")
    mention = models.BooleanField(default=False)
