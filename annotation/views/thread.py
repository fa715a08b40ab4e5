"""One sentence: its history, its discussion, and the ruling. Opening it changes nothing."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation import answers, gate
from annotation.models import Exclusion, Flag, Gold, Kind, Repair, SentenceState, Status
from annotation.repairing import repairs
from annotation.reviewing import adjudication, discussion, examples, exclusions, gold, queue, reviews
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.open_sentence import task_for
from annotation.sentences import states
from annotation.web import answer_forms, repair_panel, tickets
from annotation.web.answer_forms import state_or_404
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.projects import guidelines
from corpus.text.records import Answer
from corpus.web.params import whole_number

PURPOSE = "ruling"

# When it happened, what kind of thing it is, the thing, and the person who did it.
Event = tuple[datetime, str, Any, Any]


@project_view(Role.REVIEWER)
def sentence(request: ProjectRequest, pk: int) -> HttpResponse:
    if repairs.is_replaced(request.project, pk):
        return _after_replacement(request, pk)
    state = state_or_404(request, pk)
    if request.method != "POST":
        return _page(request, state)
    try:
        if request.POST.get("action") in repair_panel.ACTIONS and request.role >= Role.SENIOR:
            first = repair_panel.repair(request, pk)
            messages.success(request, repair_panel.outcome(state.sentence, first))
            pk = first.pk
        else:
            messages.success(request, _act(request, state))
    except Refusal as refusal:
        response = _page(request, state_or_404(request, pk), refusal)
        response.status_code = refusal.http_status
        return response
    return redirect("sentence", request.project.name, pk)


def _after_replacement(request: ProjectRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        messages.error(request, answer_forms.why_gone(request, pk))
    else:
        messages.info(request, _("That sentence has been replaced since."))
    if successor := repairs.successor(request.project, pk):
        return redirect("sentence", request.project.name, successor)
    return redirect("sentences", request.project.name)


def _act(request: ProjectRequest, state: SentenceState) -> str:
    project, user, comment = request.project, request.user, request.POST.get("comment", "")
    match request.POST.get("action"):
        case "flag":
            ticket = reviews.Ticket(state.pk, slot_id=queue.slot_for(user, state))
            discussion.raise_flag(project, user, ticket, comment, reason=request.POST.get("flag_reason", ""))
            return _("Flagged for discussion")
        case "reply":
            flag = get_object_or_404(state.sentence.flags.order_by("-pk")[:1])
            discussion.reply(project, user, flag, comment)
            return _("Your reply is posted.")
        case "withdraw":
            discussion.withdraw_flag(project, user, state.pk, whole_number(request.POST, "shown"))
            return _("The flag is withdrawn.")
        case "rule":
            ticket = tickets.read(request, PURPOSE)
            if ticket.sentence_id != state.pk:
                raise PermissionDenied
            answer, reason = answer_forms.posted_answer(request), request.POST.get("why", "")
            adjudication.rule(project, user, ticket, answer, reason, answer_forms.posted_seconds(request))
            return gold.note_on_ruling(state.pk) or _("Your ruling is the final.")
        case "sensitive" as reason:  # which every member may give
            return exclusions.in_words(exclusions.exclude(project, user, state.pk, reason))
        case "exclude" | "example" | "gold" | "ungold" if request.role < Role.SENIOR:
            raise PermissionDenied
        case "example":
            examples.add(project, user, state, _posted_explanation(request, "example_reason"))
            return _("The guideline now has this example.")
        case "gold":
            gold.choose(project, user, state.pk, _posted_explanation(request, "explanation"))
            return _("Saved")
        case "ungold":
            Gold.objects.filter(pk=state.pk).delete()
            return _("Saved")
        case "exclude":
            return exclusions.in_words(exclusions.exclude(project, user, state.pk, request.POST.get("reason", "")))
        case "bring-back":
            exclusions.bring_back(project, user, state.pk, whole_number(request.POST, "shown"))
            if still := gate.counted(project).filter(pk=state.pk).values_list("exclusion__reason", flat=True).first():
                return _(
                    "That exclusion is lifted. It stays excluded as: {reason}.", reason=Exclusion.Reason(still).label
                )
            return _("The sentence is back in the corpus.")
    raise BadRequest


def _posted_explanation(request: ProjectRequest, field: str) -> Explanation:
    posted = request.POST
    return Explanation(posted.get(field, ""), whole_number(posted, "shown_final") or None, posted.get("shown_text"))


def _page(request: ProjectRequest, state: SentenceState, error: Refusal | None = None) -> HttpResponse:
    project, user = request.project, request.user
    history = states.history_of(state.pk, project.scheme)
    ruling = reviews.last_of(states.current_history(state, history), Kind.RULING)
    ticket = reviews.Ticket(
        state.pk,
        state.draft_id,
        ruling[0].pk if ruling else None,
        guideline=guidelines.version(project),
        flag_id=state.flag_id,
    )
    discussion.mark_read(user, state)
    events = _events(request, state, history)
    shown = gate.visible(project, user, state, history)
    restored = [entry for entry in shown if entry[0].pk == whole_number(request.GET, "restore")]
    start = (restored or shown)[-1][1] if shown else Answer(state.sentence.spoken_text)
    draft = next((answer for row, answer in shown if row.pk == state.draft_id), None)
    if request.POST.get("action") == "rule":
        start = answer_forms.posted_answer(request)
        if not isinstance(error, Conflict):
            ticket = tickets.read(request, PURPOSE)
    flag = state.flag if state.flag and (not state.peers_hidden or state.flag.raised_by_id == user.pk) else None
    undoable = state.exclusion.author_id if state.exclusion else flag.raised_by_id if flag else None
    senior, withdrawn = request.role >= Role.SENIOR, gate.is_withdrawn(state.sentence.document)
    context = answer_forms.answer_form(request, state, ticket, start, draft) | {
        "unsaved": bool(restored) or request.POST.get("action") == "rule",
        "events": events,
        "replaced": [old for _time, kind, thing, _person in events if kind == "repair" for old in thing[1]],
        "flag": flag,
        "gold": Gold.objects.filter(pk=state.pk).first(),
        "error": error,
        "withheld": gate.why_withheld(state),
        "withdrawn": withdrawn,
        "may_review": not (ruling or state.exclusion or withdrawn) and task_for(user, state),
        "may_undo": (state.exclusion or flag) and discussion.may_undo(project, user, undoable),
        "may_rule": senior and not withdrawn and state.status not in (Status.OPEN, Status.EXCLUDED),
        "must_defer": senior and adjudication.must_defer(project, user, states.current_history(state, history)),
        "ticket": tickets.sign(request, PURPOSE, ticket) if senior else "",
    }
    if senior and state.final:
        example = examples.example_of(project, state)
        context |= {"example": example, "example_reason": example.reason if example else examples.likely_reason(state)}
    return render(request, "sentences/thread.html", context)


def _events(request: ProjectRequest, state: SentenceState, history: list[answers.Entry]) -> list[Event]:
    """What happened to the sentence, and to those that repairs made it from."""
    project, user = request.project, request.user
    made_by = repairs.ancestors(state.sentence)
    # A sentence that was split holds the text of each of its parts, so it goes once one of them is withheld.
    before = {repair.pk: list(repair.old.all()) if _may_read_old(request, state, repair) else [] for repair in made_by}
    texts = {old.pk: old.spoken_text for olds in before.values() for old in olds}
    # After a slip, the new sentence has copies of the old one's answers.
    ended = [old.pk for repair in made_by if not repair.kept_answers for old in before[repair.pk]]
    entries = [*(entry for pk in ended for entry in states.history_of(pk, project.scheme)), *history]
    texts[state.pk] = state.sentence.spoken_text
    events: list[Event] = []
    flags = Flag.objects.filter(sentence__in=texts).select_related("raised_by", "closed_by")
    for flag in flags.prefetch_related("comments__author"):
        events.append((flag.created_at, "flag", flag, flag.raised_by))
        comments = flag.comments.all()
        shown = comments if request.role >= Role.SENIOR else discussion.as_shown(project, state, comments)
        events += [(comment.created_at, "comment", comment, comment.author) for comment in shown]
        if flag.closed_at:
            events.append((flag.closed_at, "closed", flag, flag.closed_by))
    for exclusion in state.sentence.exclusions.select_related("author", "lifted_by"):
        events.append((exclusion.created_at, "excluded", exclusion, exclusion.author))
        if exclusion.lifted_at:
            events.append((exclusion.lifted_at, "lifted", exclusion, exclusion.lifted_by))
    if not gate.sees_peers(user, state):
        threads = gate.own_threads(user, state)
        events = [
            event for event in events if event[3] == user or event[2] == state.exclusion or _flag_of(event) in threads
        ]
    events += [(again.created_at, "reopened", again, again.author) for again in state.sentence.reopenings.all()]
    events += [(repair.created_at, "repair", (repair, before[repair.pk]), repair.author) for repair in made_by]
    for row, answer in gate.visible(project, user, state, entries):
        events.append((row.created_at, "annotation", (row, answer, texts[row.sentence_id]), row.author))
    return sorted(events, key=lambda event: event[0])


def _flag_of(event: Event) -> int | None:
    _time, kind, thing, _person = event
    return {"comment": getattr(thing, "flag_id", None), "flag": thing.pk, "closed": thing.pk}.get(kind)


def _may_read_old(request: ProjectRequest, state: SentenceState, repair: Repair) -> bool:
    project = request.project
    if request.role >= Role.SENIOR or not project.withheld_stamp:
        return True
    withheld = gate.counted(project).filter(gate.SENSITIVE, pk__in=repairs.heirs(repair))
    excluders = withheld.values_list("exclusion__author", flat=True)
    if excluders:
        return all(gate.may_read_sensitive(request.user, request.role, author) for author in excluders)
    passages = gate.withheld_passages(project)
    return not any(passages.are_in(old.spoken_text, state.sentence.spoken_text) for old in repair.old.all())
