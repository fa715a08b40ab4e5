from annotation.models.judgements import Alert, Annotation, Comment, Exclusion, Flag, Kind, Mark, Outcome, Repair
from annotation.models.teams import Example, Gold, Notice, Process, Reopening
from annotation.models.uploads import Upload, UploadedFile
from annotation.models.work import DrafterName, DraftingNotice, Fill, Run, SentenceState, Sighting, Skip, Slot, Status

__all__ = [
    "Alert",
    "Annotation",
    "Comment",
    "DrafterName",
    "DraftingNotice",
    "Example",
    "Exclusion",
    "Fill",
    "Flag",
    "Gold",
    "Kind",
    "Mark",
    "Notice",
    "Outcome",
    "Process",
    "Reopening",
    "Repair",
    "Run",
    "SentenceState",
    "Sighting",
    "Skip",
    "Slot",
    "Status",
    "Upload",
    "UploadedFile",
]
