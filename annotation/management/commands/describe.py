"""`chengwen describe`: loads the documents' details from a table."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.documents import metadata
from corpus.management import base
from corpus.projects.projects import find_project
from corpus.text.decoding import read_bytes


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file", type=Path, help=f"columns: document, {', '.join(metadata.FIELDS)}")

    def handle(self, project: str, file: Path, **options: Any) -> None:
        count, notes = metadata.load(find_project(project, even_archived=True), file.name, read_bytes(file))
        self.stdout.write(f"Documents described: {count}")
        for note in notes:
            self.say(note)
