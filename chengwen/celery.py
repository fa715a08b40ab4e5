"""The Celery app, used when CELERY_BROKER_URL is set. A message is only a hint that a job needs a worker:
the job's state is in the database, so messages may be lost or repeated."""

import logging
from typing import Any

from celery import Celery
from celery.signals import worker_init
from django.conf import settings
from django.utils.module_loading import import_string
from kombu.exceptions import OperationalError

from chengwen import process

process.default_to_own_settings()

logger = logging.getLogger(__name__)

app = Celery("chengwen", broker=settings.CELERY_BROKER_URL)
app.conf.update(
    task_default_queue="chengwen",
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 3, "max_retries": 1},
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
)


@worker_init.connect  # type: ignore[untyped-decorator]
def prepare_worker_process(**_signal_arguments: Any) -> None:
    process.collect_garbage_less_often()


@app.task(name="take_job")  # type: ignore[untyped-decorator]
def take_job(job_id: int) -> None:
    # Imported by name, because Celery's own command imports this module before Django is set up.
    import_string("llm_jobs.engine.dispatching.take")(job_id)


def send(job_id: int) -> None:
    try:
        take_job.apply_async([job_id], expires=60)
    except OperationalError:
        logger.info("The broker cannot be reached. Job %s waits for a worker to find it.", job_id)
