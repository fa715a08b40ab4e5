"""The pictures that a video's lines were read from, for the transcript editor."""

from django.db.models import QuerySet
from django.urls import reverse

from annotation.importing.media_importers import LinePicture
from corpus.models import Project
from llm_jobs.models import VideoLine


def of_lines(project: Project, lines: QuerySet[VideoLine]) -> list[LinePicture]:
    """Lines from a subtitle track have none."""
    read = lines.filter(video__band__isnull=False).exclude(text="").defer("picture").order_by("start_ms", "pk")
    return [
        LinePicture(
            start=line.start_ms,
            end=line.end_ms,
            confidence=line.confidence,
            address=reverse("line-picture", args=[project.name, line.pk]),
            checked=line.checked_by_id is not None,
            check_address=reverse("check-line", args=[project.name, line.pk]),
        )
        for line in read
    ]
