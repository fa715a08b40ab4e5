"""Taking a sentence out of the corpus, and bringing it back."""

from django.core.exceptions import PermissionDenied
from django.utils import timezone

from annotation import states
from annotation.discussion import close_flag, may_undo
from annotation.models import Exclusion, Kind, Status
from corpus.access import has_role
from corpus.language import _
from corpus.models import Project, Role, User
from corpus.refusal import Conflict, Refusal


def exclude(project: Project, user: User, sentence_id: int, reason: str) -> None:
    if reason not in Exclusion.Reason.values:
        raise Refusal(_("Choose a reason for the exclusion."))
    senior = has_role(user, project, Role.SENIOR)
    with states.changing(project, sentence_id) as (state, history):
        if state.exclusion and state.exclusion.reason == reason:
            return
        judged_by_others = any(
            row.kind not in (Kind.DRAFT, Kind.PRACTICE) and row.author_id != user.pk for row, _answer in history
        )
        # Anyone may pull a sensitive sentence at once; nothing else overrides a colleague.
        if reason != Exclusion.Reason.SENSITIVE:
            if state.exclusion:
                raise Conflict(_("This sentence is excluded already, for another reason."))
            if not senior and (judged_by_others or state.flag_id):
                raise Conflict(_("Others have worked on this sentence, so only a senior can exclude it. Use Discuss."))
        if senior and state.status != Status.OPEN:
            close_flag(state, user)
        state.exclusion = Exclusion.objects.create(sentence=state.sentence, reason=reason, author=user)


def bring_back(project: Project, user: User, sentence_id: int) -> None:
    with states.changing(project, sentence_id) as (state, _history):
        if state.exclusion and not may_undo(project, user, state.exclusion.author_id):
            raise PermissionDenied
        standing = state.sentence.exclusions.filter(lifted_at=None).order_by("pk")
        if state.exclusion:
            standing.filter(pk=state.exclusion.pk).update(lifted_by=user, lifted_at=timezone.now())
        state.exclusion = standing.last()  # an earlier one, which "sensitive" had overridden
