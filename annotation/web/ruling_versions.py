"""The versions that a senior chooses from: each different answer once, in an order that tells nothing of its author."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from annotation import answers
from annotation.answers import Entry
from annotation.models import Annotation, Kind, SentenceState
from annotation.reviewing import adjudication, reviews
from annotation.sentences import states
from annotation.shortcuts.commands import VERSION_LETTERS
from annotation.text import differences
from annotation.text.differences import Piece
from annotation.text.edits import span_of
from annotation.web import unsaved_work
from corpus.text.records import Answer, AppliedLabel
from corpus.text.splits import shuffle_key

EqualAnswers = list[Entry]  # the first stands for them all


@dataclass(frozen=True, slots=True)
class Version:
    key: str  # empty once the keys have run out
    row: Annotation
    answer: Answer
    pieces: list[Piece]  # of the rewrite
    same_rewrite_as: str  # the key of an earlier version that differs only in its labels, if any
    shared_labels: set[AppliedLabel]
    spoken_pieces: list[Piece]  # with the spans that another version lacks; empty if it has none
    is_draft: bool  # and nobody's answer
    wins_a_tie: bool
    # These are empty or false until there is a ruling.
    sources: list[Annotation]
    is_final: bool
    is_alternative: bool

    @property
    def answer_json(self) -> str:
        return json.dumps(unsaved_work.answer_data(self.answer), ensure_ascii=False)


def of_sentence(state: SentenceState, history: Sequence[Entry]) -> list[Version]:
    spoken = state.sentence.spoken_text
    ruling, _answer = reviews.last_of(history, Kind.RULING) or (None, None)
    alternative_ids = set(ruling.alternatives or ()) if ruling else set()
    groups = _group_equal(_on_offer(state, history, alternative_ids))
    if not groups:
        return []
    by_people = [group[0] for group in groups if group[0][0].kind != Kind.DRAFT]
    tie_winner, _answer = adjudication.tie_winner(spoken, by_people or groups[0])
    groups.sort(key=lambda group: _place(state, group))
    shown = [group[0] for group in groups]
    marked_rewrites = differences.marked_against_each_other([answer.written_text for _row, answer in shown])
    shared_labels = set.intersection(*(set(answer.labels) for _row, answer in shown))
    is_ruled = bool(_rulings_one_by_one(history))
    versions: list[Version] = []
    for index, (group, pieces) in enumerate(zip(groups, marked_rewrites, strict=True)):
        row, answer = group[0]
        rows = [equal_row for equal_row, _answer in group]
        own_spans = [span for label in answer.labels if label not in shared_labels and (span := span_of(label))]
        same_rewrites = (other.key for other in versions if other.answer.written_text == answer.written_text)
        versions.append(
            Version(
                key=VERSION_LETTERS[index : index + 1],
                row=row,
                answer=answer,
                pieces=pieces,
                same_rewrite_as=next(same_rewrites, ""),
                shared_labels=shared_labels,
                spoken_pieces=differences.pieces(spoken, own_spans) if own_spans else [],
                is_draft=row.kind == Kind.DRAFT,
                wins_a_tie=len(groups) > 1 and row == tie_winner,
                sources=_sources(rows) if is_ruled else [],
                is_final=row == ruling,
                is_alternative=any(equal_row.pk in alternative_ids for equal_row in rows),
            )
        )
    return versions


def _on_offer(state: SentenceState, history: Sequence[Entry], alternative_ids: set[int]) -> list[Entry]:
    """The reviews, any ruling with what it accepts, and for a flagged sentence the proposals and the draft."""
    entries = states.versions(history)
    if _is_or_was_flagged(state, history):
        entries += {row.author_id: (row, answer) for row, answer in states.of_kind(history, Kind.PROPOSAL)}.values()
        entries += [(row, answer) for row, answer in history if row.pk == state.draft_id]
    entries += [(row, answer) for row, answer in history if row.pk in alternative_ids]
    entries += states.of_kind(history, Kind.RULING)[-1:]
    return list(dict(entries).items())


def _is_or_was_flagged(state: SentenceState, history: Sequence[Entry]) -> bool:
    """A ruling closes the flag, and whoever goes back to it needs the same choices."""
    rulings = _rulings_one_by_one(history)
    if state.flag_id or not rulings:
        return bool(state.flag_id)
    return state.sentence.flags.filter(closed_at__gte=rulings[0].created_at).exists()


def _rulings_one_by_one(history: Sequence[Entry]) -> list[Annotation]:
    """A change in bulk decides nothing between the reviewers."""
    return [row for row, _answer in states.of_kind(history, Kind.RULING) if not row.in_bulk]


def _group_equal(entries: Sequence[Entry]) -> list[EqualAnswers]:
    """In the order of their first answers. The last entry, if it is a ruling, stands for its group."""
    groups: list[EqualAnswers] = []
    for entry in entries:
        row, answer = entry
        group = next((group for group in groups if answers.agree(group[0][1], answer)), None)
        if group is None:
            groups.append([entry])
        else:
            group.insert(0 if row.kind == Kind.RULING else len(group), entry)
    return groups


def _place(state: SentenceState, group: EqualAnswers) -> tuple[bool, bytes]:
    """By a hash of the answer, so the order outlasts a reload and the ruling. A senior's own answer comes last."""
    row, answer = group[-1]
    labels = [(label.code, label.start, label.end) for label in answer.labels]
    return row.kind == Kind.RULING, shuffle_key(state.pk, (answer.written_text, labels))


def _sources(rows: Sequence[Annotation]) -> list[Annotation]:
    """Those who gave the answer. A senior who only picked it is not among them."""
    return [row for row in rows if row.kind != Kind.RULING] or list(rows)
