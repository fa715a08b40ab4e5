"""A repair that fixes a typo, such as 千 for 干, voids nobody's work: the new sentence gets all of it, corrected."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from annotation import answers
from annotation.answers import Entry
from annotation.models import (
    Alert,
    Annotation,
    EntryTestAnswer,
    Example,
    Flag,
    Gold,
    Kind,
    Reopening,
    ReviewPass,
    SentenceState,
    Settlement,
    Skip,
)
from annotation.sentences import states
from annotation.text import carry_answers
from corpus.models import Project, Sentence
from corpus.text.records import Answer


@dataclass(frozen=True, slots=True)
class SentenceWork:
    """All that has been done on a sentence. It is read before the sentence's state is deleted."""

    state: SentenceState
    history: list[Entry]
    review_passes: list[ReviewPass]
    skips: list[Skip]


def work_to_keep(project: Project, old: Sequence[SentenceState], texts: Sequence[str]) -> SentenceWork | None:
    """None unless the repair fixes a typo that every current answer has merely copied.

    An answer that reworded the typo, or corrected it, depends on what the typo was.
    """
    if len(old) != 1 or len(texts) != 1:
        return None
    (state,) = old
    (repaired,) = texts
    spoken = state.sentence.spoken_text
    if not carry_answers.is_typo(spoken, repaired):
        return None
    history = states.history_of(state.pk, project.scheme)
    latest = _latest_answers(state, history)
    if not latest:
        return None
    for answer in latest:
        _written, takes_the_fix = carry_answers.corrected(spoken, repaired, answer.written_text)
        if not takes_the_fix:
            return None
    return SentenceWork(state, history, list(state.review_passes.all()), list(state.skips.all()))


def _latest_answers(state: SentenceState, history: Sequence[Entry]) -> list[Answer]:
    """Each person's last answer of each kind, other than practice, and the references that a ruling keeps."""
    answered = [
        (annotation, answer) for annotation, answer in history if annotation.kind not in (Kind.DRAFT, Kind.PRACTICE)
    ]
    # After Reopen there may be no current answer, but agreement still counts the earlier ones.
    current = states.current_history(state, answered) or answered
    latest = {(annotation.kind, annotation.author_id, annotation.in_bulk): answer for annotation, answer in current}
    alternative_ids = {pk for annotation, _answer in current for pk in annotation.alternatives or ()}
    return [*latest.values(), *(answer for annotation, answer in history if annotation.pk in alternative_ids)]


def keep(project: Project, work: SentenceWork, sentence: Sentence) -> None:
    """The old annotations stay with the old text, and the new sentence gets copies by the same authors."""
    old = work.state
    copies = _copy_annotations(project, work, sentence)
    for model in (Flag, Reopening, Gold, EntryTestAnswer):
        model.objects.filter(sentence=old.pk).update(sentence=sentence)
    for settlement in Settlement.objects.filter(sentence=old.pk):
        settlement.sentence = sentence
        settlement.chosen = copies[settlement.chosen_id]
        settlement.last_review = copies[settlement.last_review_id]
        settlement.save()
    ReviewPass.objects.bulk_create(
        ReviewPass(state_id=sentence.pk, user_id=review_pass.user_id, slot=review_pass.slot)
        for review_pass in work.review_passes
    )
    Skip.objects.bulk_create(Skip(state_id=sentence.pk, user_id=skip.user_id) for skip in work.skips)
    set_aside = [duplicate.pk for old_id, duplicate in copies.items() if old_id and old_id <= old.set_aside_up_to]
    new_state = SentenceState.unfiltered.filter(pk=sentence.pk)
    new_state.update(
        draft=copies.get(old.draft_id),
        flag=old.flag_id,
        settlement=old.settlement_id,
        set_aside_up_to=max(set_aside, default=0),
        wanted=old.wanted,
        peers_revealed=old.peers_revealed,
        hidden_again_at=old.hidden_again_at,
    )
    states.derive_statuses(list(new_state), project.scheme)


def _copy_annotations(project: Project, work: SentenceWork, sentence: Sentence) -> dict[int | None, Annotation]:
    """Stores a corrected copy of each, and returns the copies by their originals' ids."""
    copies: dict[int | None, Annotation] = {}
    for annotation, answer in work.history:
        duplicate = copy(annotation)
        duplicate.pk = None
        duplicate.sentence = sentence
        duplicate.parent = copies.get(annotation.parent_id, annotation.parent)
        duplicate.shown_draft = copies.get(annotation.shown_draft_id)
        if annotation.alternatives:
            duplicate.alternatives = [copies[pk].pk for pk in annotation.alternatives]
        (corrected,) = carry_answers.carried([(work.state.sentence.spoken_text, answer)], [sentence.spoken_text])
        answers.append(project.scheme, [(duplicate, corrected)])
        for alert in annotation.alerts.all():
            Alert.objects.create(annotation=duplicate, kind=alert.kind, spoken=alert.spoken, written=alert.written)
        Example.objects.filter(ruling=annotation).update(ruling=duplicate)
        copies[annotation.pk] = duplicate
    return copies
