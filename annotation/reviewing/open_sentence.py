"""A sentence as it opens for its reviewer: what they may see of it, where they start, and what a save is tied to."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation import gate
from annotation.answers import Entry
from annotation.models import Kind, SentenceState
from annotation.reviewing import gold, queue, reviews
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
    start: Answer
    own: Entry | None
    ruling: Entry | None


def task_for(user: User, state: SentenceState) -> queue.Task | None:
    """The sentence as work for this person, if they hold it or have passed over it before."""
    slot = queue.slot_for(user, state)
    return queue.Task(state, slot) if slot or state.review_passes.filter(user=user).exists() else None


def opened(project: Project, user: User, task: queue.Task, seen: Ticket | None = None) -> OpenedSentence:
    """With `seen`, the sentence as it was shown before, such as after a save that was refused."""
    state = task.state
    history = gate.visible(project, user, state, states.history_of(state.pk, project.scheme))
    standing = states.current_history(state, history)
    own, (draft, start) = reviews.last_of(standing, Kind.REVIEW, user), _beginning(history, state, user, seen)
    ticket = Ticket(
        state.pk,
        draft[0].pk if draft else None,
        own[0].pk if own else None,
        (seen or task).slot_id,
        guidelines.version(project),
        (seen or task).spot_check,
    )
    answer = start[1] if start else Answer(state.sentence.spoken_text)
    return OpenedSentence(ticket, history, draft, answer, own, reviews.last_of(standing, Kind.RULING))


def save(project: Project, user: User, ticket: Ticket, answer: Answer, seconds: float | None) -> None:
    if ticket.spot_check:
        gold.save_practice(project, user, ticket, answer, seconds, spot=True)
    else:
        reviews.save_review(project, user, ticket, answer, seconds)


def _beginning(
    history: Sequence[Entry], state: SentenceState, user: User, seen: Ticket | None
) -> tuple[Entry | None, Entry | None]:
    """The draft that the person's work is tied to, and the answer that the page opens with: their own latest.
    A draft that they asked for never takes the place of an answer that they gave."""
    own = [
        e
        for e in history
        if user.pk in (e[0].author_id, e[0].asked_by_id) and e[0].kind in (Kind.DRAFT, Kind.REVIEW, Kind.PROPOSAL)
    ]
    if own:
        draft_id = own[-1][0].pk if own[-1][0].kind == Kind.DRAFT else own[-1][0].shown_draft_id
    else:
        draft_id = seen.draft_id if seen else state.draft_id
    draft = next((entry for entry in history if entry[0].pk == draft_id), None)
    answered = [entry for entry in own if entry[0].kind != Kind.DRAFT]
    return draft, answered[-1] if answered else draft
