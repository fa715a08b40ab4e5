from argparse import ArgumentParser
from typing import Any

from celery.signals import worker_shutting_down
from django.conf import settings

from chengwen.celery import app
from corpus.base.errors import Refusal
from corpus.management import base
from llm_jobs.engine import jobs, runner


def _leave(**details: Any) -> None:
    jobs.leaving.set()


class Command(base.Command):
    help = "Run jobs for a server that has CELERY_BROKER_URL set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--jobs", dest="slots", type=int, default=4, help="jobs at once")

    def handle(self, slots: int, **options: Any) -> None:
        if not settings.CELERY_BROKER_URL:
            raise Refusal("A worker needs CELERY_BROKER_URL. Without it, the server runs jobs itself.")
        worker_shutting_down.connect(_leave)
        runner.watch()
        quiet = ["--without-gossip", "--without-mingle", "--loglevel=WARNING"]
        app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={max(slots, 1)}", *quiet])
