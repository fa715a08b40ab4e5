"""What the buttons of a sentence's page do, other than a repair."""

from django.core.exceptions import BadRequest, PermissionDenied
from django.shortcuts import get_object_or_404

from annotation import gate
from annotation.models import Exclusion, SentenceState
from annotation.reviewing import discussion, examples, exclusions, gold, queue
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_forms, ruling_form, tickets
from corpus.accounts.access import ProjectRequest
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web.params import whole_number

SENIOR_ACTIONS = ("exclude", "example", "gold", "ungold")


def carry_out(request: ProjectRequest, state: SentenceState) -> str:
    """Returns what was done, in words."""
    project, user = request.project, request.user
    action = request.POST.get("action")
    comment = request.POST.get("comment", "")
    if action in SENIOR_ACTIONS and request.role < Role.SENIOR:
        raise PermissionDenied
    match action:
        case "flag":
            ticket = Ticket(state.pk, slot_id=queue.slot_for(user, state))
            discussion.raise_flag(project, user, ticket, comment, reason=request.POST.get("flag_reason", ""))
            return _("Flagged for discussion")
        case "reply":
            last_flag = get_object_or_404(state.sentence.flags.order_by("-pk")[:1])
            discussion.reply(project, user, last_flag, comment)
            return _("Your reply is posted.")
        case "withdraw":
            discussion.withdraw_flag(project, user, state.pk, whole_number(request.POST, "shown"))
            return _("The flag is withdrawn.")
        case "rule":
            return _rule(request, state)
        case "example":
            examples.add(project, user, state, _posted_explanation(request, "example_reason"))
            return _("The guideline now has this example.")
        case "gold":
            gold.choose(project, user, state.pk, _posted_explanation(request, "explanation"))
            return _("Saved")
        case "ungold":
            gold.remove(project, state.pk, _posted_explanation(request, "shown_text"))
            return _("Saved")
        case "sensitive":  # the one reason that every member may give
            return exclusions.in_words(exclusions.exclude(project, user, state.pk, "sensitive"))
        case "exclude":
            return exclusions.in_words(exclusions.exclude(project, user, state.pk, request.POST.get("reason", "")))
        case "bring-back":
            return _bring_back(request, state)
    raise BadRequest


def _rule(request: ProjectRequest, state: SentenceState) -> str:
    ticket = tickets.read(request, tickets.RULING)
    if ticket.sentence_id != state.pk:
        raise PermissionDenied
    ruling_form.rule(request, ticket, answer_forms.posted_answer(request))
    return gold.note_on_ruling(state.pk) or _("Your ruling is the final.")


def _bring_back(request: ProjectRequest, state: SentenceState) -> str:
    exclusions.bring_back(request.project, request.user, state.pk, whole_number(request.POST, "shown"))
    reason = gate.counted(request.project).filter(pk=state.pk).values_list("exclusion__reason", flat=True).first()
    if reason:
        return _("That exclusion is lifted. It stays excluded as: {reason}.", reason=Exclusion.Reason(reason).label)
    return _("The sentence is back in the corpus.")


def _posted_explanation(request: ProjectRequest, field: str) -> Explanation:
    return Explanation(
        request.POST.get(field, ""),
        shown_final_id=whole_number(request.POST, "shown_final") or None,
        shown_text=request.POST.get("shown_text"),
    )
