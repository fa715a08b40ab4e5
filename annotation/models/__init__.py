from annotation.models.judgements import Annotation, Comment, Exclusion, Flag, Kind, Mark, Outcome
from annotation.models.uploads import Upload, UploadedFile
from annotation.models.work import DraftingNotice, Run, SentenceState, Slot, Status

__all__ = [
    "Annotation",
    "Comment",
    "DraftingNotice",
    "Exclusion",
    "Flag",
    "Kind",
    "Mark",
    "Outcome",
    "Run",
    "SentenceState",
    "Slot",
    "Status",
    "Upload",
    "UploadedFile",
]
