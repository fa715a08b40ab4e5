"""The hours and the money that a project has taken, and what the rest will take if it goes the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import Case, Count, F, Max, Min, Q, QuerySet, Sum, When

from annotation import gate
from annotation.models import Annotation, Kind, SentenceState, Status
from annotation.reviewing import review_settings
from annotation.sentences.finals import last_answered_at
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project
from evaluation.statistics import work
from llm_jobs.drafting import drafting_job
from llm_jobs.llm import budgets
from llm_jobs.llm.budgets import Spending
from llm_jobs.models import Job, LlmSettings
from llm_jobs.models.jobs import AHEAD_KIND

FEWEST_TIMED = 20  # answers of a kind, for their mean time to be used


@dataclass(frozen=True, slots=True)
class Worker:
    name: str
    hours: float
    last_at: datetime


@dataclass(frozen=True, slots=True)
class Effort:
    workers: dict[int, Worker]  # by id
    hours_to_come: float | None  # None while too little has been timed
    waiting_since: dict[str, datetime]  # by status: since when the oldest sentence has waited since an answer or a flag
    spent: Spending
    undrafted: int
    to_spend: Spending | None  # on drafts for those, at the rate of the last job. None if there has been none.
    budget_left: int | None

    @property
    def hours(self) -> float:
        return sum(worker.hours for worker in self.workers.values())

    @property
    def exceeds_budget(self) -> bool:
        return self.to_spend is not None and self.budget_left is not None and self.to_spend.known > self.budget_left


@compiled_query
def _time_by_person_and_kind(project: Any) -> QuerySet[Annotation, Any]:
    return (
        work.saves(project)
        .values("author", "author__username", "kind")
        .annotate(
            active=Sum(work.ACTIVE_SECONDS),
            answers=Count("pk", filter=work.is_first_save()),
            timed=Count("pk", filter=Q(seconds__isnull=False) & work.is_first_save()),
            last_at=Max("created_at"),
        )
    )


@compiled_query
def _undecided(project: Any) -> QuerySet[SentenceState, Any]:
    undecided = gate.counted(project).filter(status__in=[Status.OPEN, Status.FLAGGED, Status.CHECKING, Status.DISPUTED])
    waiting_since = Case(
        When(status=Status.FLAGGED, then="flag__created_at"),
        When(passes__gt=0, then=last_answered_at()),
    )
    return undecided.values("status", "run__planned").annotate(
        sentences=Count("pk"),
        reviews=Sum(F("wanted") - F("passes")),
        second_rounds=Count("pk", filter=Q(second_round=True)),
        undrafted=Count("pk", filter=Q(draft=None, passes=0, blind=False)),
        since=Min(waiting_since),
    )


@compiled_query
def _last_drafting_job(project: int) -> QuerySet[Job]:
    drafting = Job.objects.filter(project=project, kind__in=[drafting_job.KIND, AHEAD_KIND], succeeded__gt=0)
    return drafting.order_by("-pk")[:1]


@compiled_query
def _budget_left(project: int) -> QuerySet[LlmSettings, Any]:
    return LlmSettings.objects.filter(project=project).values_list(F("budget") - F("committed"), flat=True)


def of_project(project: Project) -> Effort:
    times = _time_by_person_and_kind(project.pk)
    undecided = _undecided(project.pk)
    waiting_since: dict[str, datetime] = {}
    for row in undecided:
        if row["since"]:
            waiting_since[row["status"]] = min(row["since"], waiting_since.get(row["status"], row["since"]))
    undrafted = sum(row["undrafted"] for row in undecided if row["status"] == Status.OPEN)
    spent = budgets.total_spend(project)
    budget_left = next(iter(_budget_left(project.pk)), None) if spent.calls else None
    return Effort(
        workers=_workers(times),
        hours_to_come=_hours_to_come(project, times, undecided),
        waiting_since=waiting_since,
        spent=spent,
        undrafted=undrafted,
        to_spend=_cost_of_drafting(project, undrafted) if spent.calls and undrafted else None,
        budget_left=budget_left and max(budget_left, 0),
    )


def _workers(times: Sequence[Any]) -> dict[int, Worker]:
    workers = {}
    for user_id, name in {(row["author"], row["author__username"]) for row in times}:
        rows = [row for row in times if row["author"] == user_id]
        hours = sum(row["active"] or 0 for row in rows) / work.SECONDS_IN_HOUR
        workers[user_id] = Worker(name, hours, max(row["last_at"] for row in rows))
    return workers


def _hours_to_come(project: Project, times: Sequence[Any], undecided: Sequence[Any]) -> float | None:
    def total(column: str, kind: str) -> float:
        return sum(row[column] or 0 for row in times if row["kind"] == kind)

    if total("timed", Kind.REVIEW) < FEWEST_TIMED:
        return None
    to_come = _answers_to_come(project, undecided)
    # Rulings on what is still to be reviewed will be as common as they have been, those that wait included.
    rulings_per_review = (total("answers", Kind.RULING) + to_come[Kind.RULING]) / total("answers", Kind.REVIEW)
    to_come[Kind.RULING] += min(rulings_per_review, 1) * to_come[Kind.REVIEW]
    seconds = 0.0
    for kind, count in to_come.items():
        timed_kind = kind if total("timed", kind) >= FEWEST_TIMED else Kind.REVIEW
        seconds += count * total("active", timed_kind) / total("timed", timed_kind)
    return seconds / work.SECONDS_IN_HOUR


def _answers_to_come(project: Project, undecided: Sequence[Any]) -> dict[str, float]:
    """By kind. A run that nobody has taken yet will get the overlap and the second round that are set."""
    to_come: dict[str, float] = dict.fromkeys((Kind.REVIEW, Kind.SECOND_ROUND, Kind.RULING), 0)
    for row in undecided:
        if row["status"] == Status.CHECKING:
            to_come[Kind.SECOND_ROUND] += row["sentences"]
        elif row["status"] != Status.OPEN:
            to_come[Kind.RULING] += row["sentences"]
        elif row["run__planned"]:
            to_come[Kind.REVIEW] += row["reviews"]
            to_come[Kind.SECOND_ROUND] += row["second_rounds"]
        else:
            settings = review_settings.settings_of(project)
            share, people = review_settings.overlap_of(settings)
            to_come[Kind.REVIEW] += row["sentences"] * (1 + share / 100 * (people - 1))
            to_come[Kind.SECOND_ROUND] += row["sentences"] * settings.second_round / 100
    return to_come


def _cost_of_drafting(project: Project, sentences: int) -> Spending | None:
    job = next(iter(_last_drafting_job(project.pk)), None)
    if job is None:
        return None
    spent = budgets.total_spend(job)
    return replace(spent, known=round(spent.known * sentences / job.succeeded))
