"""The second round: another person confirms a review, or objects to it."""

from collections.abc import Sequence

from annotation import answers
from annotation.models import Kind, Status
from annotation.reviewing import admission
from annotation.reviewing.reviews import Ticket, last_of, new_entry
from annotation.sentences import states
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.records import Answer


def save(
    project: Project,
    user: User,
    ticket: Ticket,
    questions: Sequence[bool],
    answer: Answer,
    seconds: float | None = None,
) -> None:
    """`questions` are CS2W's three: types and spans right, meaning kept, edits match the labels. `ticket.parent_id`
    is the review that was checked. On any no, `answer` is the checker's own annotation, and a senior decides."""
    with states.changing(project, ticket.sentence_id, check_as=user) as (state, history):
        answer = answers.validated(answer, state.sentence.spoken_text, project.scheme)
        if earlier := last_of(history, Kind.SECOND_ROUND, user):
            earlier_row, earlier_answer = earlier
            same_verdict = earlier_row.parent_id == ticket.parent_id and earlier_row.questions == list(questions)
            if same_verdict and answers.identical(earlier_answer, answer):
                return  # it was sent twice
        admission.require(project, user)
        review, reviewed_answer = states.leading_review(state, history) or (None, answer)
        if state.status != Status.CHECKING or review is None or review.pk != ticket.parent_id:
            raise Conflict(_("This sentence has changed meanwhile, so your second-round review was not saved."))
        if last_of(history, Kind.REVIEW, user):
            raise Refusal(_("You reviewed this sentence, so someone else has to check it."))
        if all(questions) != answers.agree(reviewed_answer, answer):
            raise Refusal(_("To disagree, tick a question and also correct the annotation. To agree, do neither."))
        row, _answer = new_entry(Kind.SECOND_ROUND, user, ticket, answer, history, seconds)
        row.questions = list(questions)
        history.append((row, answer))
