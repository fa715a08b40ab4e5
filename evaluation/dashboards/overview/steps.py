"""The steps from a new project to its first release. Nothing is stored: each step's state follows from the data."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import pgettext

from annotation import gate
from annotation.models import Repair
from corpus.base.compiled_queries import compiled_query
from corpus.base.i18n import _, short_list
from corpus.models import Document, Link, Role, Sentence
from evaluation.dashboards.overview.situation import Situation
from evaluation.releases import release_job
from llm_jobs import segmenting
from llm_jobs.drafters import registry
from llm_jobs.drafting import drafting_job
from llm_jobs.models.jobs import AHEAD_KIND

MOST_SENTENCES_TO_SEARCH = 20_000  # for guessed speakers


class State(Enum):
    TO_DO = "to-do"
    UNDER_WAY = "under-way"  # a job or the team is at it, or something waits to be confirmed
    DONE = "done"
    PASSED = "passed"  # the lab has gone on without it


@dataclass(frozen=True, slots=True)
class Step:
    key: str
    title: str
    state: State
    text: str  # what the step is for, or how it stands
    button: str = ""
    url: str = ""  # empty where the reader lacks the right
    optional: bool = False

    @property
    def is_plain(self) -> bool:
        """Its mark says all that there is to say of its state."""
        return self.state is State.DONE or (self.state is State.TO_DO and not self.optional)

    @property
    def state_name(self) -> str:
        names = {State.DONE: _("Done"), State.UNDER_WAY: _("In progress"), State.PASSED: _("Skipped")}
        return names.get(self.state) or (_("Optional") if self.optional else _("To do"))


@dataclass(frozen=True, slots=True)
class Steps:
    all: list[Step]
    next: Step
    after_next: Step | None  # where to go on without the next one, if that is optional
    is_compact: bool

    @property
    def current(self) -> list[Step]:
        """Those whose text the compact list shows. A release can be made at any time, so it is among them."""
        *earlier, release = self.all
        return [*(step for step in earlier if step.state is State.UNDER_WAY or step is self.next), release]


def until_release(situation: Situation) -> Steps | None:
    """None once the project has had a release."""
    if situation.facts.has_release:
        return None
    has_answers = situation.progress.has_answers
    draft = _draft(situation)
    # An optional step is behind the lab once it has begun a later one.
    before_drafting = [_check(situation), _model(situation)]
    if has_answers or draft.state is not State.TO_DO:
        before_drafting = [_passed(step) for step in before_drafting]
    before_review = [draft, _invite(situation)]
    if has_answers:
        before_review = [_passed(step) for step in before_review]
    steps = [_material(situation), *before_drafting, *before_review, _review(situation)]
    # The lead need not watch a job, nor wait for an admin's model.
    ahead = [step for step in steps if step.url and _needs_the_lead(step)]
    release = _release(situation)
    first, *later = [*ahead, release]
    return Steps([*steps, release], first, later[0] if first.optional else None, is_compact=has_answers)


def _passed(step: Step) -> Step:
    return replace(step, state=State.PASSED) if step.state is State.TO_DO else step


def _needs_the_lead(step: Step) -> bool:
    return step.state is State.TO_DO or (step.state is State.UNDER_WAY and not step.optional)


def _material(situation: Situation) -> Step:
    facts, counts = situation.facts, situation.progress.counts
    text = _("Transcripts, subtitles, spreadsheets, or the recordings themselves. You see a preview first.")
    step = Step("material", _("Add material"), State.TO_DO, text, _("Upload transcripts"), situation.url("documents"))
    if facts.own_upload_id:
        text = _("Your upload waits in its preview. Nothing is imported until you confirm it.")
        url = situation.url("preview", facts.own_upload_id)
        step = replace(step, state=State.UNDER_WAY, text=text, button=_("Finish the import"), url=url)
    elif facts.has_waiting_recording:
        text = _("Recordings are being turned into text, or wait to be imported.")
        url = situation.url("recordings")
        step = replace(step, state=State.UNDER_WAY, text=text, button=_("See the recordings"), url=url)
    elif facts.has_waiting_upload:
        step = replace(step, state=State.UNDER_WAY, text=_("A colleague's upload waits in its preview."))
    if not (counts["final"] or situation.progress.remaining):
        return step
    if step.state is State.UNDER_WAY:
        return replace(step, optional=True)  # there is enough to go on with
    return replace(step, state=State.DONE, text=_("Sentences: {n:,}.", n=situation.progress.total))


def _unchecked(project: Any, has_doubts: Q) -> QuerySet[Document, int]:
    """A document counts as checked once it is marked as proofread, or someone has corrected it."""
    is_corrected = Exists(Repair.objects.filter(new__document=OuterRef("pk")))
    from_a_machine = Q(wants_segmenting=True) | ~Q(recogniser="")
    unchecked = gate.documents(project).filter(from_a_machine | has_doubts, ~is_corrected, proofread=False)
    return unchecked.order_by("pk").values_list("pk", flat=True)


@compiled_query
def _from_a_machine(project: Any) -> QuerySet[Document, int]:
    return _unchecked(project, Q())


@compiled_query
def _from_a_machine_or_with_guesses(project: Any) -> QuerySet[Document, int]:
    guessed = Sentence.unfiltered.filter(document=OuterRef("pk"), retired=False).exclude(guess="")
    return _unchecked(project, Q(Exists(guessed)))


def _check(situation: Situation) -> Step:
    total = situation.progress.total
    text = _("Correct misheard words, sentence ends and speakers now. After review, a correction can undo work.")
    step = Step("check", _("Check transcripts"), State.TO_DO, text, optional=True)
    if not total:
        return step
    if situation.is_running(segmenting.KIND):
        text = _("A model is finding where the sentences end.")
        return replace(step, state=State.UNDER_WAY, text=text, url=situation.url("drafting"))
    find = _from_a_machine_or_with_guesses if total <= MOST_SENTENCES_TO_SEARCH else _from_a_machine
    if not (document_ids := find(situation.project.pk)):
        text = _("Nothing is marked for checking.")
        return replace(step, state=State.DONE, text=text, url=situation.url("documents"))
    count = _("Documents whose words, sentence ends or speakers a machine guessed: {n:,}.", n=len(document_ids))
    url = situation.url("transcript", document_ids[0])
    return replace(step, text=f"{count} {text}", button=_("Open the next to check"), url=url)


def _model(situation: Situation) -> Step:
    text = _("A language model writes the best drafts. Without one, offline rules remove fillers and repeats.")
    step = Step("model", _("Connect a model"), State.TO_DO, text, _("Connect a model"), optional=True)
    may_connect = settings.MODELS_PAGE and situation.role >= Role.ADMIN
    query = {"project": situation.project.name}
    if connected := [config for config in registry.all_configs() if config.kind not in settings.BUILT_IN_DRAFTERS]:
        names = [f"{config.name} ({config.model})" if config.model else config.name for config in connected]
        text = _("Connected: {names}.", names=short_list(names))
        return replace(step, state=State.DONE, text=text, url=reverse("models", query=query) if may_connect else "")
    if situation.facts.has_drafts_off:
        return replace(step, state=State.PASSED, text=_("Drafts are turned off."))
    if may_connect:
        return replace(step, url=reverse("connect-model", args=["drafters"], query=query))
    if not settings.MODELS_PAGE:
        return replace(step, text=f"{text} {_('Ask whoever runs this server to set one up.')}")
    return replace(step, text=f"{text} {_ask_an_admin(situation)}")


def _ask_an_admin(situation: Situation) -> str:
    if names := situation.names_with(Role.ADMIN):
        return _("Only an admin can do this. Ask {names}.", names=short_list(names))
    return _("Only an admin can do this. Ask whoever runs this server.")


def _draft(situation: Situation) -> Step:
    counts = situation.progress.counts
    text = _("Each sentence gets a rewrite and labels, so that reviewers correct instead of typing.")
    step = Step(
        "draft",
        pgettext("step", "Draft"),
        State.TO_DO,
        text,
        _("Start drafting"),
        situation.url("drafting"),
        optional=True,
    )
    if situation.facts.has_drafts_off:
        return replace(step, state=State.PASSED, text=_("Drafts are turned off."), url=situation.url("process"))
    missing = counts["undrafted"] + counts["failed"]
    if situation.is_running(drafting_job.KIND):
        return replace(step, state=State.UNDER_WAY, text=_("Drafting now. Sentences to go: {n:,}.", n=missing))
    if missing and situation.is_running(AHEAD_KIND):
        return replace(step, state=State.UNDER_WAY, text=_("The rest is drafted as reviewers come to it."))
    if counts["drafted"] and (situation.progress.has_answers or not counts["undrafted"]):
        text = _("Drafts that wait for review: {n:,}.", n=counts["drafted"])
        return replace(step, state=State.DONE, text=text)
    if not missing and (counts["final"] or situation.progress.remaining):
        return replace(step, state=State.DONE, text=_("No sentence waits for a draft."))
    return step


def _invite(situation: Situation) -> Step:
    text = _("Send each reviewer a link. With two or more, agreement is measured. You can also review alone.")
    step = Step("invite", _("Invite"), State.TO_DO, text, _("Invite people"), situation.url("members"), optional=True)
    if names := situation.names_with(Role.REVIEWER, Role.SENIOR):
        return replace(step, state=State.DONE, text=_("Reviewing: {names}.", names=short_list(names)))
    if _open_invitations(situation.project.pk, timezone.now()):
        return replace(step, state=State.UNDER_WAY, text=_("An invitation is out, and nobody has used it yet."))
    return step


@compiled_query
def _open_invitations(project: int, now: datetime) -> QuerySet[Link, int]:
    links = Link.objects.filter(project=project, kind=Link.Kind.INVITATION, expires_at__gt=now)
    return links.values_list("pk", flat=True)[:1]


def _review(situation: Situation) -> Step:
    counts, remaining = situation.progress.counts, situation.progress.remaining
    text = _("People correct each sentence's rewrite and labels, and it becomes final.")
    step = Step("review", _("Review"), State.TO_DO, text, _("Start reviewing"), situation.url("review"))
    if not situation.progress.has_answers:
        return step
    if not remaining:
        return replace(step, state=State.DONE, text=_("Every sentence is final or excluded."))
    step = replace(step, state=State.UNDER_WAY, text=_("Sentences that are not final yet: {n:,}.", n=remaining))
    if situation.progress.has_work_for_reviewers:
        return step
    if counts["checking"]:
        return replace(step, button=_("Second round"), url=situation.url("check"))
    if counts["disputed"]:
        return replace(step, button=_("Adjudicate"), url=situation.url("adjudicate"))
    return replace(step, button=_("Open flags"), url=situation.url("meeting"))


def _release(situation: Situation) -> Step:
    text = _("Freeze the finals as a dataset, with its splits and a card. You need not wait for every sentence.")
    step = Step("release", pgettext("step", "Release"), State.TO_DO, text, _("Make a release"))
    if situation.is_running(release_job.KIND):
        step = replace(step, state=State.UNDER_WAY, text=_("The release is being made."), button=_("See the release"))
    if situation.role >= Role.ADMIN:
        return replace(step, url=situation.url("export"))
    return step if step.state is State.UNDER_WAY else replace(step, text=f"{text} {_ask_an_admin(situation)}")
