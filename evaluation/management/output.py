"""The choice of form that the commands with tables share."""

from argparse import ArgumentParser
from collections.abc import Iterable

from evaluation.display.tables import FORMS, Table


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=[*FORMS, "json"], default="text", dest="form")
    parser.add_argument("--json", action="store_const", const="json", dest="form")


def written(tables: Iterable[Table], form: str) -> str:
    return "\n".join(table.written_as(form) for table in tables)
