"""Stores a SentenceHistory from the full format as rows in the database. `full_history` reads it from them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Model
from django.utils import timezone

from annotation import answers
from annotation.models import (
    Alert,
    Annotation,
    Comment,
    Exclusion,
    Flag,
    Gold,
    Reopening,
    ReviewPass,
    SentenceState,
    Settlement,
)
from annotation.sentences import states
from corpus.base import bulk_rows
from corpus.models import User
from corpus.text.history_schema import (
    AnnotationEntry,
    ExclusionEntry,
    ReopeningEntry,
    SentenceHistory,
    SettlementEntry,
    ThreadEntry,
)
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme

Account = Callable[[str], User]  # the user for a username in the file


def restore(sentences: Sequence[tuple[SentenceState, SentenceHistory]], scheme: Scheme, account: Account) -> None:
    """Stores the histories of new sentences, and their states, which are unsaved."""
    entries_by_sentence = {
        state.pk: [_unsaved_entry(state.pk, annotation, scheme, account) for annotation in history.annotations]
        for state, history in sentences
    }
    answers.append(scheme, [entry for entries in entries_by_sentence.values() for entry in entries])
    writer = _HistoryWriter(account)
    for state, history in sentences:
        writer.add(state, history, entries_by_sentence[state.pk])
    writer.save()


class _HistoryWriter:
    """Collects the rows that refer to stored annotations, to store them with one query for each table."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.now = timezone.now()
        self.linked_annotations: list[Annotation] = []
        self.with_alternatives: list[Annotation] = []
        self.states: list[SentenceState] = []
        self.unsaved: dict[type[Model], list[Any]] = defaultdict(list)

    def add(self, state: SentenceState, history: SentenceHistory, entries: Sequence[answers.Entry]) -> None:
        annotations = [annotation for annotation, _answer in entries]
        self._link(annotations, history.annotations)
        for thread in history.threads:
            self._add_thread(state, thread)
        for exclusion in history.exclusions:
            self._add_exclusion(state, exclusion)
        for settlement in history.settlements:
            self._add_settlement(state, settlement, annotations)
        for reopening in history.reopenings:
            self._add_reopening(state, reopening)
        if history.gold:
            senior = self.account(history.gold.author)
            self.unsaved[Gold].append(Gold(sentence_id=state.pk, chosen_by=senior, explanation=history.gold.text))
        reviewers = dict.fromkeys(map(self.account, history.passed))
        self.unsaved[ReviewPass].extend(ReviewPass(state=state, user=user) for user in reviewers)
        state.draft = None if history.draft is None else annotations[history.draft]
        state.draft_failure = history.draft_failure
        state.set_aside_up_to = annotations[history.set_aside - 1].pk if history.set_aside else 0
        state.passes = len(reviewers)
        state.wanted = history.wanted
        state.blind = history.blind
        state.second_round = history.second_round
        state.peers_revealed = history.peers_revealed
        state.hidden_again_at = history.hidden_again_at
        states.derive_status(state, states.current_history(state, entries))
        self.states.append(state)

    def save(self) -> None:
        Annotation.unfiltered.bulk_update(self.linked_annotations, ["parent", "shown_draft"])
        Annotation.unfiltered.bulk_update(self.with_alternatives, ["alternatives"])
        bulk_rows.insert(self.states)
        for rows in self.unsaved.values():
            bulk_rows.insert(rows)

    def _link(self, annotations: Sequence[Annotation], exported: Sequence[AnnotationEntry]) -> None:
        """Gives each annotation its parent, its shown draft, its alternatives and its alerts."""
        for annotation, entry in zip(annotations, exported, strict=True):
            if entry.parent is not None:
                annotation.parent = annotations[entry.parent]
            if entry.shown_draft is not None:
                annotation.shown_draft = annotations[entry.shown_draft]
            if annotation.parent or annotation.shown_draft:
                self.linked_annotations.append(annotation)
            if entry.alternatives:
                annotation.alternatives = [annotations[index].pk for index in entry.alternatives]
                self.with_alternatives.append(annotation)
            self.unsaved[Alert].extend(
                Alert(annotation=annotation, kind=alert.kind, spoken=alert.spoken, written=alert.written)
                for alert in entry.alerts
            )

    def _add_thread(self, state: SentenceState, thread: ThreadEntry) -> None:
        flag = Flag.objects.create(
            sentence_id=state.pk,
            reason=thread.reason,
            raised_by=self.account(thread.raised_by),
            created_at=thread.created_at,
            closed_by=self.account(thread.closed_by) if thread.closed_by else None,
            closed_at=thread.closed_at,
        )
        if not flag.closed_at:
            state.flag = flag
        for comment in thread.comments:
            author = self.account(comment.author)
            created_at = comment.created_at or self.now
            self.unsaved[Comment].append(Comment(flag=flag, author=author, text=comment.text, created_at=created_at))

    def _add_settlement(self, state: SentenceState, entry: SettlementEntry, annotations: Sequence[Annotation]) -> None:
        state.settlement = Settlement.objects.create(
            project_id=state.project_id,
            sentence_id=state.pk,
            chosen=annotations[entry.chosen],
            last_review=annotations[entry.last_review],
            sampled=entry.sampled,
            created_at=entry.created_at,
            recalled_by=self.account(entry.recalled_by) if entry.recalled_by else None,
            recalled_at=entry.recalled_at,
        )

    def _add_reopening(self, state: SentenceState, entry: ReopeningEntry) -> None:
        reopening = Reopening(
            sentence_id=state.pk,
            author=self.account(entry.author),
            reason=entry.text,
            created_at=entry.created_at or self.now,
            undone_by=self.account(entry.undone_by) if entry.undone_by else None,
            undone_at=entry.undone_at,
        )
        self.unsaved[Reopening].append(reopening)

    def _add_exclusion(self, state: SentenceState, entry: ExclusionEntry) -> None:
        exclusion = Exclusion.objects.create(
            sentence_id=state.pk,
            reason=entry.reason,
            created_at=entry.created_at,
            author=self.account(entry.author) if entry.author else None,
            lifted_by=self.account(entry.lifted_by) if entry.lifted_by else None,
            lifted_at=entry.lifted_at,
        )
        if not exclusion.lifted_at:
            state.exclusion = exclusion


def _unsaved_entry(sentence_id: int, entry: AnnotationEntry, scheme: Scheme, account: Account) -> answers.Entry:
    """Without its parent, its shown draft and its alternatives, which have no ids yet."""
    annotation = Annotation(
        sentence_id=sentence_id,
        kind=entry.kind,
        created_at=entry.created_at,
        author=account(entry.author) if entry.author else None,
        asked_by=account(entry.asked_by) if entry.asked_by else None,
        drafter=entry.drafter,
        model=entry.model,
        prompt_version=entry.prompt_version,
        context_cut=entry.context_cut,
        file_name=entry.file_name,
        outcome=entry.outcome,
        independent=entry.independent,
        draft_seen=entry.draft_seen,
        from_earlier_answer=entry.from_earlier_answer,
        guideline_version=entry.guideline_version,
        questions=entry.questions,
        all_right=entry.all_right,
        spot_check=entry.spot_check,
        reason=entry.reason,
        seconds=entry.seconds,
        in_bulk=entry.in_bulk,
        undone_by=account(entry.undone_by) if entry.undone_by else None,
        undone_at=entry.undone_at,
    )
    labels = scheme.tidy(AppliedLabel(label.label, label.start, label.end, label.note) for label in entry.labels)
    return annotation, Answer(entry.written_text, labels, entry.labelled)
