"""A senior's ruling, and which disputed sentences wait for one."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet
from rapidfuzz.distance import Levenshtein

from annotation import answers, gate
from annotation.answers import Entry
from annotation.models import Annotation, Kind, SentenceState, Status
from annotation.models.work import States
from annotation.reviewing import discussion, gold
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.reviews import Ticket, last_of, new_entry
from annotation.sentences import states
from corpus.accounts.access import has_role, users_with_role
from corpus.accounts.users import CAN_SIGN_IN
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.records import Answer, clean_form_text

ANSWER_KINDS = (Kind.REVIEW, Kind.SECOND_ROUND)


def disputes(project: Project, user: User) -> States:
    """What this senior may rule on. Label disputes come first, since two free rewrites nearly always differ."""
    annotations = Annotation.unfiltered.filter(kind__in=ANSWER_KINDS)
    by_user = annotations.filter(sentence=OuterRef("pk"), pk__gt=OuterRef("set_aside_up_to"), author=user)
    by_senior = annotations.filter(
        sentence=OuterRef(OuterRef("pk")), pk__gt=OuterRef(OuterRef("set_aside_up_to")), author=OuterRef("pk")
    )
    uninvolved_seniors = _seniors(project).filter(~Exists(by_senior))
    disputed = gate.sentences(project).filter(status=Status.DISPUTED)
    return disputed.exclude(Exists(by_user) & Exists(uninvolved_seniors)).order_by("-label_dispute", "pk")


def must_defer(project: Project, user: User, history: Sequence[Entry]) -> bool:
    """Nobody rules on their own review while someone else could."""
    reviewers = {row.author_id for row, _answer in history if row.kind in ANSWER_KINDS and row.author_id}
    return user.pk in reviewers and _seniors(project).exclude(pk__in=reviewers).exists()


def _seniors(project: Project) -> QuerySet[User]:
    return users_with_role(project, Role.SENIOR).filter(CAN_SIGN_IN)


def tie_winner(spoken_text: str, versions: Sequence[Entry]) -> Entry:
    """CS2W B.4, where all are right: the smallest edit distance, and then the earliest round."""
    distances = [Levenshtein.distance(spoken_text, answer.written_text) for _row, answer in versions]
    return versions[distances.index(min(distances))]


def last_answer_id(history: Sequence[Entry]) -> int:
    """The id of the newest review, objection or proposal, or 0. A ruling's ticket holds it, so that nobody rules
    without having seen them all."""
    version_ids = [row.pk for row, _answer in states.versions(history)]
    proposal_ids = [row.pk for row, _answer in history if row.kind == Kind.PROPOSAL]
    return max([*version_ids, *proposal_ids], default=0)


def rule(
    project: Project,
    user: User,
    ticket: Ticket,
    answer: Answer,
    reason: str = "",
    seconds: float | None = None,
    alternative_ids: Sequence[int] | None = None,
    gold_explanation: Explanation | None = None,
) -> None:
    """Sets the final, and closes any open flag. A gold sentence takes `gold_explanation`, if there is one.

    `alternative_ids` are those of the other versions, where all are acceptable. None keeps the last ruling's, as long
    as the answer stays the same.
    """
    if not has_role(user, project, Role.SENIOR):
        raise PermissionDenied
    with states.changing(project, ticket.sentence_id, check_as=user) as (state, history):
        answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
        if state.exclusion_id:
            raise Conflict(_("This sentence is excluded, so your answer was not saved."))
        all_right = bool(alternative_ids)
        if alternative_ids is None:
            all_right, alternative_ids = _standing_tie(history, answer)
        alternatives = sorted(alternative_ids) or None
        reason = clean_form_text(reason)
        is_repeat = state.flag is None and _repeats_last_ruling(history, user, answer, alternatives)
        standing_reason = _standing_reason(history, user, answer)
        if is_repeat and reason not in ("", standing_reason):
            # A late reason joins the discussion. Where there is none, it needs a ruling of its own.
            is_repeat = state.sentence.flags.exists()
        if not is_repeat:
            _require_current(state, history, ticket)
            if must_defer(project, user, history):
                raise Refusal(_("You reviewed this sentence, so another senior has to rule on it."))
            if not {row.pk for row, _answer in history}.issuperset(alternative_ids):
                raise Conflict(_("That version has been changed meanwhile. Look again."))
        gold.follow_ruling(state, history, answer, gold_explanation)
        _announce(project, state, user, reason)
        if is_repeat:
            return
        row, _answer = new_entry(Kind.RULING, user, ticket, answer, history, seconds)
        row.alternatives = alternatives
        row.all_right = all_right
        row.reason = reason or standing_reason
        history.append((row, answer))
        discussion.close_flag(state, user)


def _standing_tie(history: Sequence[Entry], answer: Answer) -> tuple[bool, list[int]]:
    """Whether the last ruling, if it has this answer, accepts all versions, and its alternatives. A tie from 0.1.0
    has none."""
    row, ruled_answer = last_of(history, Kind.RULING) or (None, answer)
    if row is None or not answers.agree(ruled_answer, answer):
        return False, []
    return bool(row.all_right or row.alternatives), list(row.alternatives or ())


def _standing_reason(history: Sequence[Entry], user: User, answer: Answer) -> str:
    """The reason that this senior gave last time, if they rule the same again."""
    if not (ruling := last_of(history, Kind.RULING)):
        return ""
    row, ruled_answer = ruling
    return row.reason if row.author_id == user.pk and answers.agree(ruled_answer, answer) else ""


def _repeats_last_ruling(history: Sequence[Entry], user: User, answer: Answer, alternatives: list[int] | None) -> bool:
    if not (ruling := last_of(history, Kind.RULING)):
        return False
    row, ruled_answer = ruling
    is_own = row.author_id == user.pk and not row.in_bulk
    return is_own and row.alternatives == alternatives and answers.identical(ruled_answer, answer)


def _require_current(state: SentenceState, history: Sequence[Entry], ticket: Ticket) -> None:
    """Refuses a ruling from a page that no longer shows the sentence as it is."""
    ruling, _answer = last_of(history, Kind.RULING) or (None, None)
    if ruling and ruling.pk != ticket.parent_id:
        raise Conflict(_("Another ruling was made meanwhile. Read it, and save again to replace it."))
    if state.status == Status.OPEN and state.wanted > 1:
        raise Conflict(_("This sentence is still waiting for an independent review."))
    newest_shown = max(ticket.parent_id or 0, ticket.last_answer_id or 0)
    if 0 < newest_shown <= state.set_aside_up_to:
        raise Conflict(_("Someone has reopened this sentence for review meanwhile, so your ruling was not saved."))
    if state.flag_id not in (None, ticket.flag_id):
        raise Conflict(_("Someone has flagged this sentence meanwhile. Read why, and rule again."))
    if ticket.last_answer_id is not None and last_answer_id(history) > ticket.last_answer_id:
        raise Conflict(_("Someone has added or changed an answer meanwhile. Read it, and rule again."))


def _announce(project: Project, state: SentenceState, user: User, reason: str) -> None:
    """A reason joins the last discussion even if that was closed while it was typed."""
    flag = state.flag
    if flag is None and reason.strip():
        flag = state.sentence.flags.order_by("pk").last()
    if flag:
        discussion.announce_ruling(project, flag, user, reason)
