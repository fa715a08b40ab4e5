"""What all management commands share."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from corpus.base.errors import Refusal


class Command(BaseCommand):
    """Results go to standard output and messages to standard error. A refusal is one line."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def write_rows(self, rows: Iterable[Mapping[str, Any]]) -> None:
        from corpus.formats.datasets.json_values import json_line  # noqa: PLC0415

        for row in rows:
            self.stdout.write(json_line(row))
