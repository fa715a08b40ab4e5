"""Attaches a recording to the document of the transcript that it came with, once that is imported."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Protocol

from django.conf import settings
from django.core.management import BaseCommand
from django.utils.module_loading import import_string

from annotation.importing import pipeline
from annotation.importing.pairing import Match
from annotation.importing.pipeline import Report
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project, User


@dataclass(frozen=True, slots=True)
class RecordingFile:
    name: str
    chunks: Callable[[], Iterable[bytes]]


@dataclass(frozen=True, slots=True)
class TimingOptions:
    user: User | None = None
    wanted: bool = True
    recogniser: str | None = None  # by default the first
    command: BaseCommand | None = None  # if given, it waits for the job and shows its progress
    leave_gaps: bool = False  # whether that command does without the speech that the recogniser fails on


@dataclass
class Attached:
    notes: list[str] = field(default_factory=list)  # what became of the sentences' times
    job: int | None = None  # the id of the job that times them
    failure: str = ""  # why that job did not finish, if a command waited for it


class Attacher(Protocol):
    """What the RECORDING_ATTACHER setting names. It raises Refusal if the recording cannot be attached."""

    def __call__(self, document: Document, file: RecordingFile, timing: TimingOptions, replace: bool) -> Attached: ...


def transcript_reports(reports: Iterable[Report]) -> list[Report]:
    """Those that the indexes of a Match count."""
    return [report for report in reports if report.status != pipeline.PASSED_OVER]


def attach(
    project: Project, file: RecordingFile, match: Match, reports: Sequence[Report], timing: TimingOptions
) -> Iterator[Report]:
    """Reports on a recording that is skipped or has transcripts. `reports` are those of the files it came with."""
    if match.why_skipped:
        yield Report(file.name, pipeline.PASSED_OVER, match.why_skipped)
    transcripts = transcript_reports(reports)
    for index in match.transcripts:
        try:
            yield _attach_to(_document_of(project, transcripts[index]), file, match, timing)
        except (Refusal, OSError) as error:
            reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
            yield Report(file.name, pipeline.FAILED, _("Not attached. {reason}", reason=reason))


def preview_note(name: str, match: Match, transcript: Report) -> str:
    if obstacle := obstacle_to_attaching(transcript):
        return _("{recording} will not be attached. {reason}", recording=name, reason=obstacle)
    if match.is_guess:
        return _(
            "{recording} has another name, but is taken for its recording, and is attached when you confirm. If it is "
            "another interview, cancel and upload each by itself.",
            recording=name,
        )
    return _("{recording} is its recording, and is attached when you confirm.", recording=name)


def obstacle_to_attaching(transcript: Report) -> str:
    if transcript.status == pipeline.FAILED:
        return _("Its transcript cannot be imported.")
    if not transcript.fingerprint:
        return _("Its transcript is not a single new document. Attach it on its document's page.")
    return ""


def _document_of(project: Project, transcript: Report) -> Document:
    """It may have been there already."""
    if obstacle := obstacle_to_attaching(transcript):
        raise Refusal(obstacle)
    document = Document.objects.of(project).filter(sources__fingerprint=transcript.fingerprint).first()
    if document is None:
        raise Refusal(_("Its transcript is not a single new document. Attach it on its document's page."))
    return document


def _attach_to(document: Document, file: RecordingFile, match: Match, timing: TimingOptions) -> Report:
    attacher: Attacher = import_string(settings.RECORDING_ATTACHER)
    attached = attacher(document, RecordingFile(PurePosixPath(file.name).name, file.chunks), timing, replace=False)
    if attached.failure:
        return Report(file.name, pipeline.FAILED, attached.failure, document=document.pk, job=attached.job)
    if match.is_guess:
        note = _(
            "The names differ, so this is a guess. If it is another interview, remove it on the document's page and "
            "import it by itself."
        )
        attached.notes.insert(0, note)
    message = _("Attached to {document}.", document=document.name)
    return Report(file.name, pipeline.ATTACHED, message, notes=attached.notes, document=document.pk, job=attached.job)
