"""`chengwen backup`: write the whole installation to one file."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chengwen.storage import backups
from corpus.management import base


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **_options: Any) -> None:
        row_counts = backups.write(file)
        self.stdout.write(f"Backed up: {backups.summary(row_counts)}")
