import json
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from corpus.management import base
from corpus.projects.projects import find_project
from evaluation.agreement import ratings, reviewer_stats

DETAILS = ("_n", "_interval", "_reason")


class Command(base.Command):
    help = "Print how far independent reviews agree, and how reviewers and drafters have done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true", dest="as_json")

    def handle(self, project: str, as_json: bool, **options: Any) -> None:
        report = reviewer_stats.with_agreement(found := find_project(project), ratings.items_of(found))
        self.stdout.write(
            json.dumps(report, ensure_ascii=False, indent=2) if as_json else "\n".join(_lines(report, ""))
        )


def _lines(fields: dict[str, Any], prefix: str) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _lines(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            for index, entry in enumerate(value):
                yield from _lines(entry, f"{prefix}{name}.{index}.")
        elif f"{name}_n" in fields:
            shown = f"undefined ({fields.get(name + '_reason', 'no data')})" if value is None else f"{value:.3f}"
            interval = fields.get(f"{name}_interval")
            bounds = f"  [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else ""
            yield f"{prefix + name:48} {shown}{bounds}  n={fields[name + '_n']}"
        elif value not in (None, "", []) and not name.endswith(DETAILS):
            yield f"{prefix + name:48} {', '.join(value) if isinstance(value, list) else value}"
