from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from annotation import importing
from corpus import commands
from corpus.formats.decoding import read_bytes
from corpus.projects import find_project


class Command(commands.Command):
    help = "Import transcripts. Each file is stored whole or not at all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument(
            "--as", dest="role", choices=["drafts", "final"], default="drafts", help="what the files' rewrites become"
        )

    def handle(self, project: str, files: list[Path], role: str, **options: Any) -> None:
        readers = [(commands.file_name(path), partial(read_bytes, path)) for path in files]
        reports = importing.import_files(find_project(project), readers, as_final=role == "final")
        for report in reports:
            if report.status == importing.NEW:
                self.stdout.write(f"{report.name}: sentences {report.sentences}, documents {report.documents}")
            elif report.status == importing.DUPLICATE:
                self.say(f"{report.name}: {report.message}")
            for note in report.notes:
                self.say(f"{report.name}: {note}")
        if failed := [f"{report.name}: {report.message}" for report in reports if report.status == importing.FAILED]:
            raise CommandError("\n".join(failed))
