from functools import cached_property

from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from corpus.base.compiled_queries import compiled_query
from corpus.text.records import MAX_NAME
from corpus.text.schemes import LabelSpec, Scheme

STORED_FORMAT = 2


class Project(models.Model):
    name = models.CharField(max_length=60)
    scheme_name = models.CharField(max_length=MAX_NAME)
    on_spans = models.BooleanField(default=False)
    # Names that are personal data: masked before text leaves for a model, and replaced in releases.
    private_names = models.JSONField(default=list)
    masking = models.BooleanField(default=True)  # whether personal data is masked for models
    # Each gets a new value whenever what it names changes, so that caches and running jobs notice.
    withheld_stamp = models.CharField(max_length=16, blank=True)
    personal_stamp = models.CharField(max_length=16, blank=True)
    stored_format = models.PositiveSmallIntegerField(
        default=STORED_FORMAT
    )  # chengwen.storage.upgrades raises a lower one
    split_ratio = models.CharField(max_length=40, default="8:2")
    split_seed = models.PositiveIntegerField(default=0)
    split_version = models.PositiveBigIntegerField(default=0)  # counts the changes of sides, so that rivals notice
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="project_name_unique")]

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.name])

    @cached_property
    def scheme(self) -> Scheme:
        labels = _labels_of(self.pk)
        codes = {label.pk: label.code for label in labels}
        specs = (
            LabelSpec(
                label.code,
                label.name_zh,
                label.name_en,
                label.definition_zh,
                label.definition_en,
                tuple((spoken, written) for spoken, written in label.examples),
                codes.get(label.parent_id or 0, ""),
                label.edit,
                label.pk,
                label.retired,
            )
            for label in labels
            if not label.merged_into_id
        )
        merged = tuple((label.pk, label.merged_into_id) for label in labels if label.merged_into_id)
        return Scheme(self.scheme_name, self.on_spans, tuple(specs), merged)

    def lock(self) -> None:
        """Makes rivals wait until this transaction ends, on SQLite and PostgreSQL alike."""
        Project.objects.filter(pk=self.pk).update(on_spans=models.F("on_spans"))


class Label(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="labels")
    position = models.PositiveSmallIntegerField()
    code = models.CharField(max_length=MAX_NAME)
    name_zh = models.CharField(max_length=MAX_NAME)
    name_en = models.CharField(max_length=MAX_NAME)
    definition_zh = models.TextField(blank=True)
    definition_en = models.TextField(blank=True)
    examples = models.JSONField(default=list)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    edit = models.CharField(max_length=10, blank=True)
    retired = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["project", "code"], name="label_code_unique")]


@compiled_query
def _labels_of(project: int) -> models.QuerySet[Label]:
    return Label.objects.filter(project=project)


class PrivacyDecision(models.Model):
    """Whether releases replace a number or an address, or keep what only looked like personal data.

    A name that is to be replaced is in the project's `private_names` instead.
    """

    project = models.ForeignKey(Project, models.PROTECT, related_name="decisions")
    kind = models.CharField(max_length=10)
    value = models.CharField(max_length=MAX_NAME)
    text = models.TextField(blank=True)  # as it was said or typed; an address's value has no numbers
    replace = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "value"], name="decision_once")]


class Guideline(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="guidelines")
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    author = models.ForeignKey("corpus.User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="guideline_version_once")]
