"""Taking the entry test. Each attempt has only gold that the person has never answered."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import answers, gate
from annotation.models import EntryTest, Kind, SentenceState, Status
from annotation.reviewing import admission, gold
from annotation.reviewing.admission import Stage, Standing
from annotation.reviewing.reviews import Ticket, last_of, new_entry
from annotation.sentences import alternatives, states
from annotation.text.differences import Piece, marked_against_each_other
from annotation.text.shared_edits import closest_reference, count_edits
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.records import Answer


@dataclass(frozen=True, slots=True)
class MarkedAnswer:
    """One sentence of a finished attempt. The gold answer is as it is now."""

    state: SentenceState
    score: int  # in percent
    answer: Answer
    gold_answer: Answer
    also_acceptable: Sequence[str]
    explanation: str

    @property
    def pieces(self) -> list[list[Piece]]:
        """Of the two rewrites, each marked where it differs from the other."""
        return marked_against_each_other([self.answer.written_text, self.gold_answer.written_text])


def score_of(spoken_text: str, answer: Answer, gold_answer: Answer, also_acceptable: Sequence[str] = ()) -> float:
    """From 0 to 1: half for having the gold labels, and half for the edit F1 against the closest acceptable rewrite."""
    closest = closest_reference(spoken_text, answer.written_text, [gold_answer.written_text, *also_acceptable])
    edit_f1 = count_edits(spoken_text, [answer.written_text, closest]).f1
    if not gold_answer.labelled:
        return edit_f1
    labels_right = {label.code for label in answer.labels} == {label.code for label in gold_answer.labels}
    return (labels_right + edit_f1) / 2


def score_against_gold(project: Project, state: SentenceState, answer: Answer) -> float:
    assert state.final
    gold_answer = answers.answer_of(state.final, project.scheme)
    return score_of(state.sentence.spoken_text, answer, gold_answer, alternatives.of_final(state.final))


def tests_of(project: Project, user: User) -> QuerySet[EntryTest]:
    return EntryTest.objects.filter(project=project, user=user).order_by("pk")


def last_attempt(project: Project, user: User) -> EntryTest | None:
    """The last one that has a score."""
    return tests_of(project, user).exclude(score=None).last()


def start(project: Project, user: User, last_shown: int = 0) -> None:
    """Does nothing unless a test is due. `last_shown` is the id of the last attempt that the page knew of, so that an
    old tab begins none before its owner has seen their result."""
    with transaction.atomic():
        project.lock()
        standing = admission.standing_of(project, user)
        last = last_attempt(project, user)
        if standing.stage == Stage.DUE and (last is None or last.pk <= last_shown):
            EntryTest.objects.create(project=project, user=user, size=standing.next_test_size)


def next_sentence_id(standing: Standing) -> int:
    """Each attempt has its own order, which a reload does not change."""
    test = standing.open_test
    assert test
    return min(standing.unseen_gold, key=lambda pk: hashlib.sha256(f"{test.pk}:{pk}".encode()).digest())


def save(project: Project, user: User, ticket: Ticket, answer: Answer, seconds: float | None) -> None:
    """Only the first answer to a sentence counts. Sending it again changes nothing."""
    with transaction.atomic():
        project.lock()
        with states.changing(project, ticket.sentence_id) as (state, history):
            standing = admission.standing_of(project, user)
            answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
            if earlier := last_of(history, Kind.PRACTICE, user):
                _row, first_answer = earlier
                if answers.identical(first_answer, answer):
                    return
                raise Conflict(_("You have answered that sentence already, and only the first answer counts."))
            if standing.may_work:
                raise Conflict(_("You no longer need to take the entry test, so your answer was not saved."))
            if standing.open_test is None or state.pk not in standing.unseen_gold:
                raise Conflict(_("That sentence is no longer in your test, so your answer was not saved."))
            history.append(new_entry(Kind.PRACTICE, user, ticket, answer, history, seconds))
            standing.open_test.answers.create(sentence_id=state.pk, score=score_against_gold(project, state, answer))
        finish_if_complete(project, user)


def finish_if_complete(project: Project, user: User) -> Standing:
    """An attempt also ends when the rest of its gold has been taken away, if it has enough answers for a score.
    Returns where the person stands afterwards."""
    standing = admission.standing_of(project, user)
    test = standing.open_test
    if test is None or standing.stage != Stage.TESTING:
        return standing
    scores = list(test.answers.values_list("score", flat=True))
    if len(scores) < test.size and standing.unseen_gold:
        return standing
    score = round(100 * fmean(scores))
    EntryTest.objects.filter(pk=test.pk, finished_at=None).update(
        size=len(scores), score=score, passed=score >= standing.pass_mark, finished_at=timezone.now()
    )
    return admission.standing_of(project, user)


def marked_answers(project: Project, test: EntryTest) -> list[MarkedAnswer]:
    """Without the sentences that are withheld, or have no final just now."""
    scores = dict(test.answers.order_by("pk").values_list("sentence", "score"))
    finals = gate.sentences(project).filter(pk__in=scores, status=Status.FINAL).select_related("sentence", "final")
    by_id = {state.pk: state for state in finals}
    marked = []
    for state in (by_id[pk] for pk in scores if pk in by_id):
        history = gate.visible(project, test.user, state, states.history_of(state.pk, project.scheme))
        _row, answer = last_of(history, Kind.PRACTICE, test.user) or (None, None)
        gold_answer = next((given for row, given in history if row.pk == state.final_id), None)
        if answer and gold_answer:
            score = round(100 * scores[state.pk])
            explanation = gold.explanation_of(project, state)
            also_acceptable = alternatives.of_final(state.final)
            marked.append(MarkedAnswer(state, score, answer, gold_answer, also_acceptable, explanation))
    return marked
