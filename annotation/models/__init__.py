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
    Settlement,
)
from annotation.models.bulk import BulkAction, BulkChange
from annotation.models.learning import Bookmark, EntryTest, EntryTestAnswer
from annotation.models.teams import Example, Gold, Notice, Reopening, ReviewSettings
from annotation.models.uploads import Upload, UploadedFile
from annotation.models.work import (
    SETTLED_BY_RULE,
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
    "SETTLED_BY_RULE",
    "Alert",
    "Annotation",
    "AnnotationLabel",
    "Bookmark",
    "BulkAction",
    "BulkChange",
    "Comment",
    "DrafterName",
    "DraftingNotice",
    "EntryTest",
    "EntryTestAnswer",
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
    "Settlement",
    "Sighting",
    "Skip",
    "Slot",
    "Status",
    "Upload",
    "UploadedFile",
]
