"""Projects, with their labels, guidelines, glossaries and decisions on personal data."""

from functools import cached_property

from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Archived
from corpus.text.glossary import Term
from corpus.text.records import MAX_NAME
from corpus.text.schemes import LabelSpec, Scheme

STORED_FORMAT = 2


class Project(models.Model):
    name = models.CharField(max_length=60)
    scheme_name = models.CharField(max_length=MAX_NAME)
    on_spans = models.BooleanField(default=False)  # whether labels apply to spans, or to whole sentences
    # Names that are personal data: masked before text leaves for a model, and replaced in releases.
    private_names = models.JSONField(default=list)
    masking = models.BooleanField(default=True)  # whether personal data is masked for models
    # These change whenever the withheld text or the personal data does, so that caches and running jobs notice.
    withheld_stamp = models.CharField(max_length=16, blank=True)
    personal_stamp = models.CharField(max_length=16, blank=True)
    glossary_stamp = models.CharField(max_length=16, blank=True)  # the same for the glossary
    # chengwen.storage.upgrades brings a project in an older format up to date.
    stored_format = models.PositiveSmallIntegerField(default=STORED_FORMAT)
    split_ratio = models.CharField(max_length=40, default="8:2")
    split_seed = models.PositiveIntegerField(default=0)
    # Counts the changes to sentences' splits, so that concurrent assignments notice each other.
    split_version = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True)  # set by evaluation.archiving

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="project_name_unique")]

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.name])

    @cached_property
    def scheme(self) -> Scheme:
        labels = _labels_of(self.pk)
        codes: dict[int | None, str] = {label.pk: label.code for label in labels}
        specs = []
        merges = []
        for label in labels:
            if label.merged_into_id:
                merges.append((label.pk, label.merged_into_id))
            else:
                merged_edits = tuple(other.edit for other in labels if other.merged_into_id == label.pk)
                specs.append(label.to_spec(codes.get(label.parent_id, ""), merged_edits))
        return Scheme(self.scheme_name, self.on_spans, tuple(specs), tuple(merges))

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    def require_not_archived(self) -> None:
        if self.archived:
            raise Archived

    def lock(self) -> None:
        """Makes other callers wait until this transaction ends, on SQLite and PostgreSQL alike."""
        Project.objects.filter(pk=self.pk).update(on_spans=models.F("on_spans"))


class FormerName(models.Model):
    """A name that the project had. It still leads there, and no other project may take it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="former_names")
    name = models.CharField(max_length=60, unique=True)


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

    def to_spec(self, parent_code: str, merged_edits: tuple[str, ...]) -> LabelSpec:
        return LabelSpec(
            code=self.code,
            name_zh=self.name_zh,
            name_en=self.name_en,
            definition_zh=self.definition_zh,
            definition_en=self.definition_en,
            examples=tuple((spoken, written) for spoken, written in self.examples),
            parent=parent_code,
            edit=self.edit,
            id=self.pk,
            retired=self.retired,
            merged_edits=merged_edits,
        )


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


class GlossaryEntry(models.Model):
    """How a spoken word is to be written. For a name or place that is to be kept, the two are the same.

    Change entries through corpus.projects.glossaries, which gives the project a new stamp.
    """

    project = models.ForeignKey(Project, models.PROTECT, related_name="glossary_entries", db_index=False)
    spoken = models.CharField(max_length=MAX_NAME)
    written = models.CharField(max_length=MAX_NAME)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "spoken"], name="glossary_entry_once")]

    @property
    def term(self) -> Term:
        return Term(self.spoken, self.written)


class DismissedOffer(models.Model):
    """A replacement that a lead does not want in the glossary. Only its digest is stored, so it quotes no document."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="dismissed_offers", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="dismissed_offer_once")]
