"""Lists of sentences: all of them, one document's, and those that wait for a ruling."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.views.decorators.vary import vary_on_headers

from annotation import gate
from annotation.reviewing import gold
from annotation.reviewing.discussion import open_flags, unread
from annotation.sentences import listing, progress, search
from annotation.text import checks
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.i18n import _
from corpus.models import Document, Role, User
from corpus.text.speakers import role_names
from corpus.web.params import whole_number

PAGE_SIZE = 50
DOCUMENT_PAGE_SIZE = 200


@vary_on_headers("HX-Request")
@project_view(Role.REVIEWER)
def sentences(request: ProjectRequest) -> HttpResponse:
    """A search from the page itself gets only the results."""
    project, query = request.project, request.GET
    document = None
    if pk := whole_number(query, "document"):
        document = get_object_or_404(Document.objects.of(project), pk=pk)
    states = gate.listed(project, request.role, document)
    listed = search.filtered(gate.listable(states, request.user, request.role), query, project.scheme, request.user)
    page_size = DOCUMENT_PAGE_SIZE if document else PAGE_SIZE
    total = document.size if document else progress.size_of(project)
    number = max(whole_number(query, "page"), 1)
    page, more = listing.page_of(listed, page_size, number, counted=not search.is_slow_to_count(query, total))
    context: dict[str, Any] = {
        "page": page,
        "rows": listing.rows(project, request.user, request.role, list(page), search.typed(query, "q")),
        "document": document,
        "withdrawn": document and gate.is_withdrawn(document),
        "total": total,
        "more": more,
        "gold_left_out": request.role < Role.SENIOR and gold.has_untried(project, request.user),
        "filters": _filters_prefix(query),
    }
    if request.htmx:
        return render(request, "sentences/found.html", context)
    people = User.objects.filter(Q(memberships__project=project) | Q(is_superuser=True)).distinct()
    context |= {
        "progress": progress.progress_of(states),
        "people": people.order_by("username"),
        "drafters": project.drafter_names.order_by("name").values_list("name", flat=True),
        "checks": checks.choices(),
        "speaker_roles": role_names() | {"none": _("no role"), "guessed": _("guessed, not confirmed")},
    }
    return render(request, "sentences/list.html", context)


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
