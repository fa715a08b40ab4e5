"""Lists of sentences: all of them, one document's, and those that wait for a ruling."""

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation import progress, search, visibility
from annotation.discussion import open_flags, unread
from annotation.models import Alert, SentenceState
from corpus.access import ProjectRequest, project_view
from corpus.models import Document, Role, User
from corpus.views.fields import whole_number

PAGE_SIZE = 50
DOCUMENT_PAGE_SIZE = 200


@project_view(Role.REVIEWER)
def sentences(request: ProjectRequest) -> HttpResponse:
    project = request.project
    states = SentenceState.objects.of(project)
    document = None
    if pk := whole_number(request.GET, "document"):
        document = get_object_or_404(Document.objects.of(project), pk=pk)
        states = states.filter(run__document=document)
    listed = search.filtered(
        visibility.listable(states, request.user, request.role), request.GET, project.scheme
    ).in_order()
    listed = listed.select_related("sentence__document", "draft", "final__author", "exclusion")
    listed = listed.prefetch_related("draft__marks", "final__marks", "final__alerts")
    context = {
        "page": Paginator(listed, DOCUMENT_PAGE_SIZE if document else PAGE_SIZE).get_page(request.GET.get("page")),
        "document": document,
        "progress": progress.progress_of(states),
        "people": User.objects.filter(Q(memberships__project=project) | Q(is_superuser=True))
        .distinct()
        .order_by("username"),
        "drafters": states.exclude(draft=None)
        .values_list("draft__drafter", flat=True)
        .distinct()
        .order_by("draft__drafter"),
        "checks": Alert.Kind.choices,
    }
    return render(request, "sentences/list.html", context)


@project_view(Role.REVIEWER)
def discussion(request: ProjectRequest) -> HttpResponse:
    project = request.project
    flags = visibility.listable(open_flags(project, request.user), request.user, request.role)
    inbox = unread(project, request.user).values("flag__sentence", "flag__sentence__spoken_text")
    context = {
        "page": Paginator(flags, PAGE_SIZE).get_page(request.GET.get("page")),
        "inbox": inbox.annotate(n=Count("pk"), mentions=Count("pk", filter=Q(mention=True))).order_by(
            "-mentions", "flag__sentence"
        )[:PAGE_SIZE],
        "progress": progress.progress_of(SentenceState.objects.of(project)),
    }
    return render(request, "sentences/discussion.html", context)
