"""Whose work a person may see on a sentence and its neighbours.

Until all of a sentence's slots are filled, anyone may still be asked to review it, or to look again. So until
then everyone sees only their own work on it, and in a blind run no draft. A gold sentence's answers are hidden
from a reviewer who has not yet tried it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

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
from annotation.models import Annotation, Comment, Kind, Reopening, Run, SentenceState, Sighting, Status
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
        sentence=OuterRef("pk"), author=user, kind=Kind.REVIEW, pk__gt=OuterRef("set_aside_up_to")
    )
    last_review = Case(When(passes__gt=0, then=Subquery(reviews.order_by("-pk").values("pk")[:1])))
    visible_draft = Case(When(~DRAFT_HIDDEN, then="draft"))
    return Coalesce("final", last_review, visible_draft, output_field=BigIntegerField())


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
    """Whether a review saved now is uninfluenced. Hiding work again does not undo what its authors have read, and the
    reason for sending a sentence back tells all its reviewers the same."""
    if state.peers_revealed:
        return False
    if state.hidden_again_at is None:
        return True
    if Reopening.objects.filter(sentence=state.pk, undone_at=None).exclude(reason="").exists():
        return False
    earlier = Q(author=user, created_at__lte=state.hidden_again_at)
    answered = Annotation.unfiltered.filter(earlier, sentence=state.pk)
    return not (answered.exists() or Comment.unfiltered.filter(earlier, flag__sentence=state.pk).exists())


def first_sighting(user: User | int) -> Expression:
    """For each state of a list: whether showing it shows this person, for the first time, a draft of a run that may yet
    become blind. Pass those runs to `note_runs_seen`."""
    seen = Sighting.objects.filter(run=OuterRef("run"), user=user)
    return ExpressionWrapper(Q(~Exists(seen), run__planned=False, blind=False, draft__isnull=False), BooleanField())


def note_runs_seen(user: User, runs: set[int]) -> None:
    for batch in in_batches(runs):
        Sighting.objects.bulk_create((Sighting(run_id=run, user=user) for run in batch), ignore_conflicts=True)


def note_drafts_seen(user: User, states: States) -> None:
    """For what shows all these sentences' drafts at once, such as a download."""
    unseen_runs = states.filter(first_sighting(user)).order_by().values_list("run", flat=True).distinct()
    note_runs_seen(user, set(unseen_runs))


def may_be_blind(project: Project, run_id: int, holder: User | None) -> bool:
    """Whether nobody who is likely to review the run has seen its drafts. A lead who only looks does not count."""
    reviewers = project.members.filter(role__lt=Role.LEAD, removed=False).values("user")
    seen = Sighting.objects.filter(Q(user__in=reviewers) | Q(user=holder), run=run_id)
    exposed = SentenceState.unfiltered.filter(run=run_id, draft_exposed=True)
    return Run.objects.filter(~Exists(seen), ~Exists(exposed), pk=run_id).exists()


def could_have_seen_draft(user: User, state: SentenceState, history: Sequence[Entry]) -> bool:
    if not any(annotation.kind == Kind.DRAFT for annotation, _answer in history):
        return False
    if not state.blind or state.draft_exposed or state.peers_revealed or state.hidden_again_at:
        return True
    return Sighting.objects.filter(run=state.run_id, user=user).exists()


def visible(project: Project, user: User, state: SentenceState, history: Iterable[Entry]) -> list[Entry]:
    """The part of a sentence's history that the person may see, with no note that quotes what is withheld."""
    peers_visible = sees_peers(user, state)

    def may_see(annotation: Annotation) -> bool:
        if annotation.author_id == user.pk:
            return True
        if peers_visible:
            return annotation.kind != Kind.PRACTICE
        return annotation.kind == Kind.DRAFT and annotation.asked_by_id in (None, user.pk) and sees_draft(state)

    spoken = state.sentence.spoken_text
    return [
        (annotation, quoting.answer(project, answer, spoken)) for annotation, answer in history if may_see(annotation)
    ]


class _ContextRow(NamedTuple):
    """The columns of `_context_rows`."""

    position: int
    spoken: str
    speaker: str
    role: str
    guess: str
    imported_fields: dict[str, Any]
    exclusion_reason: str | None
    run_id: int
    run_planned: bool
    is_first_sighting: bool
    user_review: str | None
    draft: str | None
    final: str | None


@compiled_query
def _context_rows(user: int, document: int, first: int, last: int) -> QuerySet[SentenceState, Any]:
    reviews = Annotation.unfiltered.filter(sentence=OuterRef("pk"), kind=Kind.REVIEW, author=user).order_by("-pk")
    nearby = SentenceState.unfiltered.filter(
        sentence__document=document, sentence__position__gte=first, sentence__position__lte=last
    )
    return nearby.in_order().values_list(
        "sentence__position",
        "sentence__spoken_text",
        "sentence__speaker",
        "sentence__role",
        "sentence__guess",
        "sentence__imported_fields",
        "exclusion__reason",
        "run",
        "run__planned",
        first_sighting(user),
        Subquery(reviews.values("written_text")[:1]),
        Case(When(~DRAFT_HIDDEN, then="draft__written_text")),
        "final__written_text",
    )


def context_for(project: Project, user: User, state: SentenceState, reach: int = WINDOW) -> Context:
    """The context for a page that shows the sentence.

    Earlier sentences appear as the person's own rewrite, else as the draft, and never as a peer's. Only a senior sees
    their finals, once this sentence's reviews are all in. If its run may yet become blind, it is noted that the person
    has seen its drafts.
    """
    sentence = state.sentence
    rows = _context_rows(user.pk, sentence.document_id, sentence.position - reach, sentence.position + reach)
    shows_drafts = sees_draft(state)
    shows_finals = not state.peers_hidden and has_role(user, project, Role.SENIOR)
    lines: list[DocumentSentence] = []
    index = None
    is_first_sighting = False
    for row in map(_ContextRow._make, rows):
        if row.position == sentence.position and row.spoken == sentence.spoken_text:
            index = len(lines)
        # Showing the drafts of another run that is not yet planned would keep it from becoming blind.
        draft = row.draft if shows_drafts and (row.run_planned or row.run_id == state.run_id) else None
        if draft and row.is_first_sighting:
            is_first_sighting = True
        final = row.final if shows_finals else None
        rewrite = final or row.user_review or draft
        line = quoting.context_line(
            project,
            row.position,
            row.spoken,
            rewrite,
            row.speaker,
            row.exclusion_reason,
            row.imported_fields,
            row.role,
            row.guess,
        )
        lines.append(replace(line, is_draft=not (final or row.user_review)))
    if is_first_sighting:
        note_runs_seen(user, {state.run_id})
    if index is None:
        return Context(sentence.spoken_text)  # a repair has just moved it
    document = sentence.document
    context = context_of(lines, index, document.standalone, "document", quoting.background(project, document))
    return replace(context, spoken_text=sentence.spoken_text)
