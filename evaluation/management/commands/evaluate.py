"""chengwen evaluate: runs an experiment, or shows an earlier one."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings

from corpus.base.errors import Refusal
from corpus.formats.containers import File, storable_name
from corpus.models import Project
from corpus.projects.projects import find_project
from corpus.text.context import DEFAULT_MODE, MODES
from corpus.text.decoding import read_bytes
from corpus.text.records import DEV, TEST
from evaluation.experiments import planning, reports
from evaluation.experiments.designs import EXAMPLES, PRESETS, SWITCHES, VARIED, Design
from evaluation.management import output
from evaluation.models import Experiment, Release
from evaluation.releases.publishing import ReleaseRequest, find_release, make_release
from llm_jobs.drafters import registry
from llm_jobs.drafters.model_config import model_name
from llm_jobs.engine.waiting_command import WaitingCommand
from llm_jobs.models.jobs import DEFAULT_CONCURRENCY


def _pair(text: str) -> list[str]:
    pair = text.split("=")
    if len(pair) != 2:
        raise ArgumentTypeError("it must be TUNED=BASE")
    return pair


def _file(text: str) -> File:
    return File(storable_name(Path(text).name), partial(read_bytes, Path(text)))


class Command(WaitingCommand):
    unit = "predictions"

    def add_arguments(self, parser: ArgumentParser) -> None:
        repeatable: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("project")
        parser.add_argument("--preset", choices=list(PRESETS), default="systems")
        parser.add_argument("--drafter", dest="drafters", metavar="NAME", help="may be repeated", **repeatable)
        parser.add_argument(
            "--predictions", type=_file, metavar="FILE", help="a row for each test sentence", **repeatable
        )
        parser.add_argument(
            "--pair",
            dest="pairs",
            type=_pair,
            metavar="TUNED=BASE",
            help="a fine-tuned system and its base model",
            **repeatable,
        )
        parser.add_argument("--release", metavar="NAME", help="default: the latest; one is made if there is none")
        parser.add_argument("--side", dest="split", choices=[TEST, DEV], default="")
        parser.add_argument("--sample", type=int, default=0, metavar="N", help="test at most this many sentences")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--shots", type=int, default=0)
        parser.add_argument("--examples", choices=EXAMPLES, default=VARIED)
        parser.add_argument("--similar", type=int, default=0, metavar="N", help="further examples, like the sentence")
        parser.add_argument("--without", choices=SWITCHES, help="leave it out of the prompt", **repeatable)
        parser.add_argument("--context", choices=list(MODES), default=DEFAULT_MODE, dest="context_mode")
        parser.add_argument(
            "--own-context", action="store_true", help="earlier sentences are the system's own rewrites"
        )
        parser.add_argument("--translator", default="", metavar="DRAFTER")
        parser.add_argument("--english", type=_file, metavar="FILE", help="the English references")
        parser.add_argument("--bleurt", default=settings.BLEURT, metavar="MODEL", help="a hub name or a folder")
        parser.add_argument("--concurrency", type=int, default=DEFAULT_CONCURRENCY, help="number of concurrent calls")
        parser.add_argument("--estimate", action="store_true", help="print the tokens and cost, and start nothing")
        parser.add_argument("--show", type=int, metavar="NUMBER", help="print an earlier experiment again")
        output.add_flags(parser)

    def handle(self, project: str, form: str, **options: Any) -> None:
        self._evaluate(find_project(project), form, options)

    def _evaluate(self, project: Project, form: str, options: dict[str, Any]) -> None:
        if options["show"]:
            self._show(project, options["show"], form)
            return
        design = _design(options)
        release = _release(project, options["release"])
        plan = planning.plan(release, design, options["predictions"], options["english"])
        estimate = planning.estimate(plan)
        summary = (
            f"Release {release.name}: {estimate.count} sentences, "
            f"about {estimate.tokens:,} tokens, cost: {estimate.price}"
        )
        if options["estimate"]:
            self.stdout.write(summary)
            return
        self.say(summary)
        experiment = planning.start(plan, None, options["concurrency"])
        self.take_up(experiment.job)
        self._show(project, experiment.pk, form)

    def _show(self, project: Project, pk: int, form: str) -> None:
        experiment = Experiment.objects.filter(pk=pk, release__project=project, results__isnull=False).first()
        if not experiment:
            raise Refusal(f"The project has no finished experiment {pk}.")
        if form == "json":
            names = {"experiment": pk, "systems": [system.name for system in experiment.systems.all()]}
            self.stdout.write(json.dumps(names | (experiment.results or {}), ensure_ascii=False, indent=2))
        else:
            self.stdout.write(output.written((section.table for section in reports.sections(experiment)), form))
        self.say(f"Experiment {pk}. Its charts and sentences are under Experiments.")


def _design(options: dict[str, Any]) -> Design:
    values = {field.name: options[field.name] for field in fields(Design)}
    if not (options["drafters"] or options["predictions"] or options["pairs"]):
        values["drafters"] = [registry.find().name]
    values["bleurt"] = model_name(options["bleurt"])
    return Design(**values)


def _release(project: Project, name: str | None) -> Release:
    """The named release, or else the latest. If the project has none, this makes one."""
    if name:
        return find_release(project, name)
    if latest := project.releases.filter(published=True, erased=False).order_by("pk").last():
        return latest
    return make_release(project, None, ReleaseRequest())
