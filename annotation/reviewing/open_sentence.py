"""A sentence as it opens for its reviewer: what they may see of it, where they start, and what a save is tied to."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation import gate
from annotation.answers import Entry
from annotation.models import Kind, SentenceState
from annotation.reviewing import earlier_answers, gold, queue, reviews
from annotation.reviewing.earlier_answers import EarlierAnswer
from annotation.reviewing.reviews import Ticket
from annotation.sentences import states
from corpus.models import Project, User
from corpus.projects import guidelines
from corpus.text.records import Answer


@dataclass(frozen=True, slots=True)
class OpenedSentence:
    ticket: Ticket
    history: list[Entry]
    draft: Entry | None
    start: Answer  # what the editor opens with
    own_review: Entry | None  # the person's current review
    ruling: Entry | None
    earlier: EarlierAnswer | None  # the person's answer to the same words elsewhere


def task_for(user: User, state: SentenceState) -> queue.ReviewTask | None:
    """The sentence as work for this person, if they hold it or have passed over it before."""
    slot = queue.slot_for(user, state)
    if slot or state.review_passes.filter(user=user).exists():
        return queue.ReviewTask(state, slot)
    return None


def opened(
    project: Project, user: User, task: queue.ReviewTask, seen: Ticket | None = None, reuse: bool = False
) -> OpenedSentence:
    """With `seen`, the sentence as it was shown before, such as after a save that was refused. With `reuse`, it
    starts from the person's own answer to the same words, unless it is a spot check, which all must meet alike."""
    state = task.state
    history = gate.visible(project, user, state, states.history_of(state.pk, project.scheme))
    current = states.current_history(state, history)
    last_review = reviews.last_of(current, Kind.REVIEW, user)
    user_entries = _entries_by(user, history)
    draft = _find(history, _draft_id(user_entries, state, seen))
    spot_check = (seen or task).spot_check
    may_reuse = reuse and not (user_entries or spot_check) and (seen is None or seen.from_earlier_answer)
    earlier = earlier_answers.find(project, user, state) if may_reuse else None
    reused = earlier if earlier and not earlier.overruled else None
    from_earlier_answer, draft_seen = _origin(user_entries, seen, reused)
    ticket = Ticket(
        sentence_id=state.pk,
        draft_id=_id_of(draft),
        parent_id=_id_of(last_review),
        slot_id=(seen or task).slot_id,
        guideline=guidelines.version(project),
        spot_check=spot_check,
        from_earlier_answer=from_earlier_answer,
        draft_seen=draft_seen,
    )
    start = reused.answer if reused else _starting_answer(user_entries, draft, state)
    return OpenedSentence(ticket, history, draft, start, last_review, reviews.last_of(current, Kind.RULING), earlier)


def save(project: Project, user: User, ticket: Ticket, answer: Answer, seconds: float | None) -> None:
    if ticket.spot_check:
        gold.save_practice(project, user, ticket, answer, seconds, spot=True)
    else:
        reviews.save_review(project, user, ticket, answer, seconds)


def _entries_by(user: User, history: Sequence[Entry]) -> list[Entry]:
    """The person's reviews and proposals, and the drafts that they asked for."""
    return [
        (annotation, answer)
        for annotation, answer in history
        if user.pk in (annotation.author_id, annotation.asked_by_id)
        and annotation.kind in (Kind.DRAFT, Kind.REVIEW, Kind.PROPOSAL)
    ]


def _draft_id(user_entries: Sequence[Entry], state: SentenceState, seen: Ticket | None) -> int | None:
    """The draft that the person's work is tied to."""
    if not user_entries:
        return seen.draft_id if seen else state.draft_id
    latest, _answer = user_entries[-1]
    if latest.from_earlier_answer:
        return state.draft_id
    return latest.pk if latest.kind == Kind.DRAFT else latest.shown_draft_id


def _origin(user_entries: Sequence[Entry], seen: Ticket | None, reused: EarlierAnswer | None) -> tuple[bool, bool]:
    """Whether the work began from an earlier answer, and whether that may have come from a draft. It stays so through
    later saves, until the person asks for a new draft."""
    if user_entries:
        latest, _answer = user_entries[-1]
        return latest.from_earlier_answer, latest.from_earlier_answer and latest.draft_seen
    if seen:
        return seen.from_earlier_answer, seen.draft_seen
    return (True, reused.draft_seen) if reused else (False, False)


def _starting_answer(user_entries: Sequence[Entry], draft: Entry | None, state: SentenceState) -> Answer:
    """A draft that the person asked for never takes the place of an answer that they gave."""
    for annotation, answer in reversed(user_entries):
        if annotation.kind != Kind.DRAFT:
            return answer
    if draft is None:
        return Answer(state.sentence.spoken_text)
    _annotation, answer = draft
    return answer


def _find(history: Sequence[Entry], annotation_id: int | None) -> Entry | None:
    return next(((annotation, answer) for annotation, answer in history if annotation.pk == annotation_id), None)


def _id_of(entry: Entry | None) -> int | None:
    if entry is None:
        return None
    annotation, _answer = entry
    return annotation.pk
