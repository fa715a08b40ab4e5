"""What all management commands share."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from corpus.refusal import Refusal


class Command(BaseCommand):
    """Results go to standard output and messages to standard error. A refusal is one line."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def write_rows(self, rows: Iterable[Mapping[str, Any]]) -> None:
        for row in rows:
            self.stdout.write(json_line(row))


def json_line(row: Mapping[str, Any]) -> str:
    """The row on one line, even for readers that also break lines at Unicode's separators."""
    line = json.dumps(row, ensure_ascii=False)
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def file_name(path: Path) -> str:
    """The name as storable text, even if its bytes are in another encoding than the system's."""
    return path.name.encode(errors="replace").decode()
