"""A job's life cycle: planned, started, paused, resumed and cancelled."""

from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.context import MODES
from llm_jobs.drafters import registry
from llm_jobs.engine.kinds import JobKind, kind_named
from llm_jobs.llm import budgets
from llm_jobs.models import Job

LEASE = timedelta(seconds=12)
MAX_CONCURRENCY = 256
UNFINISHED = (Job.State.RUNNING, Job.State.PAUSED, Job.State.STOPPED)


class AlreadyRunning(Refusal):
    def __init__(self) -> None:
        super().__init__(_("Another job is running in this project. Wait for it, or pause it."))


class AlreadyOn(Refusal):
    def __init__(self, kind: JobKind) -> None:
        super().__init__(_("“{title}” is already on. To change its settings, pause or cancel it.", title=kind.title))


def plan(project: Project, kind: str, drafter: str | None = None, **fields: Any) -> Job:
    """An unsaved job that could run, for an estimate or for `start`."""
    job_kind = kind_named(kind)
    job = _unsaved(project, kind, **fields)
    config = job_kind.choose_drafter(drafter)
    if config:
        registry.require_usable(config)
        job.drafter = config.name
        job.model = config.model
    job_kind.require_allowed(project)
    job_kind.prepare(job)
    if job.context_mode not in MODES:
        raise Refusal(_("The context must be one of: {known}.", known=", ".join(MODES)))
    if not 1 <= job.concurrency <= MAX_CONCURRENCY:
        raise Refusal(_("The number of concurrent calls must be from 1 to {limit}.", limit=MAX_CONCURRENCY))
    if config:
        budgets.require_prices(budgets.settings_of(project), config)
    return job


def create(project: Project, kind: str, user: User | None, **fields: Any) -> Job:
    """A stored job of a kind that needs no plan."""
    job = _unsaved(project, kind, started_by=user, **fields)
    job.save()
    return job


def _unsaved(project: Project, kind: str, **fields: Any) -> Job:
    language = str(translation.get_language())
    return Job(project=project, kind=kind, exclusive=kind_named(kind).exclusive, language=language, **fields)


def start(job: Job) -> Job | None:
    """Saves a planned job for some process to take. Returns None if there is nothing to do."""
    kind = kind_named(job.kind)
    job.total = kind.remaining(job)
    if not job.total and not kind.standing:
        follow_up = kind.follow_up(job)
        return start(follow_up) if follow_up else None
    try:
        with transaction.atomic():
            job.project.lock()
            unfinished = job.project.jobs.filter(kind=job.kind, state__in=UNFINISHED)
            replaced = [earlier for earlier in unfinished if _covers(job, earlier)]
            if any(earlier.running for earlier in replaced):
                raise AlreadyOn(kind) if kind.standing else AlreadyRunning
            job.save()
            # The new job does what paused and stopped ones left undone, so it takes their place.
            unfinished.filter(pk__in=[earlier.pk for earlier in replaced]).update(state=Job.State.CANCELLED)
            hold_queue(job, LEASE)
    except IntegrityError as error:
        raise AlreadyRunning from error
    return job


def _covers(job: Job, earlier: Job) -> bool:
    """Whether the job does all that the earlier one has left."""
    if job.documents is not None and (earlier.documents is None or not set(earlier.documents) <= set(job.documents)):
        return False
    return job.scope in (earlier.scope, Job.Scope.AGAIN) or earlier.scope == Job.Scope.FAILED


def require_not_archived(job: Job) -> None:
    """It asks the database, since a job outlives the project's row that it loaded."""
    if not kind_named(job.kind).runs_while_archived and _archived_projects(job.project_id):
        raise Refusal(_("The project was archived."))


@compiled_query
def _archived_projects(project: int) -> QuerySet[Project, int]:
    return Project.objects.filter(pk=project, archived_at__isnull=False).values_list("pk", flat=True)


def stop_archived(project: Project) -> int:
    """Stops the jobs of a project that has just been archived, and returns how many. They can be resumed later."""
    stopped_count = 0
    for job in project.jobs.filter(state=Job.State.RUNNING):
        try:
            with translation.override(job.language):
                require_not_archived(job)
        except Refusal as reason:
            still_running = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING)
            stopped_count += set_state(job, still_running, Job.State.STOPPED, str(reason))
    return stopped_count


def pause(job: Job) -> None:
    """Calls in flight finish, and their results are kept."""
    set_state(job, Job.objects.filter(pk=job.pk, state=Job.State.RUNNING), Job.State.PAUSED)


def cancel(job: Job) -> None:
    set_state(job, Job.objects.filter(pk=job.pk, state__in=UNFINISHED), Job.State.CANCELLED)
    forget_replies(job)
    kind_named(job.kind).clean_up(job)


def forget_replies(job: Job) -> None:
    """A reply is kept only so that a resumed job does not pay for it again."""
    job.calls.exclude(digest="").update(digest="", reply="")


def resume(job: Job, in_command: bool = False) -> None:
    kind_named(job.kind).require_allowed(job.project)
    rows = Job.objects.filter(pk=job.pk, state__in=UNFINISHED)
    try:
        with transaction.atomic():
            rows.filter(leased_until__lt=timezone.now()).update(leased_until=timezone.now())
            if rows.update(state=Job.State.RUNNING, resting=False, reason="", in_command=in_command):
                hold_queue(job, LEASE)
    except IntegrityError as error:
        raise AlreadyRunning from error


def restart(job: Job, in_command: bool, **fields: Any) -> None:
    """Starts it from nothing, whatever its state. A process that is still working on it loses its lease."""
    Job.objects.filter(pk=job.pk).update(
        state=Job.State.RUNNING,
        in_command=in_command,
        worker="",
        leased_until=timezone.now(),
        reason="",
        succeeded=0,
        failed=0,
        **fields,
    )


def set_state(job: Job, rows: QuerySet[Job], state: Job.State, reason: str = "") -> bool:
    """`rows` is the job's row, filtered by what must still be true of it. Returns whether that held."""
    with transaction.atomic():
        was_running = rows.filter(state=Job.State.RUNNING).exists()
        changed = bool(rows.update(state=state, resting=False, reason=reason))
        if was_running:
            hold_queue(job, timedelta())
    return changed


def hold_queue(job: Job, duration: timedelta) -> None:
    """For that long, the review queue keeps back the runs that this job has yet to reach."""
    kind_named(job.kind).hold_queue(job, duration)
