"""What waits or is stuck, with whom, and what a lead can do about it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, QuerySet

from annotation import gate
from annotation.models import BulkAction, SentenceState, Status
from annotation.reviewing import entry_requirement, holdups
from corpus.base.compiled_queries import compiled_query
from corpus.base.i18n import _, short_list
from corpus.models import Role
from evaluation.dashboards.overview.effort import Effort, Worker
from evaluation.dashboards.overview.situation import Person, Situation
from llm_jobs.engine.kinds import kind_named
from llm_jobs.models import Job
from llm_jobs.models.jobs import AHEAD_KIND

LONG_WAIT = timedelta(days=3)  # so that a weekend makes nothing overdue
MOST_DOCUMENTS = 300  # that one press of Waive takes
JOBS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Action:
    label: str
    url: str
    fields: Sequence[tuple[str, str]] = ()  # with these, it is posted
    question: str = ""  # asked before it is


@dataclass(frozen=True, slots=True)
class Problem:
    key: str
    title: str
    detail: str
    actions: Sequence[Action]
    is_stuck: bool = True  # False for what only waits its turn
    count: int = 0  # of sentences
    url: str = ""  # of their list


def problems(situation: Situation, effort: Effort | None, measured_at: datetime) -> list[Problem]:
    """What is stuck comes first. `effort` is as of `measured_at`, and None where there are no figures yet."""
    waited = {status: measured_at - since for status, since in effort.waiting_since.items()} if effort else {}
    stranded = list(_stranded(situation))
    counts = situation.progress.counts
    are_all_stranded = sum(problem.count for problem in stranded) == counts["partial"] + counts["checking"]
    found = [
        *_jobs(situation),
        *stranded,
        *_assigned(situation, effort.workers if effort else None, measured_at),
        *_held_back(situation),
        *_skipped(situation),
        *_failed_drafts(situation),
        *_rulings(situation, waited),
        *([] if are_all_stranded else _further_answers(situation, waited)),
    ]
    return sorted(found, key=lambda problem: not problem.is_stuck)


def _at_stage(situation: Situation, stage: str, title: str, whom: str, action: Action, waited: timedelta) -> Problem:
    age = _("Days that the oldest has waited: {n}.", n=waited.days) if waited.days > 0 else ""
    count = situation.progress.counts[stage]
    url = situation.url("sentences", stage=stage)
    return Problem(stage, title, f"{whom} {age}".strip(), [action], waited >= LONG_WAIT, count, url)


def _rulings(situation: Situation, waited: Mapping[str, timedelta]) -> Iterator[Problem]:
    seniors = situation.names_with(Role.SENIOR)
    whom = (
        _("Waiting for {names}.", names=short_list(seniors)) if seniors else _("There is no senior, so a lead rules.")
    )
    for stage, title, label, page in (
        ("flagged", _("Flagged for discussion"), _("Go through them"), "meeting"),
        ("disputed", _("Reviews differ"), _("Adjudicate"), "adjudicate"),
    ):
        if situation.progress.counts[stage]:
            action = Action(label, situation.url(page))
            yield _at_stage(situation, stage, title, whom, action, waited.get(stage, timedelta()))


def _further_answers(situation: Situation, waited: Mapping[str, timedelta]) -> Iterator[Problem]:
    """The queue hands out overlap first, so that is worth a mention only once it is overdue."""
    counts = situation.progress.counts
    whom = _("With anyone who did not review them.")
    if counts["checking"]:
        action = Action(_("Second round"), situation.url("check"))
        title = _("Awaiting the second round")
        yield _at_stage(situation, "checking", title, whom, action, waited.get(Status.CHECKING, timedelta()))
    if counts["partial"] and waited.get(Status.OPEN, timedelta()) >= LONG_WAIT:
        action = Action(_("Waive under Documents"), situation.url("documents"))
        yield _at_stage(situation, "partial", _("Awaiting another review"), whom, action, waited[Status.OPEN])


@compiled_query
def _stranded_by_document(project: Any) -> QuerySet[SentenceState, Any]:
    stranded = holdups.stranded(gate.counted(project), project)
    return stranded.values("run__document").annotate(n=Count("*")).values_list("run__document", "n")


def _stranded(situation: Situation) -> Iterator[Problem]:
    counts = situation.progress.counts
    by_document = dict(_stranded_by_document(situation.project.pk)) if counts["partial"] or counts["checking"] else {}
    if not by_document:
        return
    documents = [("document", str(pk)) for pk in sorted(by_document)[:MOST_DOCUMENTS]]
    question = _(
        "Waive every outstanding overlap review and second round in these sentences' documents ({n})? Saved reviews "
        "still count.",
        n=len(documents),
    )
    actions = [
        Action(_("Invite people"), situation.url("members")),
        Action(_("Waive"), situation.url("bulk"), [("action", "waive"), *documents], question),
    ]
    detail = _("They need another person's review or second round, and everyone who reviews has had their turn.")
    url = situation.url("sentences", stuck="stranded")
    title = _("Nobody is left to review them")
    yield Problem("stranded", title, detail, actions, count=sum(by_document.values()), url=url)


@compiled_query
def _count_skipped(project: Any) -> QuerySet[SentenceState, int]:
    skipped = holdups.skipped_by_all(gate.counted(project), project)
    return skipped.values("project").annotate(n=Count("*")).values_list("n", flat=True)


def _skipped(situation: Situation) -> Iterator[Problem]:
    if situation.facts.has_skips and (count := sum(_count_skipped(situation.project.pk))):
        url = situation.url("sentences", stuck="skipped")
        detail = _("Nobody is offered them again. Flag them for a ruling, or exclude them.")
        yield Problem("skipped", _("Skipped by everyone"), detail, [Action(_("Decide"), url)], count=count, url=url)


@compiled_query
def _count_assigned(project: Any, user: int) -> QuerySet[SentenceState, int]:
    assigned = holdups.assigned_to(gate.counted(project), project, user)
    return assigned.values("project").annotate(n=Count("*")).values_list("n", flat=True)


def _assigned(situation: Situation, workers: Mapping[int, Worker] | None, now: datetime) -> Iterator[Problem]:
    """A lease needs no entry here: it lapses within minutes, and the run is then anyone's."""
    for person in situation.people:
        absence = _absence(person, workers, now) if person.has_runs_assigned else ""
        if absence and (count := sum(_count_assigned(situation.project.pk, person.id))):
            filters = {"assigned_to": person.id}
            fields = [("filters", urlencode(filters)), ("all", "1"), ("kind", BulkAction.Kind.ASSIGN)]
            action = Action(_("Open them to anyone"), situation.url("new-bulk-action"), fields)
            title = _("Assigned to {name}", name=person.name)
            url = situation.url("sentences", **filters)
            yield Problem("assigned", title, absence, [action], count=count, url=url)


def _absence(person: Person, workers: Mapping[int, Worker] | None, now: datetime) -> str:
    """Why the person is not getting on with their runs. Empty if they are, or if it is not known yet."""
    if not person.role:
        return _("{name} can no longer sign in to this project.", name=person.name)
    if person.is_held_back:
        return _("{name} may not work until they pass the entry test.", name=person.name)
    if workers is None:
        return ""
    if person.id not in workers:
        return _("{name} has not saved an answer yet.", name=person.name)
    idle = now - workers[person.id].last_at
    return _("{name} has saved nothing for {n} days.", name=person.name, n=idle.days) if idle >= LONG_WAIT else ""


def _held_back(situation: Situation) -> Iterator[Problem]:
    if not any(person.is_held_back for person in situation.people):
        return
    actions = [Action(_("Entry test"), situation.url("entry-requirement"))]
    for candidate in entry_requirement.candidates(situation.project, only_held_back=True):
        name = candidate.member.user.username
        if candidate.needs_a_lead:
            title = _("{name} can neither work nor take the entry test", name=name)
            detail = _("Too little gold is left that they have not tried. Add gold, or admit them.")
        else:
            title = _("{name} has yet to pass the entry test", name=name)
            detail = _("They review nothing until they pass, or you admit them.")
        yield Problem("held-back", title, detail, actions, is_stuck=candidate.needs_a_lead)


def _failed_drafts(situation: Situation) -> Iterator[Problem]:
    if count := situation.progress.counts["failed"]:
        detail = _("Reviewers start these from the spoken text, unless they are drafted again.")
        actions = [Action(_("Draft them again"), situation.url("drafting"))]
        url = situation.url("sentences", stage="failed")
        yield Problem("failed", _("Drafts that failed"), detail, actions, count=count, url=url)


def _jobs(situation: Situation) -> Iterator[Problem]:
    halted = [job for job in situation.jobs if not job.running or job.orphaned or job.held_up]
    controlled = [job for job in halted if kind_named(job.kind).controlled_by]
    for job in controlled[:JOBS_SHOWN]:
        kind = kind_named(job.kind)
        if kind.controlled_by and situation.role >= kind.controlled_by:
            actions = [Action(_("See the job"), kind.page_url(job))]
            detail = _why_halted(job)
        else:
            actions = []
            detail = _("Only an admin can do this. Ask {names}.", names=short_list(situation.names_with(Role.ADMIN)))
        state = _("held up") if job.running else job.get_state_display()
        yield Problem("job", f"{kind.title} · {state}", detail, actions, is_stuck=job.state != Job.State.PAUSED)


def _why_halted(job: Job) -> str:
    if job.orphaned:
        reason = _("No process is working on this job yet.")
    elif job.running:
        reason = job.last_error or _("The model is not answering.")
    else:
        reason = job.reason or _("It does nothing until someone resumes it.")
    if job.kind == AHEAD_KIND and not job.held_up:
        effect = _("Drafting ahead is not running, so reviewers who run out of drafts start from the spoken text.")
        return f"{effect} {reason}"
    return reason
