from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from annotation import importing
from annotation.management import reading
from corpus import commands
from corpus.formats import containers
from corpus.projects import find_project


class Command(commands.Command):
    help = "Import transcripts, or folders or zips of them. Each file is stored whole or not at all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument(
            "--as", dest="role", choices=["drafts", "final"], default="drafts", help="what the files' rewrites become"
        )
        reading.add_flags(parser)

    def handle(self, project: str, files: list[Path], role: str, **options: Any) -> None:
        choices = reading.choices_of(options)
        reports = importing.import_files(
            find_project(project), containers.of_paths(files), role == "final", choose=lambda _name: choices
        )
        for report in reports:
            if report.status == importing.NEW:
                self.stdout.write(f"{report.name}: sentences {report.sentences}, documents {report.documents}")
            elif report.status != importing.FAILED:
                self.say(f"{report.name}: {report.message}")
            for note in report.notes:
                self.say(f"{report.name}: {note}")
        if failed := [report for report in reports if report.status == importing.FAILED]:
            raise CommandError("\n".join(map(_failure, failed)))


def _failure(report: importing.Report) -> str:
    unchosen = report.offer and report.offer.header and not report.offer.columns
    return f"{report.name}: {report.message}{reading.COLUMN_HINT if unchosen else ''}"
