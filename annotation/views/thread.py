"""A sentence's page: its history, its discussion, and the ruling."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation import gate
from annotation.answers import Entry, answer_of
from annotation.models import Flag, Gold, Kind, SentenceState, Status
from annotation.repairing import lineage
from annotation.reviewing import adjudication, discussion, examples, reviews
from annotation.reviewing.open_sentence import task_for
from annotation.sentences import states
from annotation.web import (
    answer_context,
    answer_forms,
    history_events,
    repair_panel,
    ruling_form,
    thread_actions,
    tickets,
    unsaved_work,
)
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.projects import guidelines
from corpus.text.records import Answer
from corpus.web.params import whole_number


@project_view(Role.REVIEWER, while_archived=answer_forms.excludes_as_sensitive)
def sentence(request: ProjectRequest, pk: int) -> HttpResponse:
    if lineage.is_replaced(request.project, pk):
        return _redirect_to_successor(request, pk)
    state = answer_forms.state_or_404(request, pk)
    if request.method != "POST":
        return _page(request, state)
    try:
        if request.POST.get("action") in repair_panel.ACTIONS and request.role >= Role.SENIOR:
            repaired = repair_panel.repair(request, state.sentence)
            message = repair_panel.outcome(state.sentence, repaired)
            pk = repaired.pk
        else:
            message = thread_actions.carry_out(request, state)
    except Refusal as refusal:
        response = _page(request, answer_forms.state_or_404(request, pk), refusal)
        response.status_code = refusal.http_status
        return response
    messages.success(request, message)
    return redirect("sentence", request.project.name, pk)


def _redirect_to_successor(request: ProjectRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        messages.error(request, answer_forms.replaced_message(request))
    else:
        messages.info(request, _("That sentence has been replaced since."))
    if successor := lineage.successor(request.project, pk):
        return redirect("sentence", request.project.name, successor)
    return redirect("sentences", request.project.name)


def _page(request: ProjectRequest, state: SentenceState, error: Refusal | None = None) -> HttpResponse:
    history = states.history_of(state.pk, request.project.scheme)
    is_ruled = reviews.last_of(states.current_history(state, history), Kind.RULING) is not None
    withdrawn = gate.is_withdrawn(state.sentence.document)
    discussion.mark_read(request.user, state)
    events = history_events.of_sentence(request, state, history)
    flag = _visible_flag(request, state)
    replaced = [old for event in events for old in event.replaced]
    context = _answer_form_context(request, state, history, error) | {
        "events": events,
        "replaced": replaced,
        "unsent_names": unsaved_work.text_names(request, [state.pk, *(old.pk for old in replaced)]),
        "flag": flag,
        "error": error,
        "withheld": gate.why_withheld(state),
        "withdrawn": withdrawn,
        "may_review": not (is_ruled or state.exclusion or withdrawn) and task_for(request.user, state) is not None,
        "may_undo": _may_undo(request, state, flag),
    }
    if request.role >= Role.SENIOR and not withdrawn:
        context |= _senior_context(request, state, history)
    return render(request, "sentences/thread.html", context)


def _visible_flag(request: ProjectRequest, state: SentenceState) -> Flag | None:
    if state.flag and state.peers_hidden and state.flag.raised_by_id != request.user.pk:
        return None
    return state.flag


def _may_undo(request: ProjectRequest, state: SentenceState, flag: Flag | None) -> bool:
    """Whether the person may lift the exclusion, or if there is none, withdraw the flag."""
    if state.exclusion:
        return discussion.may_undo(request.project, request.user, state.exclusion.author_id)
    return flag is not None and discussion.may_undo(request.project, request.user, flag.raised_by_id)


def _answer_form_context(
    request: ProjectRequest, state: SentenceState, history: list[Entry], error: Refusal | None
) -> dict[str, Any]:
    """The ruling's form holds what was refused, or else a restored version, the final, or the newest one."""
    entries = gate.visible(request.project, request.user, state, history)
    visible = {row.pk: answer for row, answer in entries}
    restored = visible.get(whole_number(request.GET, "restore"))
    refused = answer_forms.posted_answer(request) if request.POST.get("action") == "rule" else None
    standing = [answer for row, answer in entries if not row.undone_at]
    newest = standing[-1] if standing else Answer(state.sentence.spoken_text)
    # Only a conflict, which tells the senior to read what is new, moves the ticket on.
    if refused and not isinstance(error, Conflict):
        ticket = tickets.read(request, tickets.RULING)
    else:
        ticket = _new_ticket(request, state, states.current_history(state, history))
    answer = refused or restored or visible.get(state.final_id or 0) or newest
    draft = visible.get(state.draft_id) if state.draft_id else None
    return answer_context.for_form(request, state, ticket, answer, draft) | {
        "unsaved": bool(refused or restored),
        "ticket": tickets.sign(request, tickets.RULING, ticket) if request.role >= Role.SENIOR else "",
    }


def _new_ticket(request: ProjectRequest, state: SentenceState, current_history: list[Entry]) -> reviews.Ticket:
    ruling, _answer = reviews.last_of(current_history, Kind.RULING) or (None, None)
    return reviews.Ticket(
        state.pk,
        draft_id=state.draft_id,
        parent_id=ruling.pk if ruling else None,
        guideline=guidelines.version(request.project),
        flag_id=state.flag_id,
        last_answer_id=adjudication.last_answer_id(current_history),
    )


def _senior_context(request: ProjectRequest, state: SentenceState, history: list[Entry]) -> dict[str, Any]:
    gold = Gold.objects.filter(pk=state.pk).first()
    context = ruling_form.notes_context(request, gold.explanation if gold else "") | {
        "gold": gold,
        "may_rule": state.status not in (Status.OPEN, Status.EXCLUDED),
        "must_defer": adjudication.must_defer(request.project, request.user, states.current_history(state, history)),
    }
    if state.final:
        example = examples.example_of(request.project, state)
        context["example"] = example
        context["example_reason"] = example.reason if example else examples.likely_reason(state)
        if example and example.reason:
            scheme = request.project.scheme
            context["reason_is_hidden"] = not examples.reason_holds(example, answer_of(state.final, scheme), scheme)
    return context
