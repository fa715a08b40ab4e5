import re
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from annotation.importing import pipeline
from annotation.importing.pipeline import Report
from corpus import formats
from corpus.base import extras
from corpus.base.errors import Refusal
from corpus.formats import containers
from corpus.formats.containers import File
from corpus.formats.transcript import Choices, Transcript
from corpus.models import Document
from corpus.projects import media
from corpus.projects.projects import find_project
from corpus.text.decoding import read_bytes
from llm_jobs.management import reading
from llm_jobs.management.job_commands import WaitingCommand
from llm_jobs.models import Job, Video
from llm_jobs.video import recordings, video_job

ADDRESS = re.compile(r"https?://", re.IGNORECASE)


class Command(WaitingCommand):
    help = "Import transcripts, subtitled videos or their addresses, folders or zips. Each whole or not at all."
    unit = "seconds"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", metavar="file")
        parser.add_argument(
            "--as", dest="role", choices=["drafts", "final"], default="drafts", help="what the files' rewrites become"
        )
        parser.add_argument("--cookies", type=Path, metavar="FILE", help="for an address that needs a login")
        reading.add_flags(parser)

    def handle(self, project: str, files: list[str], role: str, **options: Any) -> None:
        self.project, self.options, choices = find_project(project), options, reading.choices_of(options)
        self.choose: pipeline.Chooser = lambda _name: choices
        failed = []
        for report in self._reports(list(map(str, files)), role == "final"):
            if report.status == pipeline.NEW:
                self.stdout.write(f"{report.name}: sentences {report.sentences}, documents {report.documents}")
            elif report.status == pipeline.FAILED:
                failed.append(report)
            else:
                self.say(f"{report.name}: {report.message}")
            for note in report.notes:
                self.say(f"{report.name}: {note}")
        if failed:
            raise CommandError("\n".join(map(_failure, failed)))

    def news(self, job: Job) -> str:
        return "seconds"

    def _reports(self, given: list[str], as_final: bool) -> Iterator[Report]:
        films = {Path(one): reading.videos_in(Path(one)) for one in given if not ADDRESS.match(one)}
        texts = containers.of_paths(path for path, own in films.items() if not own)
        yield from pipeline.import_files(self.project, texts, as_final, choose=self.choose)
        for path in (path for own in films.values() for path in own):
            yield _reported(name := containers.storable(path.name), partial(self._video, name, [path], {}))
        for address in filter(ADDRESS.match, given):
            yield _reported(containers.storable(address), partial(self._address, address))

    def _video(self, name: str, paths: list[Path], about: Mapping[str, str]) -> Report:
        """The first file has the picture, and the last the sound. Run again, it goes on where it stopped."""
        area, in_command = self.options["band"], not settings.CELERY_BROKER_URL
        video = video_job.add(self.project, None, name, media.chunks_of(paths[0]), about, in_command)
        if video.document:
            return Report(name, pipeline.DUPLICATE, f"Already there, as {video.document.name}. Nothing was added.")
        if paths[1:] and not video.sound:
            Video.objects.filter(pk=video.pk).update(sound=media.store(paths[-1].name, media.chunks_of(paths[-1]))[0])
        if (area and asdict(area) != video.area) or video.job.state == Job.State.CANCELLED:
            if video.lines.exclude(checked_by=None).exists():
                raise Refusal("It has proofread lines, which reading it again would lose. Go on under Videos.")
            video_job.read_again(video, area, in_command)
            video.job.refresh_from_db()
        if video.job.state != Job.State.DONE:
            self.take_up(video.job)
        return video_job.publish(video, None, self.choose)

    def _address(self, address: str) -> Report:
        fetch = extras.module_of("video", "llm_jobs.video.fetching").fetch
        with TemporaryDirectory() as folder:
            got = fetch(address, Path(folder), self.options["cookies"], wants_picture=bool(self.options["band"]))
            about = {"source": got.address, "uploader": got.uploader}
            if not got.subtitles:
                return self._video(got.title + got.recordings[0].suffix, got.recordings, about)

            def published(choices: Choices) -> Transcript:
                read = formats.read(got.subtitles.name, read_bytes(got.subtitles), choices)
                return replace(read, about=replace(read.about, duration_s=got.duration_s, **about))

            file = File(got.title + got.subtitles.suffix, bytes, transcript=published)
            (report,) = pipeline.import_files(self.project, [file], choose=self.choose)
            for document in Document.objects.filter(batch=report.batch or 0):
                sound = got.recordings[-1]
                try:
                    recordings.attach(document, got.title + sound.suffix, media.chunks_of(sound))
                except Refusal as refusal:
                    report.notes.append(f"It has no recording: {refusal}")
            return report


def _reported(name: str, work: Callable[[], Report]) -> Report:
    try:
        return work()
    except Refusal as refusal:
        return Report(name, pipeline.FAILED, str(refusal))
    except OSError as error:
        return Report(name, pipeline.FAILED, f"{error.strerror}.")


def _failure(report: Report) -> str:
    unchosen = report.offer and report.offer.header and not report.offer.columns
    return f"{report.name}: {report.message}{reading.COLUMN_HINT if unchosen else ''}"
