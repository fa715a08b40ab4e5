"""What a person may see of a sentence and its neighbours."""

from collections.abc import Callable, Iterable

from annotation import queue
from annotation.answers import Entry
from annotation.models import Annotation, Kind, SentenceState, Status
from corpus.context import WINDOW, Context, Line, context_of
from corpus.models import User


def sees_peers(state: SentenceState) -> bool:
    """Colleagues' work on a sentence is hidden while the person may still be asked to review it."""
    return state.status != Status.OPEN


def visible(user: User, state: SentenceState, history: Iterable[Entry]) -> list[Entry]:
    return [
        (row, a) for row, a in history if sees_peers(state) or (row.author_id or row.asked_by_id) in (None, user.pk)
    ]


def may_review(user: User, state: SentenceState) -> bool:
    reviewed = Annotation.objects.filter(sentence=state.pk, kind=Kind.REVIEW, author=user)
    return reviewed.exists() or (state.status == Status.OPEN and queue.holds(user, state))


def lines_of(states: Iterable[SentenceState], rewrite: Callable[[SentenceState], str | None]) -> list[Line]:
    """Select `sentence` and `exclusion` with the states."""
    return [
        Line(
            state.sentence.position,
            state.sentence.spoken_text,
            rewrite(state),
            state.sentence.speaker,
            state.sensitive,
            state.sentence.given.get("context"),
        )
        for state in states
    ]


def context_for(user: User, state: SentenceState, reach: int = WINDOW) -> Context:
    """Earlier sentences appear as the person's own rewrite, else as the draft, and never as a peer's."""
    sentence = state.sentence
    near = list(SentenceState.objects.around(sentence, reach).select_related("sentence", "draft", "exclusion"))
    reviews = Annotation.objects.filter(sentence__in=[n.pk for n in near], kind=Kind.REVIEW, author=user)
    own = dict(reviews.order_by("pk").values_list("sentence", "written_text"))
    lines = lines_of(near, lambda n: own.get(n.pk) or (n.draft.written_text if n.draft else None))
    return context_of(lines, near.index(state), sentence.document.standalone, "document")
