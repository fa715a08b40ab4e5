"""chengwen train: trains a drafter, and waits for it."""

from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from corpus.base.errors import Refusal
from corpus.projects.projects import find_project
from evaluation.models import Training
from evaluation.training import loss_curves, retraining_job, training_job
from evaluation.training.task import CRF_STAGE, METHODS, NETWORK_STAGE, TAGGER, Settings
from llm_jobs.engine import jobs
from llm_jobs.engine.waiting_command import WaitingCommand
from llm_jobs.models import Job

NUMERIC_SETTINGS = {
    "epochs": float,
    "steps": int,
    "batch_size": int,
    "accumulation": int,
    "learning_rate": float,
    "rank": int,
    "alpha": int,
    "dropout": float,
    "seed": int,
}


class Command(WaitingCommand):
    unit = "steps"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--name", required=True, help="the name of the new drafter")
        parser.add_argument("--method", choices=METHODS, default=TAGGER)
        parser.add_argument("--base", default="", metavar="MODEL", help="a hub name or a folder")
        parser.add_argument(
            "--limit", type=int, default=0, metavar="N", help="train on a random sample of this many sentences"
        )
        for name, number_type in NUMERIC_SETTINGS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", type=number_type, metavar="N")
        parser.add_argument("--trust-remote-code", action="store_true", help="run the base model's own code")
        retraining = parser.add_mutually_exclusive_group()
        retraining.add_argument("--retrain", action="store_true", help="train a tagger again as finals come in")
        retraining.add_argument("--stop-retraining", action="store_true", help="end that, and keep the drafter")

    def handle(self, project: str, name: str, method: str, base: str, limit: int, **options: Any) -> None:
        overrides = {field.name: options[field.name] for field in fields(Settings) if options[field.name] is not None}
        if options["retrain"]:
            if method != TAGGER or base or limit or any(overrides.values()):
                raise Refusal("--retrain trains the tagger with no base model, and takes no settings.")
            retraining_job.start(find_project(project), None, name)
            self.say(f"The server or a worker trains {name} whenever enough new finals have come in.")
            self.say(f"Draft with it: chengwen draft {project} --ahead --drafter {name}")
            return
        if options["stop_retraining"]:
            self.stop_retraining(project, name)
            return
        training = training_job.start(find_project(project), None, name, method, base, limit, **overrides)
        self.take_up(training.job)
        training.refresh_from_db()
        summary = f"{name} learned from {training.sentences} sentences."
        if points := loss_curves.points(training, NETWORK_STAGE) or loss_curves.points(training, CRF_STAGE):
            summary += f" Loss: {points[0].loss:.3f} → {points[-1].loss:.3f}"
        self.stdout.write(summary)
        self.say(f"Draft with it: chengwen draft {project} --drafter {name}")

    def stop_retraining(self, project: str, name: str) -> None:
        job = retraining_job.unfinished(find_project(project))
        if job is None or job.drafter != name:
            raise Refusal(f"{name} is not being retrained in this project.")
        jobs.cancel(job)
        self.say(f"{name} keeps the model that it has.")

    def news(self, job: Job) -> str:
        training = Training.objects.get(job=job)
        if not training.stage:
            return "preparing"
        latest = loss_curves.points(training, training.stage)[-1]
        return f"{training.stage}, loss {latest.loss:.3f}"
