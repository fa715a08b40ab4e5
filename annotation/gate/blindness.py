"""Whose work a person may see on a sentence and its neighbours.

Until all of a sentence's slots are filled, anyone may still be asked to review it, or to look again. So until
then everyone sees only their own work on it, and in a blind run no draft. A gold sentence's answers are hidden
from a reviewer who has not yet tried it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import (
    BigIntegerField,
    BooleanField,
    Case,
    Exists,
    Expression,
    ExpressionWrapper,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    When,
)
from django.db.models.functions import Coalesce

from annotation.answers import Entry
from annotation.gate import quoting
from annotation.models import Annotation, Comment, Kind, Run, SentenceState, Sighting, Status
from annotation.models.work import States
from corpus.accounts.access import has_role
from corpus.base.batches import in_batches
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project, Role, User
from corpus.text.context import WINDOW, Context, DocumentSentence, context_of

# As conditions on state rows, for lists.
PEERS_HIDDEN = Q(status=Status.OPEN) | Q(peers_revealed=False)
DRAFT_HIDDEN = PEERS_HIDDEN & Q(blind=True)


def shown_to(user: User) -> Expression:
    """For each state of a list, the answer to show: the final, else the person's own review, else the draft."""
    reviews = Annotation.unfiltered.filter(
        sentence=OuterRef("pk"), author=user, kind=Kind.REVIEW, pk__gt=OuterRef("since")
    )
    own = Case(When(passes__gt=0, then=Subquery(reviews.order_by("-pk").values("pk")[:1])))
    return Coalesce("final", own, Case(When(~DRAFT_HIDDEN, then="draft")), output_field=BigIntegerField())


def untried_gold(user: User) -> Q:
    tried = Annotation.unfiltered.filter(sentence=OuterRef("pk"), author=user).exclude(kind=Kind.PROPOSAL)
    return Q(~Exists(tried), sentence__gold__isnull=False)


def listable(states: States, user: User, role: Role) -> States:
    return states if role >= Role.SENIOR else states.exclude(untried_gold(user))


def is_untried_gold(user: User, state: SentenceState) -> bool:
    untried = SentenceState.unfiltered.filter(untried_gold(user), pk=state.pk).exists()
    return untried and not has_role(user, state.project, Role.SENIOR)


def sees_peers(user: User, state: SentenceState) -> bool:
    return not (state.peers_hidden or is_untried_gold(user, state))


def own_threads(user: User, state: SentenceState) -> set[int]:
    """The discussions that a person may follow although they see no colleague's answer: those that they took part in
    while it was open to all, such as one whose flag has been withdrawn, or one on a spot check."""
    if not state.peers_revealed:
        return set()
    return set(Comment.unfiltered.filter(flag__sentence=state.pk, author=user).values_list("flag", flat=True))


def sees_draft(state: SentenceState) -> bool:
    return not (state.blind and state.peers_hidden)


def is_independent(user: User, state: SentenceState) -> bool:
    """Whether a review saved now is uninfluenced. Hiding work again does not undo what its authors have read."""
    if state.peers_revealed or state.hidden_again_at is None:
        return not state.peers_revealed
    earlier = Q(author=user, created_at__lte=state.hidden_again_at)
    answered = Annotation.unfiltered.filter(earlier, sentence=state.pk)
    return not (answered.exists() or Comment.unfiltered.filter(earlier, flag__sentence=state.pk).exists())


def first_sighting(user: User | int) -> Expression:
    """For each state of a list: whether showing it shows this person, for the first time, a draft of a run that may yet
    become blind. Pass those runs to `note_runs_seen`."""
    seen = Sighting.objects.filter(run=OuterRef("run"), user=user)
    return ExpressionWrapper(Q(~Exists(seen), run__planned=False, blind=False, draft__isnull=False), BooleanField())


def note_runs_seen(user: User, runs: set[int]) -> None:
    for chunk in in_batches(runs):
        Sighting.objects.bulk_create((Sighting(run_id=run, user=user) for run in chunk), ignore_conflicts=True)


def note_drafts_seen(user: User, states: States) -> None:
    """For what shows all these sentences' drafts at once, such as a download."""
    note_runs_seen(user, set(states.filter(first_sighting(user)).order_by().values_list("run", flat=True).distinct()))


def may_be_blind(project: Project, run_id: int, taker: User | None) -> bool:
    """Whether nobody who is likely to review the run has seen its drafts. A lead who only looks does not count."""
    reviewers = project.members.filter(role__lt=Role.LEAD, removed=False).values("user")
    seen = Sighting.objects.filter(Q(user__in=reviewers) | Q(user=taker), run=run_id)
    exposed = SentenceState.unfiltered.filter(run=run_id, draft_exposed=True)
    return Run.objects.filter(~Exists(seen), ~Exists(exposed), pk=run_id).exists()


def could_have_seen_draft(user: User, state: SentenceState, history: Sequence[Entry]) -> bool:
    if not any(row.kind == Kind.DRAFT for row, _answer in history):
        return False
    if not state.blind or state.draft_exposed or state.peers_revealed or state.hidden_again_at:
        return True
    return Sighting.objects.filter(run=state.run_id, user=user).exists()


def visible(project: Project, user: User, state: SentenceState, history: Iterable[Entry]) -> list[Entry]:
    if sees_peers(user, state):
        shown = [(row, answer) for row, answer in history if row.kind != Kind.PRACTICE or row.author_id == user.pk]
    else:
        own = (entry for entry in history if (entry[0].author_id or entry[0].asked_by_id) in (None, user.pk))
        shown = [
            (row, answer) for row, answer in own if row.author_id or (row.kind == Kind.DRAFT and sees_draft(state))
        ]
    return [(row, quoting.answer(project, answer, state.sentence.spoken_text)) for row, answer in shown]


@compiled_query
def _near(user: int, document: int, first: int, last: int) -> QuerySet[SentenceState, Any]:
    reviews = Annotation.unfiltered.filter(sentence=OuterRef("pk"), kind=Kind.REVIEW, author=user).order_by("-pk")
    near = SentenceState.unfiltered.filter(
        sentence__document=document, sentence__position__gte=first, sentence__position__lte=last
    )
    return near.in_order().values_list(
        *(f"sentence__{name}" for name in ("position", "spoken_text", "speaker", "given")),
        *("exclusion__reason", "run", "run__planned"),
        first_sighting(user),
        Subquery(reviews.values("written_text")[:1]),
        Case(When(~DRAFT_HIDDEN, then="draft__written_text")),
        "final__written_text",
    )


def context_for(project: Project, user: User, state: SentenceState, reach: int = WINDOW) -> Context:
    """For a page that shows the sentence. Earlier ones appear as the person's own rewrite, else as the draft, and
    never as a peer's; but a senior sees the finals before one whose reviews are all in. If the sentence's run may yet
    become blind, it is noted that the person has seen its drafts."""
    sentence, drafts = state.sentence, sees_draft(state)
    near = _near(user.pk, sentence.document_id, sentence.position - reach, sentence.position + reach)
    judging = not state.peers_hidden and has_role(user, project, Role.SENIOR)
    lines: list[DocumentSentence] = []
    index, sighted = None, False
    for position, spoken, speaker, given, reason, run, planned, first_sight, own, draft, final in near:
        if (position, spoken) == (sentence.position, sentence.spoken_text):
            index = len(lines)
        if not drafts or not (planned or run == state.run_id):
            draft = None
        sighted |= bool(draft) and first_sight
        rewrite = (final if judging else None) or own or draft
        lines.append(quoting.context_line(project, position, spoken, rewrite, speaker, reason, given))
    if sighted:
        note_runs_seen(user, {state.run_id})
    if index is None:
        return Context(sentence.spoken_text)  # a repair has just moved it
    return replace(context_of(lines, index, sentence.document.standalone, "document"), spoken_text=sentence.spoken_text)
