import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from corpus.management import base
from corpus.projects.projects import find_project
from evaluation.management import output
from evaluation.statistics import snapshot


class Command(base.Command):
    help = "Print the corpus statistics, in the tables of the COAS2W and CS2W papers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        output.add_flags(parser)

    def handle(self, project: str, form: str, **options: Any) -> None:
        found = snapshot.statistics(find_project(project))
        if form == "json":
            self.stdout.write(json.dumps({table.key: asdict(table) for table in found.tables()}, ensure_ascii=False))
        else:
            self.stdout.write(output.written(found.tables(), form))
        if not found.all.counts["sentences"]:
            self.say("No sentence is final yet. A finished corpus is imported with --as final.")
