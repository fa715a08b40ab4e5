"""Gold sentences: finals that a senior holds up as right, for training reviewers and for spot checks."""

from annotation import answers, gate
from annotation.models import Annotation, Gold, Kind, SentenceState, Status
from annotation.models.work import States
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.reviews import Ticket, last_of, new_entry
from annotation.reviewing.workflow import settings_of
from annotation.sentences import states
from corpus.accounts.access import has_role
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.records import Answer, typed_text


def choose(project: Project, user: User, sentence_id: int, explanation: Explanation) -> None:
    with states.changing(project, sentence_id) as (state, _history):
        if state.status != Status.FINAL:
            raise Refusal(_("Only a final can be gold."))
        stored = Gold.objects.filter(pk=sentence_id).first()
        explanation.check_is_current(state.final_id, stored.explanation if stored else "")
        Gold.objects.update_or_create(
            pk=sentence_id, defaults={"chosen_by": user, "explanation": typed_text(explanation.text)}
        )


def note_on_ruling(sentence_id: int) -> str:
    """What to tell a senior who has just ruled on a gold sentence. Empty for any other."""
    is_gold = Gold.objects.filter(pk=sentence_id).exists()
    return _("Your ruling is the final, and the gold answer from now on.") if is_gold else ""


def explanation_of(project: Project, state: SentenceState) -> str:
    explanation = Gold.objects.filter(pk=state.pk).values_list("explanation", flat=True).first()
    return gate.remark(project, explanation or "", state.sentence.spoken_text)


def untried(project: Project, user: User) -> States:
    finals = gate.sentences(project).filter(gate.untried_gold(user), status=Status.FINAL)
    return finals.exclude(skips__user=user).select_related("sentence__document").order_by("pk")


def has_untried(project: Project, user: User) -> bool:
    """It starts from the few gold sentences, not from the project's many."""
    chosen = Gold.objects.filter(sentence__state__project=project)
    return gate.sentences(project).filter(gate.untried_gold(user), pk__in=chosen.values("pk")).exists()


def spot_check(project: Project, user: User) -> SentenceState | None:
    """A gold sentence, if the reviewer has done enough since the last one."""
    if not Gold.objects.filter(sentence__state__project=project).exists() or has_role(user, project, Role.SENIOR):
        return None
    own = Annotation.unfiltered.filter(author=user, sentence__state__project=project, parent=None)
    done = own.filter(kind=Kind.PRACTICE, spot_check=True).count()
    due = own.filter(kind=Kind.REVIEW).count() * settings_of(project).spot_checks >= 100 * (done + 1)
    return untried(project, user).first() if due else None


def save_practice(
    project: Project, user: User, ticket: Ticket, answer: Answer, seconds: float | None, spot: bool
) -> None:
    """Only the first try is kept, and it never changes the sentence."""
    with states.changing(project, ticket.sentence_id) as (state, history):
        answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
        if not last_of(history, Kind.PRACTICE, user):
            history.append(new_entry(Kind.PRACTICE, user, ticket, answer, history, seconds))
            history[-1][0].spot_check = spot
