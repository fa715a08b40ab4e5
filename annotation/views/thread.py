"""One sentence: its history, its discussion, and the ruling. Opening it changes nothing."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation import adjudication, answers, discussion, exclusions, gold, queue, repairs, reviews, states, visibility
from annotation.models import Flag, Gold, Kind, SentenceState, Status
from annotation.openings import task_for
from annotation.views import forms
from annotation.views.forms import state_or_404
from corpus import guidelines
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.records import Answer
from corpus.refusal import Conflict, Refusal
from corpus.views.fields import whole_number

PURPOSE = "ruling"

# When it happened, what kind of thing it is, the thing, and the person who did it.
Event = tuple[datetime, str, Any, Any]


@project_view(Role.REVIEWER)
def sentence(request: ProjectRequest, pk: int) -> HttpResponse:
    if request.method == "POST" and forms.is_replaced(request, pk):
        messages.error(request, forms.replaced_notice(request))
        return redirect("sentences", request.project.name)
    state = state_or_404(request, pk)
    if request.method != "POST":
        return _page(request, state)
    try:
        if request.POST.get("action") in forms.REPAIRS and request.role >= Role.SENIOR:
            pk = forms.repair(request, pk)
            messages.success(request, _("Repaired"))
        else:
            messages.success(request, _act(request, state))
    except Refusal as refusal:
        response = _page(request, state_or_404(request, pk), refusal)
        response.status_code = refusal.http_status
        return response
    return redirect("sentence", request.project.name, pk)


def _act(request: ProjectRequest, state: SentenceState) -> str:
    project, user, comment = request.project, request.user, request.POST.get("comment", "")
    match request.POST.get("action"):
        case "flag":
            screen = reviews.Screen(state.pk, slot_id=queue.slot_for(user, state))
            discussion.raise_flag(project, user, screen, comment, reason=request.POST.get("flag_reason", ""))
            return _("Flagged for discussion")
        case "reply":
            flag = get_object_or_404(state.sentence.flags.order_by("-pk")[:1])
            discussion.reply(project, user, flag, comment)
            return _("Your reply is posted.")
        case "withdraw":
            discussion.withdraw_flag(project, user, state.pk)
            return _("The flag is withdrawn.")
        case "rule":
            screen = forms.screen_of(request, PURPOSE)
            if screen.sentence_id != state.pk:
                raise PermissionDenied
            answer, reason = forms.posted_answer(request), request.POST.get("why", "")
            adjudication.rule(project, user, screen, answer, reason, forms.posted_seconds(request))
            return _("Your ruling is the final.")
        case "exclude" | "example" | "gold" | "ungold" if request.role < Role.SENIOR:
            raise PermissionDenied
        case "example":
            discussion.add_to_guideline(project, user, state)
            return _("The guideline now has this example.")
        case "gold":
            gold.choose(project, user, state.pk, request.POST.get("explanation", ""))
            return _("Saved")
        case "ungold":
            Gold.objects.filter(pk=state.pk).delete()
            return _("Saved")
        case "exclude":
            exclusions.exclude(project, user, state.pk, request.POST.get("reason", ""))
            return _("Excluded")
        case "bring-back":
            exclusions.bring_back(project, user, state.pk)
            return _("The sentence is back in the corpus.")
    raise BadRequest


def _page(request: ProjectRequest, state: SentenceState, error: Refusal | None = None) -> HttpResponse:
    project, user = request.project, request.user
    history = states.history_of(state.pk, project.scheme)
    verdict = reviews.last_of(states.standing(state, history), Kind.VERDICT)
    screen = reviews.Screen(
        state.pk,
        state.draft_id,
        verdict[0].pk if verdict else None,
        guideline=guidelines.version(project),
        flag_id=state.flag_id,
    )
    discussion.mark_read(user, state)
    events = _events(request, state, history)
    shown = visibility.visible(user, state, history)
    restored = [entry for entry in shown if entry[0].pk == whole_number(request.GET, "restore")]
    start = (restored or shown)[-1][1] if shown else Answer(state.sentence.spoken_text)
    draft = next((answer for row, answer in shown if row.pk == state.draft_id), None)
    if request.POST.get("action") == "rule":
        start = forms.posted_answer(request)
        if not isinstance(error, Conflict):
            screen = forms.screen_of(request, PURPOSE)
    flag = state.flag if state.flag and (not state.veiled or state.flag.raised_by_id == user.pk) else None
    undoable = state.exclusion.author_id if state.exclusion else flag.raised_by_id if flag else None
    senior = request.role >= Role.SENIOR
    context = forms.answer_form(request, state, visibility.context_for(user, state), start, draft) | {
        "unsaved": bool(restored or error),
        "events": events,
        "flag": flag,
        "gold": Gold.objects.filter(pk=state.pk).first(),
        "error": error,
        "may_review": not verdict and not state.exclusion and task_for(user, state),
        "may_undo": (state.exclusion or flag) and discussion.may_undo(project, user, undoable),
        "may_rule": senior and state.status not in (Status.OPEN, Status.EXCLUDED),
        "must_defer": senior and adjudication.must_defer(project, user, states.standing(state, history)),
        "ticket": forms.ticket_for(request, PURPOSE, screen) if senior else "",
    }
    return render(request, "sentences/thread.html", context)


def _events(request: ProjectRequest, state: SentenceState, history: list[answers.Entry]) -> list[Event]:
    """What happened to the sentence, and to those that repairs made it from."""
    user, scheme = request.user, request.project.scheme
    made_by = repairs.ancestors(state.sentence)
    texts = {old.pk: old.spoken_text for repair in made_by for old in repair.old.all()}
    entries = [*(entry for pk in texts for entry in states.history_of(pk, scheme)), *history]
    texts[state.pk] = state.sentence.spoken_text
    events: list[Event] = []
    flags = Flag.objects.filter(sentence__in=texts).select_related("raised_by", "closed_by")
    for flag in flags.prefetch_related("comments__author"):
        events.append((flag.created_at, "flag", flag, flag.raised_by))
        events += [(comment.created_at, "comment", comment, comment.author) for comment in flag.comments.all()]
        if flag.closed_at:
            events.append((flag.closed_at, "closed", flag, flag.closed_by))
    for exclusion in state.sentence.exclusions.select_related("author", "lifted_by"):
        events.append((exclusion.created_at, "excluded", exclusion, exclusion.author))
        if exclusion.lifted_at:
            events.append((exclusion.lifted_at, "lifted", exclusion, exclusion.lifted_by))
    if not visibility.sees_peers(user, state):
        events = [event for event in events if event[3] == user or event[2] == state.exclusion]
    events += [(again.created_at, "reopened", again, again.author) for again in state.sentence.reopenings.all()]
    events += [(repair.created_at, "repair", repair, repair.author) for repair in made_by]
    for row, answer in visibility.visible(user, state, entries):
        events.append((row.created_at, "annotation", (row, answer, texts[row.sentence_id]), row.author))
    return sorted(events, key=lambda event: event[0])
