"""The tables of the annotation app."""

from annotation.models.annotations import (
    Alert,
    Annotation,
    AnnotationLabel,
    Comment,
    Exclusion,
    Flag,
    Kind,
    Outcome,
    Repair,
)
from annotation.models.teams import Example, Gold, Notice, Reopening, ReviewSettings
from annotation.models.uploads import Upload, UploadedFile
from annotation.models.work import (
    DrafterName,
    DraftingNotice,
    ReviewPass,
    Run,
    SentenceState,
    Sighting,
    Skip,
    Slot,
    Status,
)

__all__ = [
    "Alert",
    "Annotation",
    "AnnotationLabel",
    "Comment",
    "DrafterName",
    "DraftingNotice",
    "Example",
    "Exclusion",
    "Flag",
    "Gold",
    "Kind",
    "Notice",
    "Outcome",
    "Reopening",
    "Repair",
    "ReviewPass",
    "ReviewSettings",
    "Run",
    "SentenceState",
    "Sighting",
    "Skip",
    "Slot",
    "Status",
    "Upload",
    "UploadedFile",
]
