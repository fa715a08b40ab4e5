"""Imported documents, their source files and lines, and their sentences."""

from dataclasses import fields
from typing import Any, Self

from django.db import models
from django.db.models.lookups import Exact
from django.utils import timezone

from corpus.models.people import User
from corpus.models.projects import Project
from corpus.text.history_schema import DocumentMetadata

# The text of a source line that marks where an erased sentence was said. It has that sentence's times.
ERASED_LINE = ""


class Batch(models.Model):
    """The hidden parent of an import: nothing below it is seen until one UPDATE publishes it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="batches")
    published = models.BooleanField(default=False)
    imported_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)


class DocumentQuerySet(models.QuerySet["Document"]):
    def of(self, project: Project) -> Self:
        """The project's documents, without those of an unfinished import."""
        return self.filter(project=project, batch__published=True)


class Document(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="documents")
    name = models.TextField()
    # The name is a file_id that was imported as a JSON number, and is exported as one.
    numbered = models.BooleanField(default=False)
    # Its sentences are unrelated: they have no context, and each is assigned to a split by itself.
    standalone = models.BooleanField(default=False)
    # Shared by the parts, versions and copies of one transcript. They have one consent, and are erased together.
    transcript = models.CharField(max_length=64, blank=True)
    # Shared by the documents that must be in one split: those of one transcript, and those with one file_id.
    family = models.CharField(max_length=64)
    consent_inherited = models.BooleanField(default=False)  # from another document of the same transcript
    erasing = models.BooleanField(default=False)  # an erasure has begun, so some of its rows may be gone
    size = models.PositiveIntegerField()  # in sentences
    # Its lines came without punctuation, and no model has made sentences of them yet.
    wants_segmenting = models.BooleanField(default=False)
    segment_job = models.PositiveBigIntegerField(default=0)  # the id of the last job that tried to segment it

    media = models.TextField(blank=True)  # its recording, in the media folder
    media_name = models.TextField(blank=True)  # the recording's original file name
    # The SHA-256 of the last recording as it was uploaded. It knows that file again, though a converted copy is kept.
    media_digest = models.CharField(max_length=64, blank=True)
    # The speech recognition model by whose text a typed transcript was timed. A sentence without times was not placed.
    timed_by = models.TextField(blank=True)

    # Read it through the gate, which withholds it once a sentence is found sensitive after `summary_read_at`.
    summary = models.TextField(blank=True)
    summary_model = models.TextField(blank=True)  # empty if a person wrote or corrected it
    summary_read_at = models.DateTimeField(null=True)  # when its writer read the document

    # The fields of corpus.text.history_schema.DocumentMetadata.
    source = models.TextField(blank=True)
    uploader = models.TextField(blank=True)
    duration_s = models.FloatField(null=True)
    topics = models.JSONField(default=list)
    age = models.PositiveSmallIntegerField(null=True)
    gender = models.CharField(max_length=6, blank=True)
    region = models.TextField(blank=True)
    consent = models.CharField(max_length=9, blank=True)
    licence = models.TextField(blank=True)
    note = models.TextField(blank=True)
    context_speakers = models.JSONField(default=list)
    recogniser = models.TextField(blank=True)
    proofread = models.BooleanField(default=False)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["transcript"], name="document_by_transcript"),
            models.Index(fields=["family"], name="document_by_family"),
        ]

    @property
    def about(self) -> DocumentMetadata:
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(DocumentMetadata)}
        values.update(topics=tuple(self.topics), context_speakers=tuple(self.context_speakers))
        return DocumentMetadata(**values)


class Source(models.Model):
    """A file that a document was imported from. The fingerprint is of the content, whatever the encoding."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="sources")
    file_name = models.TextField()
    format = models.CharField(max_length=20)
    fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint"], name="source_once")]


class Evidence(models.Model):
    """Personal data that a document clearly holds, such as a name in an introduction. It is replaced everywhere."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="evidence", db_index=False)
    kind = models.CharField(max_length=10)
    value = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "value"], name="evidence_once")]


class SourceLine(models.Model):
    """A line of the file before segmentation, without what the import took out as not being speech."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="lines")
    position = models.PositiveIntegerField()
    text = models.TextField()
    speaker = models.TextField(blank=True)
    track = models.TextField(blank=True)
    start_ms = models.PositiveBigIntegerField(null=True)
    end_ms = models.PositiveBigIntegerField(null=True)

    unfiltered = models.Manager()

    class Meta:
        ordering = ["position"]


def opening_of(text: str | models.Expression) -> models.Func:
    """The first characters of a field or expression. An index on these finds equal texts, however long they are."""
    # SQLite would not match the index if the numbers were parameters.
    return models.Func(text, template="SUBSTR(%(expressions)s, 1, 16)", output_field=models.TextField())


def says_exactly(text: str) -> models.Q:
    """A condition on sentences that uses that index. Given an equality, SQLite would put the text in the column's
    place in the indexed expression too, and then read the whole table."""
    same_opening = Exact(opening_of("spoken_text"), opening_of(models.Value(text) if isinstance(text, str) else text))
    return models.Q(same_opening, spoken_text__gte=text, spoken_text__lte=text)


class Sentence(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, related_name="sentences", db_index=False)
    position = models.PositiveIntegerField()
    spoken_text = models.TextField()
    speaker = models.TextField(blank=True)
    # These take the values in corpus.text.speakers. In one document, a speaker's sentences all have the same role.
    role = models.CharField(max_length=11, blank=True)
    guess = models.CharField(max_length=8, blank=True)
    # What a model suggests and nobody has yet accepted or dismissed: a list of {"old": ..., "new": ...}.
    # `old` occurs once in the text, and an empty `new` means that it is not speech.
    suggested_fixes = models.JSONField(null=True)
    start_ms = models.PositiveBigIntegerField(null=True)
    end_ms = models.PositiveBigIntegerField(null=True)
    # Other values of the imported row: {"id": ..., "context": ..., "extra": {other columns}}, each optional.
    imported_fields = models.JSONField(default=dict)
    split = models.CharField(max_length=5, blank=True)
    split_given = models.BooleanField(default=False)  # it came with the imported data, and is never changed
    # Replaced by other sentences. It keeps its annotations, and has no state.
    retired = models.BooleanField(default=False)
    anchor = models.IntegerField(null=True)  # a hash that finds its copies: see corpus.text.similarity.anchor_of

    unfiltered = models.Manager()

    class Meta:
        indexes = [
            models.Index(fields=["document", "position"], name="sentence_place"),
            models.Index(fields=["anchor", "document"], name="sentence_by_anchor"),
            models.Index(opening_of("spoken_text"), name="sentence_by_opening"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["document", "position"], condition=models.Q(retired=False), name="sentence_position_unique"
            ),
            models.CheckConstraint(condition=~models.Q(spoken_text=""), name="sentence_has_text"),
        ]
