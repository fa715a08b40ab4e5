"""`chengwen dump`: prints a project's sentences."""

from argparse import ArgumentParser
from typing import Any

from annotation.sentences import dump
from corpus.management import base
from corpus.projects.projects import find_project


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")

    def handle(self, project: str, **options: Any) -> None:
        self.write_rows(dump.rows(find_project(project, even_archived=True)))
