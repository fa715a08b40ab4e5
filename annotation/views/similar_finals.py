"""The finals that go against a ruling, and sending them back."""

import re
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation import answers, gate
from annotation.bulk import sending_back
from annotation.models import BulkChange, Kind, SentenceState
from annotation.repairing import lineage
from annotation.reviewing import similar_finals
from annotation.reviewing.similar_finals import Point
from annotation.text.precedents import LabelPoint
from annotation.text.word_treatments import Change
from annotation.web import answer_forms
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role
from corpus.projects.label_names import label_name
from corpus.web.params import whole_number

TICK = re.compile(r"([0-9]{1,15}):([0-9]{1,15})")  # the ids of a sentence and of its final


@never_cache
@project_view(Role.SENIOR)
def like_ruling(request: ProjectRequest, pk: int) -> HttpResponse:
    """The ruling page's script gets only the line that counts them."""
    if lineage.is_replaced(request.project, pk):
        if request.htmx:
            return HttpResponse()
        if request.method == "POST":
            messages.error(request, _("This sentence has been replaced meanwhile, so that was not done."))
        return redirect("sentence", request.project.name, pk)
    state = answer_forms.state_or_404(request, pk)
    if request.method != "POST":
        return _page(request, state)
    try:
        if "undo" in request.POST:
            _undo(request, pk)
        else:
            _send_back(request, pk)
    except Refusal as refusal:
        response = _page(request, answer_forms.state_or_404(request, pk), refusal)
        response.status_code = refusal.http_status
        return response
    return redirect(request.get_full_path())


def _send_back(request: ProjectRequest, pk: int) -> None:
    ticks = filter(None, map(TICK.fullmatch, request.POST.getlist("tick")))
    shown_finals = {int(tick[1]): int(tick[2]) for tick in ticks}
    ruling_id = whole_number(request.POST, "ruling")
    count = sending_back.send_back(
        request.project, request.user, pk, ruling_id, shown_finals, request.POST.get("why", "")
    )
    if count:
        messages.success(request, _("Sentences that return for review: {n}.", n=count))
    if left_count := len(shown_finals) - count:
        messages.info(request, _("Left alone, because they were sent back already or have changed: {n}.", n=left_count))


def _undo(request: ProjectRequest, pk: int) -> None:
    own_actions = sending_back.earlier_actions(request.project, request.user, pk)
    undone, kept = sending_back.undo(
        get_object_or_404(own_actions, pk=whole_number(request.POST, "undo")), request.user
    )
    messages.success(request, _("Sentences that are final again: {n}.", n=undone))
    if kept:
        messages.info(request, _("Left alone, because someone has worked on them since: {n}.", n=kept))


def _page(request: ProjectRequest, state: SentenceState, error: Refusal | None = None) -> HttpResponse:
    project = request.project
    spoken = state.sentence.spoken_text
    ruling = state.final if state.final and state.final.kind == Kind.RULING and not gate.why_withheld(state) else None
    groups = similar_finals.of_ruling(project, state) if ruling else []
    context: dict[str, Any] = {"state": state, "ruling": ruling, "found": sum(len(group.matches) for group in groups)}
    context["is_partial"] = any(group.is_partial for group in groups)
    if request.htmx:
        return render(request, "learning/similar_count.html", context)
    titles = [_title(project, group.point) for group in groups]
    made = Count("changes", filter=Q(changes__result=BulkChange.Result.MADE))
    context |= {
        "groups": list(zip(titles, groups, strict=True)),
        "earlier_actions": sending_back.earlier_actions(project, request.user, state.pk)
        .annotate(n=made)
        .filter(n__gt=0),
        "ticked": request.POST.getlist("tick"),
        "back": _way_back(request, state),
        "error": error,
    }
    if ruling:
        context["ruled"] = gate.answer(project, answers.answer_of(ruling, project.scheme), spoken)
        context["why"] = request.POST.get("why", gate.remark(project, ruling.reason, spoken) or " ".join(titles))
    return render(request, "learning/similar_finals.html", context)


def _way_back(request: ProjectRequest, state: SentenceState) -> str:
    page = request.GET.get("page")
    if page in ("adjudicate", "meeting"):
        return reverse(page, args=[request.project.name], query={"at": whole_number(request.GET, "at")})
    return reverse("sentence", args=[request.project.name, state.pk])


def _title(project: Project, point: Point) -> str:
    """What the ruling did, in words that a reviewer can also read without its sentence."""
    if point is None:
        return _("A ruling rewrites or labels the same words otherwise.")
    if isinstance(point, LabelPoint):
        label = label_name(project.scheme.by_code[point.code])
        if point.is_given:
            return _("A ruling gives the label “{label}” for the same edits.", label=label)
        return _("A ruling gives no label “{label}” for the same edits.", label=label)
    word = point.word
    if point.before or point.after:
        word = f"{point.before}［{point.word}］{point.after}"
    if point.ruled.change == Change.REPLACED:
        return _("A ruling writes “{new}” for “{word}”.", new=point.ruled.replacement, word=word)
    return _("A ruling keeps “{word}”.", word=word) if point.is_kept else _("A ruling drops “{word}”.", word=word)
