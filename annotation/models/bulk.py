"""What a lead did to many sentences at once, kept so that it can be undone as a whole."""

from django.db import models
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext_lazy

from corpus.models import Project, Sentence, User


class BulkAction(models.Model):
    class Kind(models.TextChoices):
        EXCLUDE = "exclude", gettext_lazy("Exclude")
        REOPEN = "reopen", gettext_lazy("Reopen")
        ASSIGN = "assign", gettext_lazy("Assign")
        FLAG = "flag", gettext_lazy("Flag")
        RELABEL = "relabel", gettext_lazy("Relabel")
        REPLACE = "replace", gettext_lazy("Replace in rewrites")

    class Stage(models.TextChoices):
        PREVIEW = "preview", gettext_lazy("preview")
        APPLYING = "applying", gettext_lazy("partly applied")
        APPLIED = "applied", gettext_lazy("applied")
        UNDOING = "undoing", gettext_lazy("partly undone")
        UNDONE = "undone", gettext_lazy("undone")

    project = models.ForeignKey(Project, models.CASCADE, related_name="bulk_actions")
    kind = models.CharField(max_length=10, choices=Kind)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.PREVIEW)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)  # once it is applied, when that began
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    undone_at = models.DateTimeField(null=True)

    # Each kind uses only its own. What the person typed has fields of its own, since erasure has to reach it.
    options = models.JSONField(default=dict)
    comment = models.TextField(blank=True)
    find = models.TextField(blank=True)
    replacement = models.TextField(blank=True)

    # What the preview showed, until it is applied: batches of [sentence id, stamp].
    plan = models.JSONField(default=list)
    passed_over = models.JSONField(default=dict)  # how many of the chosen sentences are not in the plan, by the reason
    unticked = models.JSONField(default=list)  # in the preview: "sentence id", or for a hit "sentence id:number"
    planned_count = models.PositiveIntegerField(default=0)
    batches_done = models.PositiveIntegerField(default=0)
    # The sentences that it has got to, and those among them that it left alone because they had changed.
    reached_count = models.PositiveIntegerField(default=0)
    skipped_count = models.PositiveIntegerField(default=0)


class BulkChange(models.Model):
    """What an action did to one sentence."""

    class Result(models.TextChoices):
        MADE = "made"
        SKIPPED = "skipped"  # the sentence changed after the preview
        UNDONE = "undone"
        KEPT = "kept"  # the sentence changed after the action, so undoing left it alone

    action = models.ForeignKey(BulkAction, models.CASCADE, related_name="changes", db_index=False)
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="+")
    batch = models.PositiveIntegerField()
    result = models.CharField(max_length=8, choices=Result, default=Result.MADE)
    stamp = models.CharField(max_length=16, blank=True)  # of the sentence as the action left it
    row_id = models.PositiveBigIntegerField(null=True)  # of the exclusion, reopening, flag or annotation that it added
    before = models.JSONField(default=dict)  # what undoing puts back

    class Meta:
        indexes = [models.Index(fields=["action", "result", "batch"], name="bulk_change_by_result")]


def undone_in_bulk(kind: BulkAction.Kind) -> Exists:
    """For each exclusion or flag: whether an action of this kind added it, and was undone."""
    undone = BulkChange.objects.filter(result=BulkChange.Result.UNDONE, action__kind=kind)
    return Exists(undone.filter(sentence=OuterRef("sentence"), row_id=OuterRef("pk")))
