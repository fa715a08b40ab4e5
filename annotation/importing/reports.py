"""The report on each file of an import."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from corpus.formats.transcript import DetectedLayout

# The statuses of a file's report.
NEW = "new"
DUPLICATE = "duplicate"
FAILED = "failed"
PASSED_OVER = "passed_over"
STARTED = "started"  # audio or video, whose text a job is making
ATTACHED = "attached"  # a recording that came with its transcript


@dataclass
class Report:
    """What becomes of one file. Its fields, or their aliases, are the keys in `Upload.report`."""

    name: str
    status: str = NEW
    message: str = ""
    format: str = ""
    notes: list[str] = field(default_factory=list)
    sentences: int = 0
    documents: int = 0
    rewrites: int = 0
    batch: int | None = None
    layout: Annotated[DetectedLayout | None, Field(alias="offer")] = None
    fingerprint: str = ""  # of its content, if that is one document
    # Of audio or video: the ids of its document, and of the job that makes or times that.
    document: int | None = None
    job: int | None = None
