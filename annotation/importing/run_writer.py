"""Writes new sentences, run by run, with their answers, states and slots."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil

from annotation import answers
from annotation.documents import context_speakers
from annotation.importing.group_rows import NewSentence
from annotation.models import Annotation, Kind, ReviewPass, Run, SentenceState, Slot, Status
from annotation.reviewing import workflow
from annotation.sentences import drafts, full_history, states
from corpus.accounts.users import annotator_account
from corpus.models import Document, Project, Sentence

RUN_LENGTH = 40
IMPORTED = "import"

# A document, the position of the run's first sentence, and the run's sentences.
NewRun = tuple[Document, int, Sequence[NewSentence]]
Pair = tuple[SentenceState, NewSentence]


def runs_of(document: Document, sentences: Sequence[NewSentence]) -> Iterator[NewRun]:
    length = ceil(document.size / ceil(document.size / RUN_LENGTH))
    for start in range(0, document.size, length):
        yield document, start + 1, sentences[start : start + length]


class RunWriter:
    def __init__(self, project: Project, as_final: bool) -> None:
        self.project = project
        self.unsigned_kind = Kind.RULING if as_final else Kind.DRAFT
        self.account = cache(annotator_account)
        self.blind = workflow.always_blind(workflow.settings_of(project))

    def write(self, new_runs: Sequence[NewRun]) -> None:
        runs = Run.objects.bulk_create(
            Run(document=document, planned=any(map(_has_its_lot, news)), blind=any(map(_is_blind_overlap, news)))
            for document, _first, news in new_runs
        )
        rows = [
            (run, _sentence(document, position, new), new)
            for run, (document, first, news) in zip(runs, new_runs, strict=True)
            for position, new in enumerate(news, first)
        ]
        Sentence.unfiltered.bulk_create(sentence for _run, sentence, _new in rows)
        pairs = [
            (SentenceState(sentence_id=sentence.pk, project_id=self.project.pk, run=run), new)
            for run, sentence, new in rows
        ]
        self._write_answers([(state, new) for state, new in pairs if new.record.history is None])
        whole = [(state, new.record.history) for state, new in pairs if new.record.history]
        full_history.restore(whole, self.project.scheme, self.account)
        drafts.note_drafters(self.project, (state.draft for state, _new in pairs))
        by_run = defaultdict(list)
        for state, _new in pairs:
            by_run[state.run_id].append(state)
        Slot.objects.bulk_create(slot for run in runs for slot in self._slots(run, by_run[run.pk]))

    def _write_answers(self, pairs: Sequence[Pair]) -> None:
        histories = [self._history(state.pk, new) for state, new in pairs]
        answers.append(self.project.scheme, [entry for history in histories for entry in history])
        context_speakers.set_aside(
            [state for state, new in pairs if new.record.speaker in state.run.document.context_speakers]
        )
        review_passes = []
        for (state, _new), history in zip(pairs, histories, strict=True):
            reviewers = {row.author_id for row, _answer in history if row.author_id}
            state.draft = next((row for row, _answer in reversed(history) if row.kind == Kind.DRAFT), None)
            state.passes = len(reviewers)
            states.derive_status(state, history)
            state.blind = self.blind and state.peers_hidden
            review_passes += [ReviewPass(state=state, user_id=pk) for pk in reviewers]
        SentenceState.unfiltered.bulk_create(state for state, _new in pairs)
        ReviewPass.objects.bulk_create(review_passes)

    def _history(self, sentence: int, new: NewSentence) -> list[answers.Entry]:
        history = []
        for given in new.answers:
            row = Annotation(sentence_id=sentence, file_name=given.file_name)
            if given.annotator:
                row.kind, row.author, row.independent = Kind.REVIEW, self.account(given.annotator), True
            else:
                row.kind, row.drafter = self.unsigned_kind, IMPORTED
            history.append((row, given.answer))
        return history

    def _slots(self, run: Run, own: Sequence[SentenceState]) -> Iterator[Slot]:
        done = not any(state.status == Status.OPEN for state in own)
        for person in range(max(state.wanted for state in own)):
            yield Slot(project=self.project, run=run, extra=person > 0, done=done)
        if any(state.second_round for state in own):
            yield Slot(project=self.project, run=run, second_round=True)


def _has_its_lot(new: NewSentence) -> bool:
    """Its overlap and blindness were decided in the project that it comes from."""
    own = new.record.history
    return bool(own and (own.passed or own.wanted > 1 or own.blind or own.second_round))


def _is_blind_overlap(new: NewSentence) -> bool:
    own = new.record.history
    return bool(own and own.blind and own.wanted > 1)


def _sentence(document: Document, position: int, new: NewSentence) -> Sentence:
    record = new.record
    given = {"id": record.id, "context": record.context, "extra": record.extra or None}
    return Sentence(
        document_id=document.pk,
        position=position,
        spoken_text=record.spoken_text,
        speaker=record.speaker,
        start_ms=record.start_ms,
        end_ms=record.end_ms,
        anchor=new.anchor,
        split=record.split,
        split_given=record.history.split_given if record.history else bool(record.split),
        given={key: value for key, value in given.items() if value is not None},
    )
