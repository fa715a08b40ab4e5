"""What a person may see of a sentence and its neighbours. Every page asks here.

Until all of a sentence's slots are filled, anyone may still be asked to review it, or to look again. So until
then everyone sees only their own work on it, and in a blind run no draft. A gold sentence's answers are hidden
from a reviewer who has not yet tried it.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import BigIntegerField, Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce

from annotation.answers import Entry
from annotation.models import Annotation, Comment, Exclusion, Kind, SentenceState, Status
from annotation.models.work import States
from corpus.access import has_role
from corpus.context import WINDOW, Context, Line, context_of
from corpus.models import Role, User
from corpus.prepared import prepared

# As conditions on state rows, for lists.
VEILED = Q(status=Status.OPEN) | Q(unveiled=False)
DRAFT_HIDDEN = VEILED & Q(blind=True)
SHOWN = Case(When(DRAFT_HIDDEN, then=None), default=Coalesce("final", "draft"), output_field=BigIntegerField())
SENSITIVE = Exclusion.Reason.SENSITIVE


def untried_gold(user: User) -> Q:
    tried = Annotation.objects.filter(sentence=OuterRef("pk"), author=user).exclude(kind=Kind.PROPOSAL)
    return Q(~Exists(tried), sentence__gold__isnull=False)


def listable(states: States, user: User, role: Role) -> States:
    return states if role >= Role.SENIOR else states.exclude(untried_gold(user))


def sees_peers(user: User, state: SentenceState) -> bool:
    if state.veiled:
        return False
    withheld = SentenceState.objects.filter(untried_gold(user), pk=state.pk).exists()
    return not withheld or has_role(user, state.project, Role.SENIOR)


def sees_draft(state: SentenceState) -> bool:
    return not (state.blind and state.veiled)


def is_independent(user: User, state: SentenceState) -> bool:
    """Whether a review saved now is uninfluenced. Hiding work again does not undo what its authors have read."""
    if state.unveiled or state.hidden_again_at is None:
        return not state.unveiled
    earlier = Q(author=user, created_at__lte=state.hidden_again_at)
    answered = Annotation.objects.filter(earlier, sentence=state.pk)
    return not (answered.exists() or Comment.objects.filter(earlier, flag__sentence=state.pk).exists())


def visible(user: User, state: SentenceState, history: Iterable[Entry]) -> list[Entry]:
    if sees_peers(user, state):
        return [(row, answer) for row, answer in history if row.kind != Kind.PRACTICE or row.author_id == user.pk]
    own = (entry for entry in history if (entry[0].author_id or entry[0].asked_by_id) in (None, user.pk))
    return [(row, answer) for row, answer in own if row.author_id or (row.kind == Kind.DRAFT and sees_draft(state))]


@prepared
def _near(user: int, document: int, first: int, last: int) -> QuerySet[SentenceState, Any]:
    reviews = Annotation.objects.filter(sentence=OuterRef("pk"), kind=Kind.REVIEW, author=user).order_by("-pk")
    near = SentenceState.objects.filter(
        sentence__document=document, sentence__position__gte=first, sentence__position__lte=last
    )
    return near.in_order().values_list(
        *(f"sentence__{name}" for name in ("position", "spoken_text", "speaker", "given")),
        "exclusion__reason",
        Subquery(reviews.values("written_text")[:1]),
        Case(When(~DRAFT_HIDDEN, then="draft__written_text")),
    )


def context_for(user: User, state: SentenceState, reach: int = WINDOW) -> Context:
    """Earlier sentences appear as the person's own rewrite, else as the draft, and never as a peer's."""
    sentence, drafts = state.sentence, sees_draft(state)
    near = _near(user.pk, sentence.document_id, sentence.position - reach, sentence.position + reach)
    lines = [
        Line(at, spoken, own or (draft if drafts else None), speaker, reason == SENSITIVE, given.get("context"))
        for at, spoken, speaker, given, reason, own, draft in near
    ]
    index = sum(line.position < sentence.position for line in lines)
    if [line.spoken_text for line in lines[index : index + 1]] != [sentence.spoken_text]:
        return Context(sentence.spoken_text)  # a repair has just moved it
    return context_of(lines, index, sentence.document.standalone, "document")
