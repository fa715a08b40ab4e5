"""Flags, their threads, and a senior's ruling."""

from collections.abc import Sequence

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from annotation import answers, states
from annotation.models import Comment, Flag, Kind, SentenceState, Status
from annotation.models.work import States
from annotation.reviews import Screen, last_of, new_entry
from corpus.access import has_role, people_with
from corpus.language import _
from corpus.models import Project, Role, User
from corpus.records import Answer, typed_text
from corpus.refusal import Conflict, Refusal


def awaiting_ruling(project: Project) -> States:
    waiting = SentenceState.objects.of(project).filter(status__in=[Status.FLAGGED, Status.DISPUTED])
    return waiting.select_related("sentence__document", "flag__raised_by").prefetch_related("flag__comments").in_order()


def raise_flag(project: Project, user: User, screen: Screen, text: str, typed: Answer | None = None) -> None:
    """Opens a discussion, or joins the open one. What the person had changed so far is kept as a proposal."""
    with states.changing(project, screen.sentence_id) as (state, history):
        if state.exclusion_id:
            raise Conflict(_("This sentence is excluded. Bring it back before you discuss it."))
        if state.flag is None:
            state.flag = Flag.objects.create(sentence=state.sentence, raised_by=user)
        _comment(state.flag, user, text)
        if typed and typed.written_text.strip():
            typed = answers.checked(typed, state.sentence.spoken_text, project.scheme)
            seen = [a for row, a in history if row.pk == screen.draft_id or row.author_id == user.pk]
            if typed not in (*seen, Answer(state.sentence.spoken_text)):
                history.append(new_entry(Kind.PROPOSAL, user, screen, typed, history, None))


def reply(project: Project, user: User, flag: Flag, text: str) -> None:
    """A reply that arrives just after the ruling still joins the thread."""
    with states.changing(project, flag.sentence_id):
        _comment(flag, user, text)


def _comment(flag: Flag, user: User, text: str) -> None:
    if not (text := typed_text(text)):
        raise Refusal(_("Write a comment first."))
    if flag.comments.values_list("author", "text").last() != (user.pk, text):  # else it was sent twice
        Comment.objects.create(flag=flag, author=user, text=text)


def may_undo(project: Project, user: User, author_id: int) -> bool:
    """A flag or an exclusion can be taken back by whoever made it, or by a senior."""
    return author_id == user.pk or has_role(user, project, Role.SENIOR)


def withdraw_flag(project: Project, user: User, sentence_id: int) -> None:
    with states.changing(project, sentence_id) as (state, _history):
        if state.flag and not may_undo(project, user, state.flag.raised_by_id):
            raise PermissionDenied
        close_flag(state, user)


def close_flag(state: SentenceState, user: User) -> None:
    state.sentence.flags.filter(closed_at=None).update(closed_by=user, closed_at=timezone.now())
    state.flag = None


def must_defer(project: Project, user: User, history: Sequence[answers.Entry]) -> bool:
    """Nobody rules on their own review while someone else could."""
    reviewers = {row.author_id for row, _answer in history if row.kind == Kind.REVIEW and row.author_id}
    others = people_with(project, Role.SENIOR).exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    return user.pk in reviewers and others.exclude(pk__in=reviewers).exists()


def rule(
    project: Project, user: User, screen: Screen, answer: Answer, reason: str = "", seconds: float | None = None
) -> None:
    """Sets the final, and closes any open flag."""
    if not has_role(user, project, Role.SENIOR):
        raise PermissionDenied
    with states.changing(project, screen.sentence_id, check_as=user) as (state, history):
        answer = answers.checked(answer, state.sentence.spoken_text, project.scheme)
        last = last_of(history, Kind.VERDICT)
        if state.exclusion_id:
            raise Conflict(_("This sentence is excluded, so your answer was not saved."))
        if last and last[0].author_id == user.pk and answers.identical(last[1], answer) and state.flag is None:
            return
        if last and last[0].pk != screen.parent_id:
            raise Conflict(_("Another ruling was made meanwhile. Read it, and save again to replace it."))
        if must_defer(project, user, history):
            raise Refusal(_("You reviewed this sentence, so another senior has to rule on it."))
        if state.flag and reason.strip():
            _comment(state.flag, user, reason)
        history.append(new_entry(Kind.VERDICT, user, screen, answer, history, seconds))
        close_flag(state, user)
