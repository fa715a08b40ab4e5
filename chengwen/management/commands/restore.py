"""`chengwen restore`: read a backup into an empty installation."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chengwen.storage import backups
from corpus.management import base
from llm_jobs.drafters import registry as drafters
from llm_jobs.recognisers import registry as recognisers


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **_options: Any) -> None:
        row_counts = backups.restore(file)
        self.stdout.write(f"Restored: {backups.summary(row_counts)}")
        configs = [*drafters.all_configs(), *recognisers.all_configs()]
        if names := [config.name for config in configs if config.key_is_missing]:
            self.say(f"A backup holds no keys. On the Models page, an admin must enter those of: {', '.join(names)}")
