"""Training runs, and experiments with their sentences, systems, predictions and votes."""

from pathlib import Path

from django.conf import settings
from django.db import models

from corpus.models import User
from evaluation.models.releases import Release
from llm_jobs.models import Job


class Training(models.Model):
    """A training run. Its files, and then the trained model, are in `folder`."""

    job = models.OneToOneField(Job, models.PROTECT, primary_key=True, related_name="training")
    name = models.CharField(max_length=60)
    method = models.CharField(max_length=10)
    base = models.TextField(blank=True)
    limit = models.PositiveIntegerField(default=0)
    settings = models.JSONField()
    documents = models.JSONField(default=list)  # the ids of those that it learns from
    sentences = models.PositiveIntegerField(default=0)
    prepared_at = models.DateTimeField(null=True)  # when they were read
    additions = models.JSONField(default=list)  # those in the prompts that it learns on
    stage = models.CharField(max_length=10, blank=True)
    curve = models.JSONField(default=dict)  # by stage: [step, mean loss, steps in that mean]

    @property
    def folder(self) -> Path:
        return Path(settings.MODELS_DIR, str(self.pk))


class Experiment(models.Model):
    """Systems that are run on one split of a release. `results` is null until all of them are scored."""

    job = models.OneToOneField(Job, models.PROTECT, primary_key=True, related_name="experiment")
    release = models.ForeignKey(Release, models.PROTECT, related_name="experiments")
    preset = models.CharField(max_length=12)
    design = models.JSONField()
    digest = models.CharField(max_length=64)  # of all that it was started with, so that a command can resume it
    results = models.JSONField(null=True)
    study_open = models.BooleanField(default=False)


class Item(models.Model):
    """A test sentence, as the release has it."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="items")
    document = models.PositiveIntegerField()  # its index in the release
    position = models.PositiveIntegerField()  # the sentence's index in that document
    name = models.TextField()
    spoken_text = models.TextField()
    written_text = models.TextField()
    labels = models.JSONField(null=True)
    context = models.JSONField()  # the sentences before and after, as spoken
    english = models.TextField(blank=True)
    began_from = models.TextField(blank=True)  # the drafter whose draft the reference began as
    alternatives = models.JSONField(default=list)  # the other rewrites that are right too

    @property
    def references(self) -> list[str]:
        return [self.written_text, *self.alternatives]


class System(models.Model):
    """One row of an experiment's tables: a baseline, a drafter with one prompt, or an uploaded file."""

    class Kind(models.TextChoices):
        COPY = "copy"
        REFERENCE = "reference"
        DRAFTER = "drafter"
        UPLOAD = "upload"

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="systems")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.TextField()
    drafter = models.CharField(max_length=70, blank=True)
    model = models.TextField(blank=True)
    shots = models.PositiveSmallIntegerField(default=0)
    examples = models.CharField(max_length=10, blank=True)
    similar = models.PositiveSmallIntegerField(default=0)  # examples like the sentence, after those that `shots` counts
    additions = models.JSONField(default=list)
    guideline = models.BooleanField(default=True)  # whether its prompt has the guideline
    context_mode = models.CharField(max_length=15, blank=True)
    # Of the test sentences: how many also occur in what it was trained on, and how many share a document with that.
    seen_texts = models.PositiveIntegerField(default=0)
    seen_documents = models.PositiveIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(null=True)
    cost = models.PositiveBigIntegerField(null=True)

    class Meta:
        ordering = ["pk"]

    @property
    def judges_every_label(self) -> bool:
        """The copy does not, nor does a drafter that takes no prompt, and so has no context mode."""
        return bool(self.context_mode) or self.kind in (self.Kind.REFERENCE, self.Kind.UPLOAD)


class Prediction(models.Model):
    """A system's output for one test sentence. With no text, it failed."""

    system = models.ForeignKey(System, models.CASCADE, related_name="predictions", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="predictions")
    written_text = models.TextField(blank=True)
    labels = models.JSONField(null=True)
    failure = models.TextField(blank=True)
    rouge_l = models.FloatField()
    translation = models.TextField(null=True)  # noqa: DJ001 - empty where it failed, null while it is still to do

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "item"], name="prediction_once")]


class Vote(models.Model):
    """A rater's choices for one sentence: the ids of the systems whose output was best in each respect."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="votes", db_index=False)
    rater = models.ForeignKey(User, models.PROTECT, related_name="+")
    complete = models.JSONField()
    fluent = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "rater"], name="vote_once")]
