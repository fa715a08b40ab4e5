from annotation.models.judgements import Alert, Annotation, Comment, Exclusion, Flag, Kind, Mark, Outcome, Repair
from annotation.models.uploads import Upload, UploadedFile
from annotation.models.work import DraftingNotice, Run, SentenceState, Skip, Slot, Status

__all__ = [
    "Alert",
    "Annotation",
    "Comment",
    "DraftingNotice",
    "Exclusion",
    "Flag",
    "Kind",
    "Mark",
    "Outcome",
    "Repair",
    "Run",
    "SentenceState",
    "Skip",
    "Slot",
    "Status",
    "Upload",
    "UploadedFile",
]
