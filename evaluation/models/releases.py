"""Releases, reviewers' pseudonyms in them, and the records of erasures and backups."""

from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower

from corpus.models import Project, User

CARD_FILE = "README.md"
CARD_FILES = {"en": CARD_FILE, "zh-hans": "README.zh.md"}  # by language; older releases have only the first
FROZEN_FILE = ".documents.jsonl"


class Release(models.Model):
    """A copy of the finals, which later edits never change. It is published, and named, once its files are whole."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="releases")
    name = models.CharField(max_length=60, blank=True)
    published = models.BooleanField(default=False)
    erased = models.BooleanField(default=False)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    options = models.JSONField(default=dict)  # `Options` as JSON, with the split's ratio and seed
    sha256 = models.CharField(max_length=64, blank=True)
    # Each has its name, sha256 and bytes. A data file also has its format and its number of records.
    files = models.JSONField(default=list)
    documents = models.JSONField(default=list)  # the ids of the documents that its files quote
    report = models.JSONField(default=dict)  # see evaluation.releases.writing
    withheld_stamp = models.CharField(max_length=16, blank=True)  # the project's stamp when the release was begun

    class Meta:
        constraints = [
            models.UniqueConstraint("project", Lower("name"), condition=~models.Q(name=""), name="release_name_unique")
        ]

    @property
    def folder(self) -> Path:
        return Path(settings.RELEASES_DIR, str(self.pk))


class Pseudonym(models.Model):
    """A person's name in one project's releases."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="pseudonyms", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=13)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="pseudonym_once")]


class Erasure(models.Model):
    """The record that a document was erased. It keeps nothing of the document, not even its name."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="erasures")
    erased_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    imported_at = models.DateTimeField()
    documents = models.JSONField()  # their ids
    sentences = models.PositiveIntegerField()
    releases = models.JSONField(default=list)  # the names of those whose files were deleted
    lines = models.PositiveIntegerField(default=0)  # of guidelines, prompts and comments that quoted it
    deleted_at = models.DateTimeField(null=True)  # when the documents' rows were deleted
    done = models.BooleanField(default=False)  # the deleted rows are gone from the database's files too


class Backup(models.Model):
    """The record that a backup was made, so that an erasure can name the backups that still hold a document."""

    path = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def unfinished_path(self) -> Path:
        return Path(f"{self.path}.part")
