"""Saving what a person decided about a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q

from annotation import answers, gate
from annotation.models import Annotation, Gold, Kind, Status
from annotation.sentences import states
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.records import Answer


@dataclass(frozen=True, slots=True)
class Ticket:
    """What was in front of the person: the sentence, its draft, and the answer that theirs replaces."""

    sentence_id: int
    draft_id: int | None = None
    parent_id: int | None = None
    slot_id: int | None = None
    guideline: int | None = None  # its version
    spot_check: bool = False
    flag_id: int | None = None
    last_answer_id: int | None = None  # for a ruling: see adjudication.last_answer_id
    tie_winner_id: int | None = None  # for a ruling: the version that the page offered for a tie
    version_ids: Sequence[int] = ()  # for a ruling: all that the page offered
    from_earlier_answer: bool = False  # the box held the person's own answer to the same words, and not the draft
    draft_seen: bool = False  # that answer may have come from a draft


def last_of(history: Sequence[answers.Entry], kind: Kind, author: User | None = None) -> answers.Entry | None:
    for annotation, answer in reversed(history):
        if annotation.kind == kind and (author is None or annotation.author_id == author.pk):
            return annotation, answer
    return None


def reviewed_before(project: Project, user: User, sentence_id: int) -> int | None:
    """The sentence that the person reviewed just before this one.

    If they have not reviewed this one, it is their last. If this one was their first, it is this one again.
    """
    is_listed = Exists(gate.sentences(project).filter(pk=OuterRef("sentence")))
    first_reviews = Annotation.unfiltered.filter(author=user, kind=Kind.REVIEW, parent=None).filter(is_listed)
    # By time, since the fix of a typo gives an old review a new id.
    first_reviews = first_reviews.order_by("created_at", "pk")
    if this := first_reviews.filter(sentence=sentence_id).first():
        is_earlier = Q(created_at__lt=this.created_at) | Q(created_at=this.created_at, pk__lt=this.pk)
        first_reviews = first_reviews.filter(is_earlier)
    previous = first_reviews.last() or this
    return previous.sentence_id if previous else None


def new_entry(
    kind: Kind, user: User, ticket: Ticket, answer: Answer, history: Sequence[answers.Entry], seconds: float | None
) -> answers.Entry:
    """An unsaved annotation, with what the person did to the draft that the ticket names.

    One that began from an earlier answer says nothing of the draft, even if it ends the same. Counting only those
    that do would flatter the drafter.
    """
    drafts = {draft.pk: draft_answer for draft, draft_answer in states.of_kind(history, Kind.DRAFT)}
    shown_draft = drafts.get(ticket.draft_id) if ticket.draft_id and not ticket.from_earlier_answer else None
    annotation = Annotation(
        sentence_id=ticket.sentence_id,
        kind=kind,
        author=user,
        parent_id=ticket.parent_id,
        shown_draft_id=ticket.draft_id if shown_draft else None,
        outcome=answers.outcome(shown_draft, answer) if shown_draft else "",
        from_earlier_answer=ticket.from_earlier_answer,
        seconds=seconds,
        guideline_version=ticket.guideline,
    )
    return annotation, answer


def save_review(
    project: Project, user: User, ticket: Ticket, answer: Answer, seconds: float | None = None
) -> Annotation:
    """Saving the same answer again changes nothing, so a request can safely be repeated.

    A late save, after the run went to someone else, is kept as a further review.
    """
    with states.changing(project, ticket.sentence_id, check_as=user) as (state, history):
        answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
        previous, previous_answer = last_of(history, Kind.REVIEW, user) or (None, None)
        if previous and previous_answer and answers.identical(previous_answer, answer):
            return previous
        if state.exclusion_id:
            raise Conflict(_("This sentence is excluded, so your answer was not saved."))
        if last_of(history, Kind.RULING):
            raise Conflict(_("This sentence has a ruling, so your answer was not saved. Use Discuss to reopen it."))
        if state.status != Status.OPEN and Gold.objects.filter(pk=state.pk).exists():
            raise Conflict(
                _("A senior has made this sentence gold, so your answer was not saved. Use Discuss to change it.")
            )
        if previous and previous.pk != ticket.parent_id:
            raise Conflict(
                _("You saved “{text}” in another tab. Save again to replace it with this.", text=previous.written_text)
            )
        review, _answer = new_entry(Kind.REVIEW, user, ticket, answer, history, seconds)
        review.independent = gate.is_independent(user, state)
        if review.shown_draft_id is None:
            review.draft_seen = ticket.draft_seen or gate.could_have_seen_draft(user, state, history)
        history.append((review, answer))
        states.count_pass(state, user, ticket.slot_id)
    return review
