"""Lists of sentences: all of them, and those that wait for a ruling."""

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation import progress
from annotation.discussion import awaiting_ruling
from annotation.models import SentenceState
from corpus.access import ProjectRequest, project_view
from corpus.models import Document, Role

PAGE_SIZE = 50


@project_view(Role.REVIEWER)
def sentences(request: ProjectRequest) -> HttpResponse:
    states = SentenceState.objects.of(request.project)
    document = None
    if (pk := request.GET.get("document", "")).isdecimal():
        document = get_object_or_404(Document.objects.of(request.project), pk=pk[:30])
        states = states.filter(run__document=document)
    stage = request.GET.get("stage", "")
    listed = states.filter(progress.STAGES[stage][1] if stage in progress.STAGES else Q()).in_order()
    listed = listed.select_related("sentence__document", "draft", "final__author", "exclusion")
    page = Paginator(listed.prefetch_related("draft__marks", "final__marks"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    context = {"page": page, "document": document, "stage": stage, "progress": progress.progress_of(states)}
    return render(request, "sentences/list.html", context)


@project_view(Role.REVIEWER)
def discussion(request: ProjectRequest) -> HttpResponse:
    page = Paginator(awaiting_ruling(request.project), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "sentences/discussion.html", {"page": page})
