"""The counts that every page shows. All of them read the state rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.utils.translation import gettext_lazy

from annotation import gate
from annotation.models import Exclusion, SentenceState, Status
from annotation.models.work import States
from corpus.base.compiled_queries import compiled_query
from corpus.models import Document, Project

COUNTED_ON_SAVE = 2_000  # sentences
UNREVIEWED = Q(status=Status.OPEN, passes=0)
UNSAMPLED = Q(exclusion__reason=Exclusion.Reason.NOT_SAMPLED)
# Every sentence is at exactly one of these stages. Each has its name, and its condition on states.
STAGES = {
    "final": (gettext_lazy("final"), Q(status=Status.FINAL)),
    "flagged": (gettext_lazy("in discussion"), Q(status=Status.FLAGGED)),
    "disputed": (gettext_lazy("in dispute"), Q(status=Status.DISPUTED)),
    "checking": (gettext_lazy("awaits the second round"), Q(status=Status.CHECKING)),
    "partial": (gettext_lazy("awaits another review"), Q(status=Status.OPEN, passes__gt=0)),
    "excluded": (gettext_lazy("excluded"), Q(status=Status.EXCLUDED) & ~UNSAMPLED),
    "drafted": (gettext_lazy("drafted, not reviewed"), UNREVIEWED & Q(draft__isnull=False)),
    "failed": (gettext_lazy("draft failed"), UNREVIEWED & Q(draft=None) & ~Q(draft_failure="")),
    "undrafted": (gettext_lazy("no draft yet"), UNREVIEWED & Q(draft=None, draft_failure="")),
    "unsampled": (Exclusion.Reason.NOT_SAMPLED.label, UNSAMPLED),
}


@dataclass(frozen=True, slots=True)
class Stage:
    key: str
    name: str
    count: int
    offset: int  # sentences at earlier stages


@dataclass(frozen=True, slots=True)
class Progress:
    counts: dict[str, int]

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def remaining(self) -> int:
        """The sentences that have yet to become final."""
        return self.total - sum(self.counts[key] for key in ("final", "excluded", "unsampled"))

    @property
    def has_answers(self) -> bool:
        return any(self.counts[key] for key in ("final", "flagged", "disputed", "checking", "partial"))

    @property
    def has_work_for_reviewers(self) -> bool:
        return any(self.counts[key] for key in ("partial", "drafted", "failed", "undrafted"))

    @property
    def of_sample(self) -> "Progress":
        """The same, unless a lead has drawn a sample. Excluded sentences are no part of one."""
        return Progress(self.counts | {"excluded": 0, "unsampled": 0}) if self.counts["unsampled"] else self

    @property
    def stages(self) -> list[Stage]:
        """Those that have sentences."""
        stages = []
        offset = 0
        for key, count in self.counts.items():
            if count:
                stages.append(Stage(key, stage_name(key), count, offset))
            offset += count
        return stages


def stage_of(state: SentenceState) -> str:
    return stage_of_row(state, state.exclusion.reason if state.exclusion else None)


def stage_of_row(state: Any, exclusion_reason: str | None) -> str:
    """`state` is a row with a state's fields."""
    if exclusion_reason == Exclusion.Reason.NOT_SAMPLED:
        return "unsampled"
    if state.status != Status.OPEN:
        return str(state.status)
    if state.passes:
        return "partial"
    if state.draft_id:
        return "drafted"
    return "failed" if state.draft_failure else "undrafted"


def stage_name(key: str) -> str:
    name, _condition = STAGES[key]
    return str(name)


@compiled_query
def _total_size(project: Any) -> QuerySet[Document, int]:
    return gate.documents(project).values("project").annotate(n=Sum("size")).values_list("n", flat=True)


def size_of(project: Project) -> int:
    """Its sentences, counted without reading them."""
    return sum(_total_size(project.pk))


def _stage_counts() -> dict[str, Count]:
    return {f"n_{key}": Count("pk", filter=condition) for key, (_name, condition) in STAGES.items()}


def _as_progress(stage_counts: Mapping[str, Any]) -> Progress:
    return Progress({key: stage_counts[f"n_{key}"] for key in STAGES})


def progress_of(states: States) -> Progress:
    return _as_progress(states.aggregate(**_stage_counts()))


@compiled_query
def _project_stage_counts(project: Any) -> QuerySet[SentenceState, Any]:
    return gate.counted(project).values("project").annotate(**_stage_counts())


def of_project(project: Project) -> Progress:
    rows = _project_stage_counts(project.pk)
    return _as_progress(rows[0]) if rows else Progress(dict.fromkeys(STAGES, 0))


@compiled_query
def _final_and_excluded_counts(document: int) -> QuerySet[SentenceState, tuple[str, int]]:
    decided = SentenceState.unfiltered.filter(run__document=document, status__in=[Status.FINAL, Status.EXCLUDED])
    return decided.values("status").annotate(n=Count("*")).values_list("status", "n")


def finals_in(document: Document) -> tuple[int, int] | None:
    """Its finals, and its sentences that are not excluded. None where counting them would slow each save."""
    if document.size > COUNTED_ON_SAVE:
        return None
    counts = dict(_final_and_excluded_counts(document.pk))
    return counts.get(Status.FINAL, 0), document.size - counts.get(Status.EXCLUDED, 0)


def by_document(documents: Sequence[int]) -> dict[int, Progress]:
    """A document that is being erased may have no sentences left."""
    states = SentenceState.unfiltered.filter(run__document__in=documents)
    rows: Iterable[Mapping[str, Any]] = states.values("run__document").annotate(**_stage_counts()).order_by()
    counted = {row["run__document"]: _as_progress(row) for row in rows}
    return {pk: counted.get(pk, Progress(dict.fromkeys(STAGES, 0))) for pk in documents}
