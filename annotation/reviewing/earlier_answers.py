"""A person's own answer to an earlier sentence in exactly the same words, which the editor opens with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, QuerySet

from annotation import answers, gate
from annotation.answers import Entry
from annotation.models import Annotation, Kind, SentenceState
from annotation.reviewing import feedback, reviews
from annotation.sentences import states
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project, Sentence, User
from corpus.models.documents import says_exactly
from corpus.text.records import Answer
from corpus.text.schemes import Scheme


@dataclass(frozen=True, slots=True)
class EarlierAnswer:
    sentence: Sentence
    answer: Answer
    guideline_version: int | None
    lost_labels: bool  # some of its labels can no longer be chosen
    overruled: bool
    draft_seen: bool  # it may have come from a draft


def find(project: Project, user: User, state: SentenceState) -> EarlierAnswer | None:
    """Only the latest counts: if it cannot be offered, an older one is not offered in its place."""
    latest = _latest_reviews(project.pk, user.pk, state.pk, state.sentence.spoken_text)
    if not latest:
        return None
    (review,) = latest
    source = gate.sentences(project).select_related("sentence__document").filter(pk=review.sentence_id).first()
    if source is None or _would_influence(review, source, state):
        return None
    spoken = source.sentence.spoken_text
    if gate.withheld_passages(project).are_in(review.written_text, spoken):
        return None
    history = states.current_history(source, states.history_of(source.pk, project.scheme))
    history = gate.visible(project, user, source, history)
    _review, answer = reviews.last_of(history, Kind.REVIEW, user) or (None, None)
    if answer is None:  # it has been reopened this very moment
        return None
    overruled = _overruled(answer, history)
    if not overruled and _changed_in_bulk(answer, history):
        return None
    same_document = source.sentence.document_id == state.sentence.document_id
    offered = _for_reuse(answer, project.scheme, keep_notes=same_document)
    return EarlierAnswer(
        sentence=source.sentence,
        answer=offered,
        guideline_version=review.guideline_version,
        lost_labels=len(offered.labels) < len(answer.labels),
        overruled=overruled,
        draft_seen=_may_come_from_a_draft(review),
    )


def has_words(sentence_id: int, spoken: str) -> bool:
    return bool(_with_words(sentence_id, spoken))


@compiled_query
def _with_words(sentence: int, spoken: str) -> QuerySet[Sentence, int]:
    return Sentence.unfiltered.filter(pk=sentence, spoken_text=spoken).values_list("pk", flat=True)


@compiled_query
def _latest_reviews(project: int, user: int, other_than: int, spoken: str) -> QuerySet[Annotation]:
    alike = Sentence.unfiltered.filter(says_exactly(spoken))
    still_counts = SentenceState.unfiltered.filter(
        pk=OuterRef("sentence"), project=project, exclusion=None, set_aside_up_to__lt=OuterRef("pk")
    )
    own = Annotation.unfiltered.filter(author=user, kind=Kind.REVIEW, sentence__in=alike.values("pk"))
    # By time, since the fix of a typo gives an old review a new id.
    return own.filter(Exists(still_counts)).exclude(sentence=other_than).order_by("-created_at", "-pk")[:1]


def _may_come_from_a_draft(review: Annotation) -> bool:
    return bool(review.shown_draft_id or review.draft_seen or review.file_name)


def _would_influence(review: Annotation, source: SentenceState, state: SentenceState) -> bool:
    """Whether the answer may carry a colleague's into this review, or a draft into a blind one."""
    if state.blind and _may_come_from_a_draft(review):
        return True
    if review.independent:
        return False
    # Going back to correct one's own answer is not independent either, but often nobody else has had a say.
    return source.passes > 1 or source.second_round or source.sentence.flags.exists()


def _for_reuse(answer: Answer, scheme: Scheme, keep_notes: bool) -> Answer:
    """A note may tell of its own interview, so it does not go into another."""
    codes = {label.code for label in scheme.leaves}
    labels = (label if keep_notes else replace(label, note="") for label in answer.labels if label.code in codes)
    return Answer(answer.written_text, tuple(labels))


def _overruled(answer: Answer, history: Sequence[Entry]) -> bool:
    one_by_one = [(row, given) for row, given in history if not row.in_bulk]
    if not (last_ruling := reviews.last_of(one_by_one, Kind.RULING)):
        return False
    ruling, ruled_answer = last_ruling
    return feedback.is_overruled(answer, ruled_answer, ruling.all_right)


def _changed_in_bulk(answer: Answer, history: Sequence[Entry]) -> bool:
    """Whether reusing the answer would bring back a word or a label that a lead has replaced."""
    ruling, ruled = reviews.last_of(history, Kind.RULING) or (None, None)
    if not (ruling and ruled and ruling.in_bulk):
        return False
    others = (given.written_text for row, given in history if row.pk in (ruling.alternatives or ()))
    return not any(answers.agree(answer, replace(ruled, written_text=text)) for text in (ruled.written_text, *others))
