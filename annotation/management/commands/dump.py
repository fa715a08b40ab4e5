from argparse import ArgumentParser
from typing import Any

from annotation import dump
from corpus import commands
from corpus.projects import find_project


class Command(commands.Command):
    help = "Print every sentence with its draft and final, as JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")

    def handle(self, project: str, **options: Any) -> None:
        self.write_rows(dump.rows(find_project(project)))
