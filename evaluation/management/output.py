"""The --format flag of the commands that print tables, and each form with its title and note."""

from argparse import ArgumentParser
from collections.abc import Iterable

from tabulate import tabulate

from corpus.formats.tables import delimited
from evaluation.display.tables import Table, as_markdown, one_line


def _text(table: Table) -> str:
    # The header goes in as a row, since tabulate would make each column two spaces wider than its header.
    rows = table.marked(one_line, lambda value: f"*{value}")
    alignments = ["left"] + ["right"] * (len(table.header) - 1)
    body = tabulate(rows, tablefmt="plain", colalign=alignments, disable_numparse=True)
    legend = "* marks the best value." if table.best else ""
    return "".join(f"{part}\n" for part in (table.title, body, legend, table.note) if part)


def _markdown(table: Table) -> str:
    note = f"\n{as_markdown(table.note)}\n" if table.note else ""
    return f"## {as_markdown(table.title)}\n\n{table.markdown}{note}"


def _csv(table: Table) -> str:
    return delimited.to_csv([[table.title]]) + table.csv


def _latex(table: Table) -> str:
    note = f"% {one_line(table.note)}\n" if table.note else ""
    return table.latex + note


TABLE_FORMS = {"text": _text, "markdown": _markdown, "csv": _csv, "latex": _latex}


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=[*TABLE_FORMS, "json"], default="text", dest="form")
    parser.add_argument("--json", action="store_const", const="json", dest="form")


def written(tables: Iterable[Table], form: str) -> str:
    return "\n".join(TABLE_FORMS[form](table) for table in tables)
