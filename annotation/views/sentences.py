"""Lists of sentences: all of them, one document's, and those that wait for a ruling."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.vary import vary_on_headers

from annotation import gate
from annotation.models.work import States
from annotation.reviewing import gold
from annotation.reviewing.discussion import open_flags, unread
from annotation.sentences import listing, progress, search
from annotation.text import checks
from annotation.web import figure_filters, sentence_filters
from annotation.web.bulk_form import BulkForm
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role, User
from corpus.text.speakers import role_names
from corpus.web.params import whole_number

PAGE_SIZE = 50
DOCUMENT_PAGE_SIZE = 200


@vary_on_headers("HX-Request")
@project_view(Role.REVIEWER)
def sentences(request: ProjectRequest) -> HttpResponse:
    """A search from the page itself gets only the results."""
    project, query = request.project, request.GET
    document = sentence_filters.document_of(request, query)
    withdrawn = document and gate.is_withdrawn(document)
    total = document.size if document else progress.size_of(project)
    listed = sentence_filters.filtered(request, query, document)
    context: dict[str, Any] = {
        "document": document,
        "withdrawn": withdrawn,
        "total": total,
        "gold_left_out": request.role < Role.SENIOR and gold.has_untried(project, request.user),
        "filters": _filters_prefix(query),
        "ticks": request.role >= Role.LEAD and not withdrawn,
    }
    status = 200
    try:
        context |= _found(request, listed, DOCUMENT_PAGE_SIZE if document else PAGE_SIZE, total)
    except Refusal as refusal:
        context["refusal"] = refusal
        status = refusal.http_status
    if request.htmx:
        return render(request, "sentences/found.html", context, status=status)
    people = User.objects.filter(Q(memberships__project=project) | Q(is_superuser=True)).distinct()
    context |= {
        "progress": progress.progress_of(gate.listed(project, request.role, document)),
        "people": people.order_by("username"),
        "drafters": project.drafter_names.order_by("name").values_list("name", flat=True),
        "figure_filters": figure_filters.shown(request),
        "checks": checks.choices(),
        "speaker_roles": role_names() | {"none": _("no role"), "guessed": _("guessed, not confirmed")},
        "form": BulkForm(project, None) if context["ticks"] else None,
    }
    return render(request, "sentences/list.html", context, status=status)


def _found(request: ProjectRequest, listed: States, page_size: int, total: int) -> dict[str, Any]:
    query = request.GET
    number = max(whole_number(query, "page"), 1)
    pattern = search.pattern_of(query) if search.is_regex(query) or search.typed(query, "q") else None
    if pattern and pattern.is_regex:
        page = Paginator(search.matching(listed, pattern), page_size).get_page(number)
        more = False
    else:
        page, more = listing.page_of(listed, page_size, number, counted=not search.is_slow_to_count(query, total))
    rows = listing.rows(request.project, request.user, request.role, list(page), pattern)
    return {"page": page, "more": more, "rows": rows}


def _filters_prefix(query: QueryDict) -> str:
    """The search's filters as the start of a query string, to which a link adds a document."""
    filters = {name: value for name, value in query.dict().items() if name not in ("page", "document")}
    return f"{urlencode(filters)}&" if filters else ""


@project_view(Role.REVIEWER)
def discussion(request: ProjectRequest) -> HttpResponse:
    project = request.project
    flags = gate.listable(open_flags(project, request.user), request.user, request.role)
    inbox = (
        unread(project, request.user)
        .values("flag__sentence", "flag__sentence__spoken_text")
        .annotate(unread=Count("pk"), mentions=Count("pk", filter=Q(mention=True)))
        .order_by("-mentions", "flag__sentence")
    )
    context = {
        "page": Paginator(flags, PAGE_SIZE).get_page(request.GET.get("page")),
        "inbox": inbox[:PAGE_SIZE],
        "progress": progress.of_project(project),
    }
    return render(request, "sentences/discussion.html", context)
