"""`chengwen import`: text files first, as one batch, then their recordings, other media files, and addresses."""

import os
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from annotation.importing import media_importers, paired_recordings, pairing, pipeline
from annotation.importing.media_importers import ImportCall, MediaImporter
from annotation.importing.paired_recordings import RecordingFile, TimingOptions
from annotation.importing.pipeline import Report
from annotation.management import import_bar, reading_flags
from corpus.base.errors import Refusal
from corpus.formats import containers
from corpus.management import base
from corpus.projects import media
from corpus.projects.projects import find_project


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", metavar="file")
        parser.add_argument(
            "--as",
            dest="role",
            choices=["drafts", "final"],
            default="drafts",
            help="store the files' rewrites as drafts or as finals",
        )
        parser.add_argument(
            "--no-timing", action="store_true", help="attach a transcript's recording without timing its sentences"
        )
        for importer in media_importers.installed():
            importer.add_import_flags(parser)
        reading_flags.add_flags(parser)

    def handle(self, project: str, files: list[str], role: str, **options: Any) -> None:
        choices = reading_flags.choices_of(options)
        call = ImportCall(self, find_project(project), options, choose=lambda _name: choices)
        failed = []
        for report in _import_all([str(file) for file in files], call, as_final=role == "final"):
            if report.status == pipeline.NEW:
                self.stdout.write(f"{report.name}: sentences {report.sentences}, documents {report.documents}")
            elif report.status == pipeline.ATTACHED:
                self.stdout.write(f"{report.name}: {report.message}")
            elif report.status == pipeline.FAILED:
                failed.append(report)
            else:
                self.say(f"{report.name}: {report.message}")
            for note in report.notes:
                self.say(f"{report.name}: {note}")
        if failed:
            raise CommandError("\n".join(map(_failure_line, failed)))


def _import_all(arguments: list[str], call: ImportCall, as_final: bool) -> Iterator[Report]:
    importers = media_importers.installed()
    addresses = []
    paths = []
    for argument in arguments:
        if importer := media_importers.importer_of_address(argument, importers):
            addresses.append((argument, importer))
        else:
            paths.append(Path(argument))
    yield from _import_paths(paths, importers, call, as_final)
    for address, importer in addresses:
        yield _report_of(address, partial(importer.import_address, address, call))


def _import_paths(
    paths: Sequence[Path], importers: Sequence[MediaImporter], call: ImportCall, as_final: bool
) -> Iterator[Report]:
    media_by_path = {path: media_importers.media_files_in(path, importers) for path in paths}
    importer_of = {file.path: file.importer for files in media_by_path.values() for file in files}
    text_paths = [path for path, media_files in media_by_path.items() if not media_files]
    # Files are paired by their whole paths, since two folders may each have an a.docx and an a.mp3.
    text_files = [
        (_location(path, file.name), file)
        for path in text_paths
        for file in containers.expand_zips(containers.files_at([path]))
    ]
    # Those that lie among transcripts are only ever their recordings.
    members = (member for path in text_paths if path.is_dir() for member in media_importers.members_of(path))
    in_folders = sorted(member for member in members if media.is_recording(member.name) and member.is_file())
    recordings = list(dict.fromkeys([*importer_of, *in_folders]))
    transcripts = [location for location, file in text_files if file.wanted]
    locations = [_location(path, path.name) for path in recordings]
    matches = dict(
        zip(recordings, pairing.match(transcripts, locations, call.options.get("transcribe", False)), strict=True)
    )

    reported_later = {_location(path, path.name) for path, match in matches.items() if not match.is_own_document}
    files = [file for location, file in text_files if file.wanted or location not in reported_later]
    with import_bar.shown() as show_progress:
        reports = pipeline.import_files(call.project, files, as_final, choose=call.choose, on_progress=show_progress)
    yield from reports

    timing = TimingOptions(
        wanted=not call.options["no_timing"],
        recogniser=call.options.get("recogniser"),
        command=call.command,
        leave_gaps=call.options.get("leave_gaps", False),
    )
    for path, match in matches.items():
        recording = RecordingFile(containers.storable_name(path.name), partial(media.chunks_of, path))
        for report in paired_recordings.attach(call.project, recording, match, reports, timing):
            merely_lay_there = report.status == pipeline.FAILED and not report.document and path not in importer_of
            yield replace(report, status=pipeline.PASSED_OVER) if merely_lay_there else report
    for path, importer in importer_of.items():
        if matches[path].is_own_document:
            file_call = replace(call, subtitles_only=matches[path].subtitles_only)
            yield _report_of(path.name, partial(importer.import_file, path, file_call))


def _location(path: Path, name: str) -> str:
    """The whole path of a file that `containers.files_at` names so, given this path."""
    return containers.storable_name((Path(os.path.normpath(path.absolute())).parent / name).as_posix())


def _report_of(name: str, run_import: Callable[[], Report]) -> Report:
    """A failure becomes a report too, so that the remaining files are still imported."""
    try:
        return run_import()
    except Refusal as refusal:
        return Report(containers.storable_name(name), pipeline.FAILED, str(refusal))
    except OSError as error:
        return Report(containers.storable_name(name), pipeline.FAILED, f"{error.strerror}.")


def _failure_line(report: Report) -> str:
    return f"{report.name}: {report.message}{reading_flags.hint_for(report.layout)}"
