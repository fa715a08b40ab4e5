"""`chengwen worker`: run jobs in a Celery worker."""

from argparse import ArgumentParser
from typing import Any

from celery.signals import worker_shutting_down
from django.conf import settings

from chengwen.celery import app
from corpus.base.errors import Refusal
from corpus.management import base
from llm_jobs.engine import dispatching, execution


def _stop_jobs(**_signal_arguments: Any) -> None:
    execution.leaving.set()


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--jobs", dest="concurrency", metavar="SLOTS", type=int, default=4, help="number of concurrent jobs"
        )

    def handle(self, concurrency: int, **options: Any) -> None:
        if not settings.CELERY_BROKER_URL:
            raise Refusal("A worker needs CELERY_BROKER_URL. Without it, the server runs jobs itself.")
        worker_shutting_down.connect(_stop_jobs)
        dispatching.watch()
        worker_options = ["--without-gossip", "--without-mingle", "--loglevel=WARNING"]
        app.worker_main(
            ["--quiet", "worker", "--pool=threads", f"--concurrency={max(concurrency, 1)}", *worker_options]
        )
