"""The state of each of a person's projects, in one query that reads few of their sentences."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField, Exists, Expression, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils.translation import gettext_lazy

from annotation import gate
from annotation.models import Annotation, Run, SentenceState, Slot, Status
from annotation.reviewing import admission
from annotation.sentences import progress
from corpus.base.compiled_queries import compiled_query
from corpus.base.i18n import _
from corpus.base.subqueries import RowCount, shown_count
from corpus.models import Batch, Document, Member, Project, Role, User
from evaluation.dashboards.waiting import COUNTS

UNDECIDED = (Status.FLAGGED, Status.CHECKING, Status.DISPUTED)
PAGES_BY_COUNT = {
    "reviews": ("review", gettext_lazy("Review")),
    "second_rounds": ("check", gettext_lazy("Second round")),
    "disputes": ("adjudicate", gettext_lazy("Adjudicate")),
    "unread": ("discussion", gettext_lazy("Unread discussions")),
}


@dataclass(frozen=True, slots=True)
class Waiting:
    """Something for this person to do, and its page."""

    url_name: str
    title: str
    figure: str = ""


@dataclass(frozen=True, slots=True)
class ProjectState:
    project: Project
    role: Role
    finals: int
    total: int  # as on the Overview: of the sample, if there is one
    last_activity: datetime  # the newest answer or import
    waiting: list[Waiting]

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means done."""
        return 100 * self.finals // self.total if self.total else 0


def of_user(user: User) -> list[ProjectState]:
    rows: list[Any] = _all_projects(user.pk) if user.is_superuser else _own_projects(user.pk)
    return [_state(row, Role.ADMIN if user.is_superuser else Role(row.role)) for row in rows]


def _state(row: Any, role: Role) -> ProjectState:
    total = row.size or 0
    if row.is_sampled:
        total -= row.excluded - row.hidden_excluded
    times = [row.created_at, row.imported_at, row.final_at, row.undecided_at, row.reviewed_at]
    waiting = [] if row.archived else _waiting_in(row, role, is_empty=not total)
    return ProjectState(row, role, row.finals - row.hidden_finals, total, max(filter(None, times)), waiting)


def _waiting_in(row: Any, role: Role, is_empty: bool) -> list[Waiting]:
    if is_empty:
        return [Waiting("documents", _("Upload transcripts"))] if role >= Role.LEAD else []
    waiting = [Waiting("entry-test", _("Entry test"))] if row.is_held_back else []
    for key, (url_name, title) in PAGES_BY_COUNT.items():
        number = getattr(row, f"n_{key}")
        if number and role >= COUNTS[key].role:
            waiting.append(Waiting(url_name, str(title), shown_count(number)))
    return waiting


@compiled_query
def _all_projects(user: Any) -> QuerySet[Project]:
    return _with_figures(Project.objects.all(), user)


@compiled_query
def _own_projects(user: Any) -> QuerySet[Project]:
    memberships = Member.objects.filter(user=user, removed=False)
    role = Subquery(memberships.filter(project=_RowProject()).values("role"))
    return _with_figures(Project.objects.filter(pk__in=memberships.values("project")), user).annotate(role=role)


class _RowProject(Expression):
    """The id of the outermost query's project. Unlike OuterRef, it holds at any depth, so it can be passed to the
    functions that make one project's querysets.

    SQLite runs an `__in` subquery that names it once for each row that it tests, so prefer Exists there."""

    def __init__(self) -> None:
        super().__init__(BigIntegerField())

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return f"{connection.ops.quote_name(Project._meta.db_table)}.id", []


def _with_figures(projects: QuerySet[Project], user: Any) -> QuerySet[Project]:
    project: Any = _RowProject()
    return projects.only("name", "scheme_name", "created_at", "archived_at").annotate(
        **_progress(project), **_activity(project), **_waiting(project, user)
    )


def _progress(project: Any) -> dict[str, Any]:
    """An index counts all states. The few that `gate.counted` leaves out are counted apart, to be subtracted."""
    states = SentenceState.unfiltered.values("status")
    is_counted = Exists(gate.documents(project).filter(pk=OuterRef("pk")))
    hidden_documents = Document.objects.filter(~is_counted, project=project)
    hidden = states.filter(run__in=Run.objects.filter(document__in=hidden_documents.values("pk")).values("pk"))
    return {
        "size": Subquery(gate.documents(project).values("project").annotate(n=Sum("size")).values("n")),
        "finals": RowCount(states.filter(project=project, status=Status.FINAL)),
        "excluded": RowCount(states.filter(project=project, status=Status.EXCLUDED)),
        "hidden_finals": RowCount(hidden.filter(status=Status.FINAL)),
        "hidden_excluded": RowCount(hidden.filter(status=Status.EXCLUDED)),
        "is_sampled": Exists(gate.counted(project).filter(progress.UNSAMPLED, status=Status.EXCLUDED)),
    }


def _activity(project: Any) -> dict[str, Any]:
    """An answer is a final, or its sentence is undecided, or its run has been begun and is not finished."""
    states = SentenceState.unfiltered.filter(project=project)
    begun_runs = Slot.objects.filter(project=project, done=False, run__planned=True).values("run")
    newest_final = states.filter(final__isnull=False).order_by("-final").values("final")[:1]
    imports = Batch.objects.filter(project=project, published=True)
    return {
        "imported_at": Subquery(imports.order_by("-pk").values("touched_at")[:1]),
        "final_at": _newest_time(Q(pk=Subquery(newest_final))),
        "undecided_at": _newest_time(Q(sentence__in=states.filter(status__in=UNDECIDED).values("pk"))),
        "reviewed_at": _newest_time(Q(sentence__in=SentenceState.unfiltered.filter(run__in=begun_runs).values("pk"))),
    }


def _newest_time(condition: Q) -> Subquery:
    by_people = Annotation.unfiltered.filter(condition, drafter="")
    return Subquery(by_people.order_by("-created_at").values("created_at")[:1])


def _waiting(project: Any, user: Any) -> dict[str, Any]:
    counts = {f"n_{key}": COUNTS[key].subquery(project, user) for key in PAGES_BY_COUNT}
    return {"is_held_back": Exists(admission.held_back(project).filter(user=user)), **counts}
