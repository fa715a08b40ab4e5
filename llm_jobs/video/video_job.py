"""A video's way to a document: it is stored, a job reads its subtitles, and then it is imported."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F

from annotation.importing import pipeline
from corpus.base import extras
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.formats.containers import File
from corpus.formats.transcript import Transcript
from corpus.models import Document, Project, User
from corpus.projects import media
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import MAX_NAME
from llm_jobs.engine import jobs
from llm_jobs.models import Job, Video, VideoLine
from llm_jobs.video import recordings
from llm_jobs.video.area import Area, Band, SubtitleLine, no_subtitles, transcript_of

STORE_EVERY_SECONDS = 1.0

# One video takes all the cores.
_turn = threading.Lock()


def reading_of(path: Path) -> Any:
    return extras.module_of("video", "llm_jobs.video.reading").SubtitleReader(path)


def add(
    project: Project,
    user: User | None,
    name: str,
    chunks: Iterable[bytes],
    about: Mapping[str, str] | None = None,
    in_command: bool = False,
) -> Video:
    """Stores it, with a job for some process to take. The same file again gives the video that is there."""
    extras.require("video")
    recordings.sweep()
    stored, digest = media.store(name, chunks)
    try:
        seconds = reading_of(media.path_of(stored)).video.duration_ms / 1000
        with transaction.atomic():
            job = jobs.create(project, Job.Kind.VIDEO, user, total=round(seconds), in_command=in_command)
            own = {**(about or {}), "duration_s": seconds}
            return project.videos.create(job=job, name=name[-MAX_NAME:], sha256=digest, file=stored, about=own)
    except BaseException as error:
        media.remove(stored)
        if isinstance(error, IntegrityError):
            return project.videos.get(sha256=digest)
        raise


def read_again(video: Video, area: Area | None, in_command: bool = False) -> None:
    with transaction.atomic():
        jobs.restart(video.job, in_command)
        waiting = Video.objects.filter(pk=video.pk, document=None)
        if not waiting.update(area=area and asdict(area), band=None, read_until_ms=0):
            raise Conflict(_("This video has been imported meanwhile."))
        video.lines.all().delete()


def discard(video: Video) -> None:
    with transaction.atomic():
        jobs.cancel(video.job)
        if not (waiting := Video.objects.filter(pk=video.pk, document=None).first()):
            raise Conflict(_("This video has been imported meanwhile."))
        waiting.delete()
    media.remove(waiting.file, waiting.sound)


def remaining(job: Job) -> int:
    about = Video.objects.filter(pk=job.pk).values_list("about", flat=True).first()
    return max(round(about["duration_s"]) - job.tried, 0) if about else 0


def run(job: Job, _config: None, carry_on: Callable[[], bool]) -> None:
    while not _turn.acquire(timeout=1):
        if not carry_on():
            return
    try:
        if video := Video.objects.filter(pk=job.pk, document=None).first():
            with jobs.kept_alive(carry_on):
                _read(job, video, carry_on)
    finally:
        _turn.release()


def _read(job: Job, video: Video, carry_on: Callable[[], bool]) -> None:
    reading = reading_of(media.path_of(video.file))
    end, area = reading.video.duration_ms, Area(**video.area) if video.area else None
    # The frame comes first, so that a band can be set by hand where none is found.
    if not video.frame:
        _store(job, frame=reading.picture(end // 2))
    if not video.read_until_ms and not area and (track := reading.video.track()):
        _store(job, track, read_until_ms=end)
    elif video.read_until_ms < end:
        band = band_of(video) or reading.band(area)
        _store(job, band=asdict(band), frame=reading.picture(band.shown_at_ms))
        lines: list[SubtitleLine] = []
        stored_at = time.monotonic()
        for found in reading.lines(band, video.read_until_ms):
            if isinstance(found, SubtitleLine):
                lines.append(found)
            elif time.monotonic() - stored_at >= STORE_EVERY_SECONDS:
                if not (_store(job, lines, read_until_ms=found) and carry_on()):
                    return
                lines, stored_at = [], time.monotonic()
        if not _store(job, lines, read_until_ms=end):
            return
    if not video.lines.exists():
        raise no_subtitles()
    _store(job, sound=recordings.playable(video.sound or video.file))


def _store(job: Job, lines: Sequence[SubtitleLine] = (), **fields: Any) -> bool:
    """Lines and progress together, and only while this process holds the job."""
    seconds = round(fields["read_until_ms"] / 1000) if "read_until_ms" in fields else F("succeeded")
    with transaction.atomic():
        held = Job.objects.filter(pk=job.pk, worker=job.worker).update(succeeded=seconds)
        if not (held and Video.objects.filter(pk=job.pk).update(**fields)):
            return False
        VideoLine.objects.bulk_create(VideoLine(video_id=job.pk, **asdict(line)) for line in lines)
    return True


def band_of(video: Video) -> Band | None:
    return Band(**video.band | {"area": Area(**video.band["area"])}) if video.band else None


def transcript(video: Video) -> Transcript:
    rows = video.lines.order_by("start_ms", "pk").values_list("start_ms", "end_ms", "text")
    return transcript_of((SubtitleLine(*row) for row in rows), DocumentMetadata(**video.about))


def publish(video: Video, user: User | None, choose: pipeline.Chooser = pipeline.by_default) -> pipeline.Report:
    """Makes the document. It is one transaction, so that no correction of a line falls between."""
    with transaction.atomic():
        rows = Video.objects.filter(pk=video.pk, document=None, job__state=Job.State.DONE)
        if not rows.update(name=F("name")):
            raise Conflict(_("This video is not read to its end, or has been imported meanwhile."))
        video.refresh_from_db()
        file = File(video.name, bytes, transcript=lambda _choices: transcript(video))
        (report,) = pipeline.import_files(video.project, [file], user=user, choose=choose)
        if report.status != pipeline.NEW:
            return report
        document = Document.objects.get(batch=report.batch)
        Document.objects.filter(pk=document.pk).update(media=video.sound, media_name=video.name * bool(video.sound))
        rows.update(document=document, frame=b"", file="", sound="", about={"duration_s": video.about["duration_s"]})
    media.remove(video.file, keep=video.sound)
    if not video.sound:
        report.notes.append(_("It has no sound, so there is nothing to play."))
    return report
