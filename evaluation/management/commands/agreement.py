"""`chengwen agreement`: the agreement report, as lines of text or as JSON."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from corpus.management import base
from corpus.projects.projects import find_project
from evaluation.agreement import ratings, reviewer_stats

# Fields with these endings belong to a figure, and are printed on its line.
DETAIL_SUFFIXES = ("_n", "_interval", "_reason")


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project_name", metavar="project")
        parser.add_argument("--json", action="store_true", dest="as_json")

    def handle(self, project_name: str, as_json: bool, **options: Any) -> None:
        project = find_project(project_name, even_archived=True)
        report = reviewer_stats.full_report(project, ratings.items_of(project))
        if as_json:
            self.stdout.write(json.dumps(report, ensure_ascii=False, indent=2))
        else:
            self.stdout.write("\n".join(_lines(report)))


def _lines(fields: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """One line for each value, under its path in the report, such as labels.per_label.1.alpha."""
    for name, value in fields.items():
        path = prefix + name
        if isinstance(value, dict):
            yield from _lines(value, f"{path}.")
        elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
            for index, row in enumerate(value):
                yield from _lines(row, f"{path}.{index}.")
        elif f"{name}_n" in fields:
            yield f"{path:48} {_figure_text(fields, name)}"
        elif value not in (None, "") and not name.endswith(DETAIL_SUFFIXES):
            text = ", ".join(value) if isinstance(value, list) else value
            yield f"{path:48} {text}"


def _figure_text(fields: dict[str, Any], name: str) -> str:
    value = fields[name]
    reason = fields.get(f"{name}_reason", "no data")
    text = f"undefined ({reason})" if value is None else f"{value:.3f}"
    if interval := fields.get(f"{name}_interval"):
        low, high = interval
        text += f"  [{low:.3f}, {high:.3f}]"
    return f"{text}  n={fields[f'{name}_n']}"
