"""Writes new sentences, run by run, with their answers, states and slots."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Any

from annotation import answers
from annotation.documents import context_speakers
from annotation.importing.group_rows import NewSentence
from annotation.models import Annotation, Kind, ReviewPass, Run, SentenceState, Slot, Status
from annotation.reviewing import review_settings
from annotation.sentences import drafts, restoring_history, states
from corpus.accounts.users import annotator_account
from corpus.base import bulk_rows
from corpus.models import Document, Project, Sentence

RUN_LENGTH = 40

# An unsaved state, and the sentence that it is for.
NewState = tuple[SentenceState, NewSentence]


@dataclass(frozen=True, slots=True)
class NewRun:
    document: Document
    first_position: int
    sentences: Sequence[NewSentence]


def runs_of(document: Document, sentences: Sequence[NewSentence]) -> Iterator[NewRun]:
    """Runs of about equal length, none longer than RUN_LENGTH."""
    run_count = ceil(document.size / RUN_LENGTH)
    length = ceil(document.size / run_count)
    for start in range(0, document.size, length):
        yield NewRun(document, start + 1, sentences[start : start + length])


class RunWriter:
    def __init__(self, project: Project, as_final: bool) -> None:
        self.project = project
        self.kind_without_annotator = (Kind.RULING if as_final else Kind.DRAFT).value
        self.account_of = cache(annotator_account)
        settings = review_settings.settings_of(project)
        self.always_blind = review_settings.always_blind(settings)
        self.subject_only = settings.subject_only

    def write(self, new_runs: Sequence[NewRun]) -> None:
        runs = bulk_rows.insert(map(_run_row, new_runs))
        new_states = self._write_sentences(runs, new_runs)
        documents = {run.pk: run.document for run in runs}
        self._write_answers([(state, new) for state, new in new_states if new.record.history is None], documents)
        histories = [(state, new.record.history) for state, new in new_states if new.record.history]
        restoring_history.restore(histories, self.project.scheme, self.account_of)
        drafts.note_drafters(self.project, (state.draft for state, _new in new_states))

        states_by_run = defaultdict(list)
        for state, _new in new_states:
            states_by_run[state.run_id].append(state)
        bulk_rows.insert(slot for run in runs for slot in self._slots(run, states_by_run[run.pk]))

    def _write_sentences(self, runs: Sequence[Run], new_runs: Sequence[NewRun]) -> list[NewState]:
        rows = []
        for run, new_run in zip(runs, new_runs, strict=True):
            for position, new in enumerate(new_run.sentences, new_run.first_position):
                rows.append((run.pk, _sentence_row(new_run.document, position, new), new))
        ids = bulk_rows.insert_values(Sentence, (sentence for _run_id, sentence, _new in rows), with_ids=True)
        project_id = self.project.pk
        return [
            (bulk_rows.unsaved(SentenceState, sentence_id=pk, project_id=project_id, run_id=run_id), new)
            for pk, (run_id, _sentence, new) in zip(ids, rows, strict=True)
        ]

    def _write_answers(self, new_states: Sequence[NewState], documents: Mapping[int, Document]) -> None:
        """Saves the states too, once their answers have given them a status. The documents are by the runs' ids."""
        histories = [self._history(state.sentence_id, new) for state, new in new_states]
        answers.append(self.project.scheme, [entry for history in histories for entry in history])
        context_speakers.set_aside(
            [
                state
                for state, new in new_states
                if context_speakers.is_context_only(
                    new.record, documents[state.run_id].context_speakers, self.subject_only
                )
            ]
        )
        review_passes = []
        for (state, _new), history in zip(new_states, histories, strict=True):
            reviewer_ids = {row.author_id for row, _answer in history if row.author_id}
            state.draft = next((row for row, _answer in reversed(history) if row.kind == Kind.DRAFT), None)
            state.passes = len(reviewer_ids)
            states.derive_status(state, history)
            state.blind = self.always_blind and state.peers_hidden
            review_passes += [{"state_id": state.sentence_id, "user_id": pk} for pk in reviewer_ids]
        bulk_rows.insert(state for state, _new in new_states)
        bulk_rows.insert_values(ReviewPass, review_passes)
        # Now that they are stored, the rule can settle some of the disputes.
        disputed = [state for state, _new in new_states if state.status == Status.DISPUTED]
        states.derive_statuses([state for state in disputed if not state.label_dispute], self.project.scheme)

    def _history(self, sentence_id: int, new: NewSentence) -> list[answers.Entry]:
        history = []
        for imported in new.answers:
            annotation = bulk_rows.unsaved(Annotation, sentence_id=sentence_id, file_name=imported.file_name)
            if imported.annotator:
                annotation.kind = Kind.REVIEW
                annotation.author = self.account_of(imported.annotator)
                annotation.independent = True
            else:
                annotation.kind = self.kind_without_annotator
                annotation.drafter = answers.IMPORT_DRAFTER
            history.append((annotation, imported.answer))
        return history

    def _slots(self, run: Run, run_states: Sequence[SentenceState]) -> Iterator[Slot]:
        done = not any(state.status == Status.OPEN for state in run_states)
        reviewers_wanted = max(state.wanted for state in run_states)
        for index in range(reviewers_wanted):
            yield Slot(project=self.project, run=run, extra=index > 0, done=done)
        if any(state.second_round for state in run_states):
            yield Slot(project=self.project, run=run, second_round=True)


def _run_row(new_run: NewRun) -> Run:
    return Run(
        document=new_run.document,
        planned=any(map(_is_already_planned, new_run.sentences)),
        blind=any(map(_is_blind_overlap, new_run.sentences)),
    )


def _is_already_planned(new: NewSentence) -> bool:
    """Whether its overlap and blindness were decided in the project that it comes from."""
    history = new.record.history
    if not history:
        return False
    return bool(history.passed or history.wanted > 1 or history.blind or history.second_round)


def _is_blind_overlap(new: NewSentence) -> bool:
    history = new.record.history
    return bool(history and history.blind and history.wanted > 1)


def _sentence_row(document: Document, position: int, new: NewSentence) -> dict[str, Any]:
    record = new.record
    file_fields = {"id": record.id, "context": record.context, "extra": record.extra or None}
    return {
        "document_id": document.pk,
        "position": position,
        "spoken_text": record.spoken_text,
        "speaker": record.speaker,
        "role": record.role,
        "guess": record.guess,
        "start_ms": record.start_ms,
        "end_ms": record.end_ms,
        "anchor": new.anchor,
        "split": record.split,
        "split_given": record.history.split_given if record.history else bool(record.split),
        "imported_fields": {key: value for key, value in file_fields.items() if value is not None},
    }
