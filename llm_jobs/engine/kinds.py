"""The base class of every kind of job. The engine, the pages, the commands and the API know a kind only through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy

from annotation.sentences import drafts
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.engine.estimates import Estimate
from llm_jobs.models import Job

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Returns False once the job is paused, cancelled or stopped.
CarryOn = Callable[[], bool]


@dataclass(frozen=True, slots=True)
class JobTask:
    """One way for a lead to start a kind of job, on the Drafting page."""

    name: str
    title: "StrOrPromise"
    help_text: "StrOrPromise" = ""
    job_fields: Mapping[str, Any] = field(default_factory=dict)
    listed: bool = True  # False where a button elsewhere posts it


class JobKind(ABC):
    """Subclass it, and give it a name in `settings.JOB_KINDS`. Only `title`, `remaining` and `run` are needed."""

    title: "StrOrPromise"
    # A job that changes sentences is exclusive: a project runs one such job at a time.
    # Whatever this says, `jobs.start` refuses a job while one of its kind is running on the same documents.
    exclusive = False
    # A standing job is never done. When `run` returns it rests, with no process, until `is_due` says otherwise.
    standing = False
    # The least time between two calls of `is_due`, up to resting.NOTED_EVERY. By default it is every few seconds.
    asked_every = timedelta()
    # True for one that only reads the project and calls no model. Every other kind stops when a project is archived.
    runs_while_archived = False
    # Who may pause, resume and cancel it. None is nobody.
    controlled_by: Role | None = Role.LEAD
    # False for a kind that has a page of its own, from which it is started.
    on_drafting_page = True
    # False where the job's steps mean nothing to a person.
    shows_rate = True
    outage_advice: "StrOrPromise" = gettext_lazy(
        "The job keeps trying by itself. If this lasts, pause it and use “Test the connection” on the Drafting page."
    )
    # False where the card's page has a form, which loading it again at the job's end would empty. The card then sends
    # the event job-finished.
    reloads_its_page = True
    # Rendered at the foot of the job's card, with `card_context`.
    card_template = ""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def remaining(self, job: Job) -> int:
        """How many steps are left. Before the job starts, it is asked of an unsaved one.

        If a lead ticked some documents, `job.documents` has their ids. Otherwise it is None.
        """

    @abstractmethod
    def run(self, job: Job, carry_on: CarryOn) -> None:
        """Does what is left, and reports each step with `job.add_progress`. After a pause or a crash it is called
        again, in any process. It asks `carry_on` between steps, and returns at once on False.
        A Refusal stops the job, with its message as the reason."""

    def tasks(self) -> Sequence[JobTask]:
        return [JobTask(self.name, self.title)]

    def choose_drafter(self, name: str | None) -> DrafterConfig | None:
        """The drafter for a new job, given the name that the user chose, if any. None if the kind uses no drafter."""
        return None

    def usable_model(self, job: Job) -> str:
        """The model behind `job.drafter`, as it is set up when the job starts or resumes. Raises Refusal."""
        if not job.drafter:
            return ""
        config = registry.find_again(job.drafter)
        registry.require_usable(config)
        return config.model

    def prepare(self, job: Job) -> None:  # noqa: B027
        """Fills in the kind's own fields of a planned job."""

    def is_same_work(self, earlier: Job, planned: Job) -> bool:
        """Whether their details agree, so that a command may resume the earlier job in the planned one's place."""
        return True

    def require_allowed(self, project: Project) -> None:  # noqa: B027
        """Raises Refusal if the project's settings forbid such a job. One that is running then stops."""

    def is_due(self, job: Job) -> bool:
        """Whether a standing job that rests has work again. The watcher waits for the answer, so it must be quick."""
        return self.remaining(job) > 0

    def hold_queue(self, job: Job, duration: timedelta) -> None:
        if job.exclusive:
            drafts.announce(job.project, timezone.now() + duration)

    def clean_up(self, job: Job) -> None:  # noqa: B027
        """Deletes what a cancelled job had kept in order to resume."""

    def follow_up(self, job: Job) -> Job | None:
        """A planned job to start once this one is done."""
        return None

    def estimate(self, job: Job) -> Estimate:
        return Estimate(self.remaining(job))

    def estimate_note(self, job: Job) -> str:
        """What the estimate leaves out."""
        return ""

    def page_url(self, job: Job) -> str:
        """The page that shows the job's card."""
        return reverse("drafting", args=[job.project.name])

    def start_label(self) -> str:
        return _("Start")

    def size_text(self, steps: int) -> str:
        return _("To do: {n:,}", n=steps)

    def subject_text(self, job: Job) -> str:
        """What follows the title on the job's card."""
        return f"{job.drafter} ({job.model})" if job.model else job.drafter

    def progress_text(self, job: Job) -> str:
        return _("{done} of {total} done, {failed} failed.", done=job.succeeded, total=job.total, failed=job.failed)

    def next_step(self, job: Job) -> dict[str, str] | None:
        """The `label` and `url` of a button on the card of a job that has ended."""
        return None

    def card_context(self, job: Job) -> dict[str, Any]:
        return {}


class RemovedKind(JobKind):
    """Stands in for a kind that stored jobs name and the settings no longer do."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.title = name

    def remaining(self, job: Job) -> int:
        return max(job.total - job.tried, 0)

    def run(self, job: Job, carry_on: CarryOn) -> None:
        raise Refusal(_("This installation cannot run jobs of this kind."))


def kind_named(name: str) -> JobKind:
    kind_class: type[JobKind] = import_string(settings.JOB_KINDS[name]) if name in settings.JOB_KINDS else RemovedKind
    return kind_class(name)


def all_kinds() -> list[JobKind]:
    return [kind_named(name) for name in settings.JOB_KINDS]


def drafting_page_kinds() -> list[JobKind]:
    """Those that a lead starts from the Drafting page, or with a POST to the API's list of jobs."""
    return [kind for kind in all_kinds() if kind.on_drafting_page]
