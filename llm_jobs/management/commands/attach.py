from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from corpus.base.errors import Refusal
from corpus.formats.containers import storable
from corpus.management import base
from corpus.models import Document
from corpus.projects import media
from corpus.projects.projects import find_project
from llm_jobs.video import recordings


class Command(base.Command):
    help = "Attach audio or video to documents: each file to the document of its name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument("--document", metavar="NAME", help="for one file that has another name")

    def handle(self, project: str, files: list[Path], document: str | None, **_options: Any) -> None:
        documents, failures = Document.objects.of(find_project(project)), []
        if document and files[1:]:
            raise Refusal("A document has one recording, so --document goes with one file.")
        for path in files:
            name, title = storable(path.name), storable(document or path.stem)
            try:
                if not (found := documents.filter(name=title).first()):
                    raise Refusal(f"There is no document “{title}”. Name one with --document.")
                recordings.attach(found, name, media.chunks_of(path))
                self.stdout.write(f"{name}: attached to {title}")
            except Refusal as refusal:
                failures.append(f"{name}: {refusal}")
        if failures:
            raise Refusal("\n".join(failures))
