"""A lead's actions on many sentences: choosing one, its preview, its result, and undoing it."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from annotation import gate
from annotation.bulk import actions
from annotation.bulk.operation import MOST_SENTENCES, Obstacle
from annotation.bulk.steering import Withhold
from annotation.models import BulkAction, BulkChange
from annotation.sentences import search
from annotation.web import bulk_pages, sentence_filters
from annotation.web.bulk_form import BulkForm
from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web.forms import posted_data
from corpus.web.params import whole_numbers

Stage = BulkAction.Stage
Result = BulkChange.Result

PAGE_SIZE = 100
ACTIONS_PAGE_SIZE = 30


@project_view(Role.LEAD)
def history(request: ProjectRequest) -> HttpResponse:
    started = request.project.bulk_actions.exclude(stage=Stage.PREVIEW).defer("plan", "unticked")
    newest_first = started.select_related("author", "undone_by").order_by("-created_at")
    page = Paginator(newest_first, ACTIONS_PAGE_SIZE).get_page(request.GET.get("page"))
    changes = BulkChange.objects.filter(action__in=[action.pk for action in page]).exclude(result=Result.SKIPPED)
    counts = dict(changes.values_list("action").annotate(Count("pk")).order_by())
    rows = [(action, actions.operation_of(action).description(), counts.get(action.pk, 0)) for action in page]
    return render(request, "bulk/history.html", {"page": page, "rows": rows})


def _withholds(request: ProjectRequest) -> bool:
    is_exclusion = request.POST.get("kind") == BulkAction.Kind.EXCLUDE
    return is_exclusion and gate.is_sensitive(request.POST.get("exclusion_reason"))


@project_view(Role.LEAD, while_archived=_withholds)
def new(request: ProjectRequest) -> HttpResponse:
    """A GET offers the form for all that the filters in its address find."""
    is_posted = request.method == "POST"
    filters = QueryDict(request.POST.get("filters", "")) if is_posted else request.GET
    takes_all = not is_posted or bool(request.POST.get("all"))
    ticked = whole_numbers(request.POST, "sentence")
    initial = {"kind": BulkAction.Kind.REPLACE, "find": filters.get("q"), "is_regex": search.is_regex(filters)}
    form = BulkForm(request.project, posted_data(request), initial)
    if form.is_valid():
        try:
            action = form.unsaved_action(request.user)
            actions.preview(action, _all_found(request, filters) if takes_all else _ticked(request, ticked))
            return redirect(reverse("bulk-action", args=[request.project.name, action.pk], query=_back_to(filters)))
        except Refusal as refusal:
            form.refusal = refusal
    context = {
        "form": form,
        "filters": filters.urlencode(),
        "is_filtered": any(value for name, value in filters.items() if name != "page"),
        "takes_all": takes_all,
        "ticked": ticked,
    }
    return render(request, "bulk/new.html", context, status=form.http_status)


def _back_to(filters: QueryDict) -> dict[str, str]:
    return {"back": filters.urlencode()} if filters else {}


def _all_found(request: ProjectRequest, filters: QueryDict) -> list[int]:
    """One more than an action takes is enough to refuse it."""
    states = sentence_filters.filtered(request, filters, sentence_filters.document_of(request, filters))
    if search.is_regex(filters):
        return search.matching(states, search.pattern_of(filters))
    return list(states.in_order().values_list("pk", flat=True)[: MOST_SENTENCES + 1])


def _ticked(request: ProjectRequest, ids: Sequence[int]) -> list[int]:
    if not ids:
        raise Refusal(_("Tick some sentences first."))
    return list(gate.counted(request.project).filter(pk__in=ids).in_order().values_list("pk", flat=True))


@project_view(Role.LEAD, while_archived=always)
def action_page(request: ProjectRequest, pk: int) -> HttpResponse:
    """A preview is its author's alone."""
    visible = request.project.bulk_actions.filter(~Q(stage=Stage.PREVIEW) | Q(author=request.user))
    action = get_object_or_404(visible, pk=pk)
    if request.method != "POST":
        return _preview(request, action, set(), "") if action.stage == Stage.PREVIEW else _result(request, action)
    if "page" in request.POST and action.stage == Stage.PREVIEW:
        return _preview(request, action, bulk_pages.posted_unticked(request.POST), request.POST["page"])
    try:
        _begin(request, action)
        if not actions.advance(action):
            return _progress(request, action)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    address = reverse("bulk-action", args=[request.project.name, pk], query=_back_to(_back(request)))
    return HttpResponseClientRedirect(address) if request.htmx else redirect(address)


def _back(request: ProjectRequest) -> QueryDict:
    """The filters of the list that the lead came from."""
    return QueryDict(request.GET.get("back", ""))


def _begin(request: ProjectRequest, action: BulkAction) -> None:
    """Whoever began to apply an action is named for all of it, so nobody else may go on with that."""
    is_undoing = request.POST.get("action") == "undo" or action.stage == Stage.UNDOING
    if is_undoing or not isinstance(actions.operation_of(action), Withhold):
        request.project.require_not_archived()
    is_author = action.author_id == request.user.pk
    match request.POST.get("action"):
        case "apply" if is_author:
            actions.start(action, bulk_pages.posted_unticked(request.POST))
        case "continue" if is_author or action.stage != Stage.APPLYING:
            pass
        case "apply" | "continue":
            raise PermissionDenied
        case "undo":
            actions.start_undo(action, request.user)
        case None if "page" in request.POST:
            raise Refusal(_("This preview has been applied meanwhile, in another tab."))
        case _other:
            raise BadRequest


def _context(request: ProjectRequest, action: BulkAction) -> dict[str, Any]:
    return {
        "action": action,
        "withholds": isinstance(actions.operation_of(action), Withhold),
        "description": actions.operation_of(action).description(),
        "comment": gate.remark(request.project, action.comment),
        "filters": _back(request).urlencode(),
        "passed_over": [(Obstacle(reason).label, count) for reason, count in action.passed_over.items()],
    }


def _preview(request: ProjectRequest, action: BulkAction, unticked: set[str], page_number: str) -> HttpResponse:
    page = Paginator(actions.planned_ids(action), PAGE_SIZE).get_page(page_number)
    try:
        rows = bulk_pages.preview_rows(request, action, list(page))
    except Refusal as refusal:  # its regular expression has been stopped, or an erasure has changed that
        messages.error(request, str(refusal))
        return redirect(reverse("new-bulk-action", args=[request.project.name], query=_back(request)))
    context = _context(request, action) | {
        "explanation": actions.operation_of(action).explanation(),
        "page": page,
        "rows": rows,
        "unticked": unticked,
        "unticked_values": " ".join(sorted(unticked)),
        "offered": " ".join(tick for row in rows for tick in row.ticks),
    }
    return render(request, "bulk/preview.html", context)


def _counts(action: BulkAction) -> dict[str, int]:
    counts = dict(action.changes.values_list("result").annotate(Count("pk")).order_by())
    return {result: counts.get(result, 0) for result in Result.values}


def _progress(request: ProjectRequest, action: BulkAction) -> HttpResponse:
    """The page asks for the next step as soon as it has this one."""
    done, total = action.reached_count, action.planned_count
    if action.stage == Stage.UNDOING:
        counts = _counts(action)
        done = counts[Result.UNDONE] + counts[Result.KEPT]
        total = done + counts[Result.MADE]
    context = _context(request, action) | {"done": done, "total": total}
    return render(request, "bulk/progress.html" if request.htmx else "bulk/running.html", context)


def _result(request: ProjectRequest, action: BulkAction) -> HttpResponse:
    counts = _counts(action)
    may_undo = action.stage == Stage.APPLYING or (action.stage == Stage.APPLIED and counts[Result.MADE] > 0)
    asks_to_undo = may_undo and "undo" in request.GET
    listed = request.GET.get("list", "")
    if listed not in Result.values:
        listed = next(
            (result for result in (Result.KEPT, Result.MADE, Result.UNDONE) if counts[result]), Result.SKIPPED
        )
    ids: Any = action.changes.filter(result=listed).order_by("pk").values_list("sentence", flat=True)
    if asks_to_undo:
        ids = actions.changed_since(action)
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    context = _context(request, action) | {
        "counts": counts,
        "listed": listed,
        "may_undo": may_undo,
        "asks_to_undo": asks_to_undo,
        "undone_count": counts[Result.MADE] - page.paginator.count if asks_to_undo else 0,
        "unreached_count": action.planned_count - action.reached_count,
        "page": page,
        "rows": bulk_pages.rows(request, list(page)),
    }
    return render(request, "bulk/result.html", context)
