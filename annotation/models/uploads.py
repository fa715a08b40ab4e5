"""Uploaded files, from their preview to the report of their import."""

from django.db import models
from django.utils import timezone

from corpus.models import Document, Project, User


class Upload(models.Model):
    """Files that wait for their preview to be confirmed, and then the report of their import."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    choices = models.JSONField(default=dict)  # by file name, the fields of its Choices
    edits = models.JSONField(default=dict)  # see annotation.importing.early_edits
    # Those that came with the files. By name: the "file" in the media folder, and the "recogniser" that was chosen.
    # One that belongs to no transcript has an empty "file", and the reason why it is "skipped".
    recordings = models.JSONField(default=dict)
    arriving = models.BooleanField(default=False)  # dropped files come in parts, and have no preview until the last
    report = models.JSONField(null=True)

    def renew(self) -> None:
        """Resets its age. Each import deletes the uploads that are too old, and must not delete its own."""
        Upload.objects.filter(pk=self.pk).update(created_at=timezone.now())

    def documents(self) -> list[int]:
        batches = [file["batch"] for file in self.report or [] if file["batch"]]
        return list(Document.objects.filter(batch__in=batches).values_list("pk", flat=True))


class UploadedFile(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.TextField()
    data = models.BinaryField()
