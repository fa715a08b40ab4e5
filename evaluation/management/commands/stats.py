"""`chengwen stats`: the corpus statistics."""

import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from corpus.management import base
from corpus.projects.projects import find_project
from corpus.text.records import SPLITS
from evaluation.management import output
from evaluation.study import overall_statistics, populations


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project_name", metavar="project")
        parser.add_argument("--release", default="", metavar="NAME", help="count this release, and not today's finals")
        parser.add_argument("--split", choices=SPLITS, help="count only this split of the release")
        parser.add_argument("--subject-only", action="store_true", help="leave out interviewers and narrators")
        output.add_flags(parser)

    def handle(
        self, project_name: str, form: str, release: str, split: str | None, subject_only: bool, **options: Any
    ) -> None:
        project = find_project(project_name, even_archived=True)
        population = populations.choose(project, release, split or "", subject_only)
        statistics = overall_statistics.of(population, with_empty_tables=True)
        if form == "json":
            self.stdout.write(json.dumps({table.key: asdict(table) for table in statistics.tables}, ensure_ascii=False))
        else:
            self.stdout.write(output.written((table.captioned for table in statistics.tables), form))
        if population.lacks_details:
            self.say(populations.why_details_are_unknown())
        if not (statistics.finals or release):
            whose = " of the subject" if subject_only else ""
            self.say(f"No sentence{whose} is final yet. A finished corpus is imported with --as final.")
