"""The filters of the Sentences page that a figure of the Overview links to. They have no controls of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.http import QueryDict

from annotation.models import Outcome
from annotation.models.work import States
from annotation.reviewing import holdups
from annotation.sentences import finals
from annotation.sentences.search import typed
from corpus.accounts.access import ProjectRequest, users_with_role
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role, User
from corpus.web import periods
from corpus.web.params import whole_number

NOBODY = "none"  # as `final_by`: imported as final
PERIOD_PARAMETERS = ("from", "to", "zone")


@dataclass(frozen=True, slots=True)
class FigureFilter:
    title: str
    parameters: tuple[str, ...]
    apply: Callable[[States], States]


@dataclass(frozen=True, slots=True)
class ShownFilter:
    title: str
    fields: list[tuple[str, str]]  # which the search form has to send again
    without: str  # the query that leaves it out


def in_query(request: ProjectRequest, query: QueryDict) -> list[FigureFilter]:
    filters = [_period(request, query), _author(request, query), _outcome(query), _model(query)]
    if request.role >= Role.LEAD:  # these tell who has reviewed a sentence whose answers are still hidden
        filters += [_holdup(request, query), _assignee(request, query)]
    return [found for found in filters if found]


def shown(request: ProjectRequest) -> list[ShownFilter]:
    query = request.GET
    rows = []
    for found in in_query(request, query):
        rest = query.copy()
        for name in (*found.parameters, "page"):
            rest.pop(name, None)
        fields = [(name, query.get(name, "")) for name in found.parameters]
        rows.append(ShownFilter(found.title, fields, rest.urlencode()))
    return rows


def _period(request: ProjectRequest, query: QueryDict) -> FigureFilter | None:
    if not (query.get("from") or query.get("to")):
        return None
    try:
        period = periods.period_in(query, periods.browser_zone(request))
    except Refusal as refusal:  # to ignore it would hand an action on many sentences more than was meant
        return FigureFilter(str(refusal), PERIOD_PARAMETERS, lambda states: states.none())
    title = _("Became final: {period}", period=period)
    return FigureFilter(title, PERIOD_PARAMETERS, partial(finals.finished_in, period=period))


def _author(request: ProjectRequest, query: QueryDict) -> FigureFilter | None:
    author_id = whole_number(query, "final_by")
    if author_id:
        title = _("Final by {name}", name=_name_of(request, author_id))
    elif query.get("final_by") == NOBODY:
        title = _("imported as final")
    else:
        return None
    return FigureFilter(title, ("final_by",), partial(finals.by_author, author_id=author_id or None))


def _outcome(query: QueryDict) -> FigureFilter | None:
    outcome = query.get("outcome", "")
    if outcome not in Outcome.values:
        return None
    title = str(Outcome(outcome).label)
    return FigureFilter(title, ("outcome",), lambda states: states.filter(final__outcome=outcome))


def _model(query: QueryDict) -> FigureFilter | None:
    """An empty one finds the finals that began from a draft which names no model."""
    if "model" not in query:
        return None
    model = typed(query, "model")
    title = _("Began from a draft by {model}", model=model) if model else _("Began from a draft")
    return FigureFilter(title, ("model",), lambda states: states.filter(final__shown_draft__model=model))


def _holdup(request: ProjectRequest, query: QueryDict) -> FigureFilter | None:
    match query.get("stuck"):
        case "stranded":
            title, find = _("Nobody is left to review them"), holdups.stranded
        case "skipped":
            title, find = _("Skipped by everyone"), holdups.skipped_by_all
        case _other:
            return None
    return FigureFilter(title, ("stuck",), partial(find, project=request.project.pk))


def _assignee(request: ProjectRequest, query: QueryDict) -> FigureFilter | None:
    if not (user_id := whole_number(query, "assigned_to")):
        return None
    title = _("Waiting for {name}", name=_name_of(request, user_id))
    return FigureFilter(title, ("assigned_to",), partial(holdups.assigned_to, project=request.project.pk, user=user_id))


def _name_of(request: ProjectRequest, user_id: int) -> str:
    """Of someone who has been in this project. Other accounts are not named."""
    known = users_with_role(request.project, Role.REVIEWER) | User.objects.filter(memberships__project=request.project)
    return known.filter(pk=user_id).values_list("username", flat=True).first() or f"#{user_id}"
