"""One page of what became of a person's answers, for templates/learning/feedback_row.html."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from annotation import answers, gate
from annotation.models import Annotation, Comment, Kind, Reopening, SentenceState
from annotation.reviewing.feedback import Fate, Item
from annotation.text.differences import Piece, marked_against_each_other
from corpus.models import Project
from corpus.text.records import Answer, AppliedLabel


@dataclass(frozen=True, slots=True)
class ShownAnswer:
    answer: Answer
    pieces: Sequence[Piece]


@dataclass(frozen=True, slots=True)
class FeedbackRow:
    fate: Fate
    time: datetime
    is_new: bool
    state: SentenceState
    in_second_round: bool
    own: ShownAnswer
    other: ShownAnswer | None  # the answer that took its place
    shared_labels: set[AppliedLabel]
    decider: str  # empty for the rule
    reason: str
    comment: str  # the last that the ruling's author wrote in the sentence's discussion, unless it is the reason
    changed_in_bulk_since: bool


def rows_for(project: Project, items: Sequence[Item], read_until: datetime | None) -> list[FeedbackRow]:
    if not items:
        return []
    shown = gate.sentences(project).select_related("sentence__document")
    states = shown.in_bulk([item.sentence_id for item in items])
    ids = {pk for item in items for pk in (item.own_id, item.other_id) if pk}
    annotations = Annotation.unfiltered.select_related("author").in_bulk(ids)
    given = answers.by_id(project.scheme, ids)
    reopenings = Reopening.objects.select_related("author").in_bulk([item.reopening_id for item in items])
    comments = Comment.unfiltered.filter(flag__sentence__in=states).values_list("flag__sentence", "author", "text")
    last_comments = {(sentence_id, author_id): text for sentence_id, author_id, text in comments}
    rows = []
    for item in (item for item in items if item.sentence_id in states):
        state = states[item.sentence_id]
        spoken = state.sentence.spoken_text
        compared = [_as_shown(project, given[pk], spoken) for pk in (item.own_id, item.other_id) if pk]
        marked = marked_against_each_other([answer.written_text for answer in compared])
        own, *others = map(ShownAnswer, compared, marked)
        decider = reason = comment = ""
        if item.reopening_id:
            reopening = reopenings[item.reopening_id]
            decider, reason = str(reopening.author), reopening.reason
        elif item.fate != Fate.SETTLED:
            ruling = annotations[item.other_id]
            author = ruling.author.username if ruling.author else None
            decider = answers.origin(author, ruling.drafter, ruling.model, ruling.file_name)
            reason = ruling.reason
            comment = "" if ruling.in_bulk else last_comments.get((state.pk, ruling.author_id or 0), "")
        rows.append(
            FeedbackRow(
                fate=item.fate,
                time=item.time,
                is_new=read_until is None or item.time > read_until,
                state=state,
                in_second_round=annotations[item.own_id].kind == Kind.SECOND_ROUND,
                own=own,
                other=others[0] if others else None,
                shared_labels=set.intersection(*(set(answer.labels) for answer in compared)),
                decider=decider,
                reason=gate.remark(project, reason, spoken),
                comment="" if comment == reason else gate.remark(project, comment, spoken),
                changed_in_bulk_since=item.other_id not in (None, state.final_id),
            )
        )
    return rows


def _as_shown(project: Project, stored: Answer, spoken: str) -> Answer:
    return replace(gate.answer(project, stored, spoken), written_text=gate.remark(project, stored.written_text, spoken))
