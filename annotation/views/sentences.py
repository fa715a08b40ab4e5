"""Lists of sentences: all of them, one document's, and those that wait for a ruling."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.vary import vary_on_headers

from annotation import gate
from annotation.reviewing import gold
from annotation.reviewing.discussion import open_flags, unread
from annotation.sentences import listing, progress, search
from annotation.text import checks
from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Document, Role, User
from corpus.web.params import whole_number

PAGE_SIZE = 50
DOCUMENT_PAGE_SIZE = 200


@vary_on_headers("HX-Request")
@project_view(Role.REVIEWER)
def sentences(request: ProjectRequest) -> HttpResponse:
    """A search from the page itself gets only what was found."""
    project, query = request.project, request.GET
    document = None
    if pk := whole_number(query, "document"):
        document = get_object_or_404(Document.objects.of(project), pk=pk)
    states = gate.listed(project, request.role, document)
    listed = search.filtered(gate.listable(states, request.user, request.role), query, project.scheme, request.user)
    size, total = (DOCUMENT_PAGE_SIZE, document.size) if document else (PAGE_SIZE, progress.size_of(project))
    number = max(whole_number(query, "page"), 1)
    page, more = listing.page_of(listed, size, number, counted=not search.is_slow_to_count(query, total))
    context: dict[str, Any] = {
        "page": page,
        "rows": listing.rows(project, request.user, request.role, list(page), search.typed(query, "q")),
        "document": document,
        "withdrawn": document and gate.is_withdrawn(document),
        "total": total,
        "more": more,
        "gold_left_out": request.role < Role.SENIOR and gold.has_untried(project, request.user),
        "filters": "".join(
            f"{urlencode([pair])}&" for pair in query.dict().items() if pair[0] not in ("page", "document")
        ),
    }
    if "HX-Request" in request.headers:
        return render(request, "sentences/found.html", context)
    people = User.objects.filter(Q(memberships__project=project) | Q(is_superuser=True)).distinct()
    context |= {
        "progress": progress.progress_of(states),
        "people": people.order_by("username"),
        "drafters": project.drafter_names.order_by("name").values_list("name", flat=True),
        "checks": checks.choices(),
    }
    return render(request, "sentences/list.html", context)


@project_view(Role.REVIEWER)
def discussion(request: ProjectRequest) -> HttpResponse:
    project = request.project
    flags = gate.listable(open_flags(project, request.user), request.user, request.role)
    inbox = unread(project, request.user).values("flag__sentence", "flag__sentence__spoken_text")
    context = {
        "page": Paginator(flags, PAGE_SIZE).get_page(request.GET.get("page")),
        "inbox": inbox.annotate(n=Count("pk"), mentions=Count("pk", filter=Q(mention=True))).order_by(
            "-mentions", "flag__sentence"
        )[:PAGE_SIZE],
        "progress": progress.of_project(project),
    }
    return render(request, "sentences/discussion.html", context)
