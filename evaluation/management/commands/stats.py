"""`chengwen stats`: the corpus statistics."""

import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from corpus.management import base
from corpus.projects.projects import find_project
from evaluation.management import output
from evaluation.statistics import recognition, snapshot


class Command(base.Command):
    help = "Print the corpus statistics, in the tables of the COAS2W and CS2W papers, and recognisers' error rates."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project_name", metavar="project")
        parser.add_argument("--subject-only", action="store_true", help="leave out interviewers and narrators")
        output.add_flags(parser)

    def handle(self, project_name: str, form: str, subject_only: bool, **options: Any) -> None:
        project = find_project(project_name, even_archived=True)
        statistics = snapshot.statistics(project, subject_only)
        tables = [*statistics.tables(), *recognition.of_project(project)]
        if form == "json":
            self.stdout.write(json.dumps({table.key: asdict(table) for table in tables}, ensure_ascii=False))
        else:
            self.stdout.write(output.written(tables, form))
        if not statistics.total.sentences:
            whose = " of the subject" if subject_only else ""
            self.say(f"No sentence{whose} is final yet. A finished corpus is imported with --as final.")
