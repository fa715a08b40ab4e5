"""`chengwen work`: each person's work for a period."""

import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from corpus.base import days
from corpus.management import base
from corpus.projects.projects import find_project
from evaluation.management import output
from evaluation.statistics import work


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project_name", metavar="project")
        parser.add_argument("--from", default="", dest="first", metavar="DAY", help="the first day, as 2026-03-01")
        parser.add_argument("--to", default="", dest="last", metavar="DAY", help="the last day, which is included")
        parser.add_argument("--zone", default="UTC", help="the time zone of the days, as Asia/Shanghai (default: UTC)")
        output.add_flags(parser)

    def handle(self, project_name: str, first: str, last: str, zone: str, form: str, **options: Any) -> None:
        period = days.Period(days.day_written(first), days.day_written(last), days.zone_named(zone))
        people = work.by_person(find_project(project_name, even_archived=True), period)
        if form == "json":
            rows = [
                {"name": name, **asdict(done.counts), "active_days": len(done.days), "active_hours": done.hours}
                for name, done in people.items()
            ]
            self.stdout.write(json.dumps(period.query | {"people": rows}, ensure_ascii=False))
        elif form == "csv":
            self.stdout.write(work.to_csv(people, period))
        else:
            self.stdout.write(output.written([work.table(people, period)], form))
