"""Each line of a video beside its picture, the least certain first."""

from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST, require_safe

from annotation import gate
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.models import Role
from llm_jobs.models import VideoLine
from llm_jobs.video import proofreading

PAGE_SIZE = 100


def _visible_lines(request: ProjectRequest) -> QuerySet[VideoLine]:
    lines = VideoLine.objects.filter(video__project=request.project)
    return lines.exclude(video__document__in=gate.withdrawn_documents(request.project))


@require_safe
@project_view(Role.LEAD)
def proofread(request: ProjectRequest, pk: int) -> HttpResponse:
    video = get_object_or_404(request.project.videos.defer("frame"), pk=pk)
    # The order does not depend on what has been proofread, so that no line typos between two pages.
    order = "start_ms" if request.GET.get("order") == "time" else "confidence"
    lines = _visible_lines(request).filter(video=video).defer("picture").annotate(proofreader=F("checked_by__username"))
    page = Paginator(lines.order_by(order, "pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "videos/proofread.html", {"video": video, "page": page, "order": order})


@require_POST
@project_view(Role.LEAD)
def save_line(request: ProjectRequest, pk: int) -> HttpResponse:
    line = get_object_or_404(_visible_lines(request), pk=pk)
    shown = request.POST.get("shown", "")
    typed = request.POST.get("text", "")
    try:
        line = proofreading.proofread_line(line, request.user, shown, typed)
    except Refusal as refusal:
        return JsonResponse({"error": str(refusal), "shown": line.text}, status=refusal.http_status)
    return JsonResponse({"shown": line.text})


@require_safe
@project_view(Role.LEAD)
def picture(request: ProjectRequest, pk: int) -> HttpResponse:
    line = get_object_or_404(_visible_lines(request), pk=pk)
    return HttpResponse(bytes(line.picture), content_type="image/jpeg")
