"""Gold sentences: finals that a senior holds up as right, for training reviewers and for spot checks."""

from collections.abc import Sequence

from annotation import answers, gate
from annotation.answers import Entry
from annotation.models import Annotation, Gold, Kind, SentenceState, Status
from annotation.models.work import States
from annotation.reviewing import admission
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.review_settings import settings_of
from annotation.reviewing.reviews import Ticket, last_of, new_entry
from annotation.sentences import states
from corpus.accounts.access import has_role
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.records import Answer, clean_form_text


def choose(project: Project, user: User, sentence_id: int, explanation: Explanation) -> None:
    """Makes the sentence gold, or gives a gold sentence another explanation."""
    with states.changing(project, sentence_id) as (state, _history):
        if state.status != Status.FINAL:
            raise Refusal(_("Only a final can be gold."))
        explanation.require_current(state.final_id, stored_explanation(sentence_id))
        Gold.objects.update_or_create(
            pk=sentence_id, defaults={"chosen_by": user, "explanation": clean_form_text(explanation.text)}
        )


def remove(project: Project, sentence_id: int, shown: Explanation) -> None:
    """Ends the sentence's time as gold, unless its final or its explanation is newer than what was shown."""
    with states.changing(project, sentence_id) as (state, _history):
        shown.require_current(state.final_id, stored_explanation(sentence_id))
        Gold.objects.filter(pk=sentence_id).delete()


def follow_ruling(
    state: SentenceState, history: Sequence[Entry], answer: Answer, explanation: Explanation | None
) -> None:
    """An explanation may argue against a new answer, so a ruling that changes the gold answer has to bring one: new
    words, or the old ones confirmed. Call it under the sentence's lock, before the ruling joins the history."""
    stored = stored_explanation(state.pk)
    if explanation:
        explanation.require_current(None, stored)
        if not Gold.objects.filter(pk=state.pk).update(explanation=clean_form_text(explanation.text)):
            raise Refusal(
                _("The sentence is no longer gold, so nothing was saved. You wrote: {text}", text=explanation.text)
            )
    elif stored and not _is_gold_answer(state, history, answer):
        raise Refusal(
            _("Not saved yet: this changes a gold answer. Correct its explanation, or tick that it still holds.")
        )


def _is_gold_answer(state: SentenceState, history: Sequence[Entry], answer: Answer) -> bool:
    """It is read from the history, because a flagged sentence has no final."""
    _row, gold_answer = last_of(history, Kind.RULING) or states.leading_review(state, history) or (None, None)
    return gold_answer is not None and answers.agree(gold_answer, answer)


def note_on_ruling(sentence_id: int) -> str:
    """What to tell a senior who has just ruled on a gold sentence. Empty for any other."""
    is_gold = Gold.objects.filter(pk=sentence_id).exists()
    return _("Your ruling is the final, and the gold answer from now on.") if is_gold else ""


def stored_explanation(sentence_id: int) -> str:
    """As it was written, so for seniors only. Empty if the sentence is not gold."""
    return Gold.objects.filter(pk=sentence_id).values_list("explanation", flat=True).first() or ""


def explanation_of(project: Project, state: SentenceState) -> str:
    """For a trainee: without what quotes a withheld sentence."""
    return gate.remark(project, stored_explanation(state.pk), state.sentence.spoken_text)


def is_current(state: SentenceState) -> bool:
    """False also while a gold sentence has no final, as when it is flagged or excluded."""
    return state.status == Status.FINAL and Gold.objects.filter(pk=state.pk).exists()


def untried(project: Project, user: User) -> States:
    """What practice and spot checks may use. It is nothing while the person's entry test needs the gold."""
    if not admission.standing_of(project, user).may_use_up_gold:
        return gate.sentences(project).none()
    finals = gate.sentences(project).filter(gate.untried_gold(user), status=Status.FINAL)
    return finals.exclude(skips__user=user).select_related("sentence__document").order_by("pk")


def has_untried(project: Project, user: User) -> bool:
    return admission.gold_of(project).filter(gate.untried_gold(user)).exists()


def spot_check(project: Project, user: User) -> SentenceState | None:
    """A gold sentence, if the reviewer has done enough since the last one."""
    if not Gold.objects.filter(sentence__state__project=project).exists() or has_role(user, project, Role.SENIOR):
        return None
    first_saves = Annotation.unfiltered.filter(author=user, sentence__state__project=project, parent=None)
    spot_checks_done = first_saves.filter(kind=Kind.PRACTICE, spot_check=True).count()
    reviews_done = first_saves.filter(kind=Kind.REVIEW).count()
    spot_checks_due = reviews_done * settings_of(project).spot_checks // 100
    return untried(project, user).first() if spot_checks_due > spot_checks_done else None


def save_practice(
    project: Project, user: User, ticket: Ticket, answer: Answer, seconds: float | None, spot: bool
) -> None:
    """Only the first try is kept, and it never changes the sentence."""
    with states.changing(project, ticket.sentence_id) as (state, history):
        answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
        if not last_of(history, Kind.PRACTICE, user):
            if spot:
                admission.require(project, user)
            elif not admission.standing_of(project, user).may_use_up_gold:
                raise Conflict(_("The remaining gold is kept for your entry test, so your answer was not saved."))
            row, _answer = new_entry(Kind.PRACTICE, user, ticket, answer, history, seconds)
            row.spot_check = spot
            history.append((row, answer))
