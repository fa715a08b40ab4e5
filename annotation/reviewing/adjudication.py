"""The second round, and a senior's ruling."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet
from rapidfuzz.distance import Levenshtein

from annotation import answers, gate
from annotation.answers import Entry
from annotation.models import Annotation, Kind, Status
from annotation.models.work import States
from annotation.reviewing import discussion
from annotation.reviewing.reviews import Ticket, last_of, new_entry
from annotation.sentences import states
from corpus.accounts.access import has_role, people_with
from corpus.accounts.users import CAN_SIGN_IN
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.records import Answer

ANSWERS = (Kind.REVIEW, Kind.SECOND_ROUND)


def save_second_round(
    project: Project,
    user: User,
    ticket: Ticket,
    questions: Sequence[bool],
    answer: Answer,
    seconds: float | None = None,
) -> None:
    """`questions` are CS2W's three: types and spans right, meaning kept, edits match the labels. `screen.parent_id`
    is the review that was checked. On any no, `answer` is the checker's own annotation, and a senior decides."""
    with states.changing(project, ticket.sentence_id, check_as=user) as (state, history):
        answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
        own, review = last_of(history, Kind.SECOND_ROUND, user), last_of(history, Kind.REVIEW)
        if own and own[0].parent_id == ticket.parent_id and answers.identical(own[1], answer):
            return
        if state.status != Status.CHECKING or review is None or review[0].pk != ticket.parent_id:
            raise Conflict(_("This sentence has changed meanwhile, so your check was not saved."))
        if last_of(history, Kind.REVIEW, user):
            raise Refusal(_("You reviewed this sentence, so someone else has to check it."))
        if all(questions) != answers.agree(review[1], answer):
            raise Refusal(_("Answer no to a question and correct the annotation, or do neither."))
        history.append(new_entry(Kind.SECOND_ROUND, user, ticket, answer, history, seconds))
        history[-1][0].questions = list(questions)


def disputes(project: Project, user: User) -> States:
    """What this senior may rule on. Label disputes come first, since two free rewrites nearly always differ."""
    answered = Annotation.unfiltered.filter(sentence=OuterRef("pk"), kind__in=ANSWERS, pk__gt=OuterRef("since"))
    theirs = Annotation.unfiltered.filter(
        sentence=OuterRef(OuterRef("pk")), kind__in=ANSWERS, pk__gt=OuterRef(OuterRef("since")), author=OuterRef("pk")
    )
    someone_else = Exists(_seniors(project).filter(~Exists(theirs)))
    waiting = gate.sentences(project).filter(status=Status.DISPUTED)
    return waiting.exclude(Exists(answered.filter(author=user)) & someone_else).order_by("-label_dispute", "pk")


def must_defer(project: Project, user: User, history: Sequence[Entry]) -> bool:
    """Nobody rules on their own review while someone else could."""
    reviewers = {row.author_id for row, _answer in history if row.kind in ANSWERS and row.author_id}
    return user.pk in reviewers and _seniors(project).exclude(pk__in=reviewers).exists()


def _seniors(project: Project) -> QuerySet[User]:
    return people_with(project, Role.SENIOR).filter(CAN_SIGN_IN)


def tie_winner(spoken_text: str, versions: Sequence[Entry]) -> Entry:
    """CS2W B.4, where all are right: the smallest edit distance, and then the earliest round."""
    return min(versions, key=lambda entry: Levenshtein.distance(spoken_text, entry[1].written_text))


def rule(
    project: Project,
    user: User,
    ticket: Ticket,
    answer: Answer,
    reason: str = "",
    seconds: float | None = None,
    all_right: bool = False,
) -> None:
    """Sets the final, and closes any open flag."""
    if not has_role(user, project, Role.SENIOR):
        raise PermissionDenied
    with states.changing(project, ticket.sentence_id, check_as=user) as (state, history):
        answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
        last = last_of(history, Kind.RULING)
        if state.exclusion_id:
            raise Conflict(_("This sentence is excluded, so your answer was not saved."))
        if last and last[0].author_id == user.pk and answers.identical(last[1], answer) and state.flag is None:
            return
        if last and last[0].pk != ticket.parent_id:
            raise Conflict(_("Another ruling was made meanwhile. Read it, and save again to replace it."))
        if state.status == Status.OPEN and state.wanted > 1:
            raise Conflict(_("This sentence still waits for an independent review."))
        if state.flag_id not in (None, ticket.flag_id):
            raise Conflict(_("Someone has flagged this sentence meanwhile. Read why, and rule again."))
        if must_defer(project, user, history):
            raise Refusal(_("You reviewed this sentence, so another senior has to rule on it."))
        # A reason joins its discussion even if that was closed while it was typed.
        if flag := state.flag or (state.sentence.flags.order_by("pk").last() if reason.strip() else None):
            discussion.announce_ruling(project, flag, user, reason)
        history.append(new_entry(Kind.RULING, user, ticket, answer, history, seconds))
        history[-1][0].all_right = all_right
        discussion.close_flag(state, user)
