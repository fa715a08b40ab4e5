"""`chengwen restore`: read a backup into an empty installation."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chengwen.storage import backups
from corpus.management import base


class Command(base.Command):
    help = "Restore a backup into a new data folder or an empty database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **_options: Any) -> None:
        row_counts = backups.restore(file)
        self.stdout.write(f"Restored: {backups.summary(row_counts)}")
