"""`chengwen attach`: gives documents their recordings, and their sentences times."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from annotation.importing.paired_recordings import RecordingFile, TimingOptions
from corpus.base.errors import Refusal
from corpus.formats.containers import storable_name
from corpus.management import base
from corpus.models import Document, Project
from corpus.projects import media
from corpus.projects.projects import find_project
from llm_jobs.recordings.timing import attach_and_time


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument("--document", metavar="NAME", help="the document, if its name differs from the file's")
        parser.add_argument("--no-timing", action="store_true", help="leave the sentences without times as they are")
        parser.add_argument("--recogniser", metavar="NAME", help="the speech recogniser; default: the first")
        parser.add_argument(
            "--leave-gaps", action="store_true", help="time without the speech that the recogniser fails on"
        )

    def handle(self, project: str, files: list[Path], document: str | None, **options: Any) -> None:
        target_project = find_project(project)
        if document and len(files) > 1:
            raise Refusal("A document has one recording, so --document goes with one file.")
        timing = TimingOptions(
            wanted=not options["no_timing"],
            recogniser=options["recogniser"],
            command=self,
            leave_gaps=options["leave_gaps"],
        )
        failures = []
        for path in files:
            file_name = storable_name(path.name)
            document_name = storable_name(document or path.stem)
            recording = RecordingFile(file_name, partial(media.chunks_of, path))
            try:
                attached = attach_and_time(_find_document(target_project, document_name), recording, timing)
            except (Refusal, OSError) as error:
                reason = f"{error.strerror}." if isinstance(error, OSError) else error
                failures.append(f"{file_name}: {reason}")
                continue
            self.stdout.write(f"{file_name}: attached to {document_name}")
            for note in attached.notes:
                self.say(f"{file_name}: {note}")
            if attached.failure:
                failures.append(f"{file_name}: {attached.failure}")
        if failures:
            raise Refusal("\n".join(failures))


def _find_document(project: Project, name: str) -> Document:
    document = Document.objects.of(project).filter(name=name).first()
    if document is None:
        raise Refusal(f"There is no document “{name}”. Name one with --document.")
    return document
