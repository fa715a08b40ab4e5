"""Derives each sentence's state row from its history, and locks it while that history changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import Count, F, QuerySet, prefetch_related_objects

from annotation import answers, gate
from annotation.answers import Entry, LabelRow
from annotation.models import Alert, Annotation, AnnotationLabel, Kind, ReviewPass, SentenceState, Slot, Status
from annotation.models.work import States
from annotation.sentences import settling
from annotation.text import checks
from corpus.base.batches import in_batches
from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme

DERIVED_FIELDS = ["status", "final", "passes", "peers_revealed", "label_dispute", "settlement"]


def current_history(state: SentenceState, history: Iterable[Entry]) -> list[Entry]:
    """The history without the annotations that a reopening has set aside, and those that were undone.

    Drafts and unsaved ones always stay.
    """
    return [
        (annotation, answer)
        for annotation, answer in history
        if annotation.kind == Kind.DRAFT or not annotation.pk or annotation.pk > state.set_aside_up_to
        if not annotation.undone_at
    ]


def of_kind(history: Iterable[Entry], kind: Kind) -> list[Entry]:
    return [(annotation, answer) for annotation, answer in history if annotation.kind == kind]


def versions(history: Sequence[Entry]) -> list[Entry]:
    """Each reviewer's last answer, in the order in which they first gave one; then a second round's, if it objected."""
    by_author = {review.author_id: (review, answer) for review, answer in of_kind(history, Kind.REVIEW)}
    latest = list(by_author.values())
    if second_rounds := of_kind(history, Kind.SECOND_ROUND):
        second_round, answer = second_rounds[-1]
        if not all(second_round.questions):
            latest.append((second_round, answer))
    return latest


def leading_review(state: SentenceState, history: Sequence[Entry]) -> Entry | None:
    """The review that a second round checks, and that becomes the final: the rule's choice, or else the last."""
    reviews = of_kind(history, Kind.REVIEW)
    if not reviews:
        return None
    return settling.settled_review(state, versions(reviews)) or reviews[-1]


def derive_status(state: SentenceState, history: Sequence[Entry]) -> None:
    """Derives the state from its passes, flag and exclusion, and from the current history, oldest first."""
    state.status, state.final = _status_and_final(state, history)
    if state.status not in (Status.OPEN, Status.EXCLUDED):
        state.peers_revealed = True
    state.label_dispute = state.status == Status.DISPUTED and _labels_differ(versions(history))


def _labels_differ(entries: Iterable[Entry]) -> bool:
    return len({answer.labels for _annotation, answer in entries}) > 1


def _status_and_final(state: SentenceState, history: Sequence[Entry]) -> tuple[Status, Annotation | None]:
    rulings = of_kind(history, Kind.RULING)
    if state.exclusion_id:
        return Status.EXCLUDED, None
    if not rulings and state.passes < state.wanted:
        return Status.OPEN, None
    if state.flag_id:
        return Status.FLAGGED, None
    if rulings:
        last_ruling, _answer = rulings[-1]
        return Status.FINAL, last_ruling
    rivals = versions(history)
    leading = leading_review(state, history)
    assert leading
    review, reviewed = leading
    all_agree = all(answers.agree(reviewed, answer) for _annotation, answer in rivals)
    if not (all_agree or settling.settled_review(state, rivals)):
        return Status.DISPUTED, None
    if state.second_round:
        second_rounds = of_kind(history, Kind.SECOND_ROUND)
        if not any(answers.agree(reviewed, answer) for _annotation, answer in second_rounds):
            return Status.CHECKING, None
    return Status.FINAL, review


def _derive_and_settle(sentences: Sequence[tuple[SentenceState, Sequence[Entry]]], scheme: Scheme) -> None:
    """Derives each state from its current history, and lets the rule settle what it can of the disputes."""
    for state, history in sentences:
        derive_status(state, history)
    disputed = [(state, history) for state, history in sentences if state.status == Status.DISPUTED]
    settling.settle([(state, versions(history)) for state, history in disputed], scheme)
    for state, history in disputed:
        derive_status(state, history)


@compiled_query
def _locked_ids(project: int, sentence: int) -> QuerySet[SentenceState, int]:
    """Makes concurrent saves take turns. On SQLite the transaction has done that, as it begins by locking the file."""
    locking = SentenceState.unfiltered.select_for_update(no_key=True)
    return locking.filter(pk=sentence, project=project).values_list("pk", flat=True)


@compiled_query
def _state(sentence: int) -> States:
    return SentenceState.unfiltered.filter(pk=sentence).select_related("sentence__document")


@compiled_query
def _annotations(sentence: int) -> QuerySet[Annotation]:
    return Annotation.unfiltered.filter(sentence=sentence).select_related("author").order_by("pk")


@compiled_query
def _labels(sentence: int) -> QuerySet[AnnotationLabel, LabelRow]:
    return AnnotationLabel.objects.filter(annotation__sentence=sentence).values_list(*answers.LABEL_FIELDS)


def history_of(sentence_id: int, scheme: Scheme) -> list[Entry]:
    return _entries(_annotations(sentence_id), answers.labels_by_annotation(_labels(sentence_id), scheme))


def _entries(annotations: Iterable[Annotation], labels: Mapping[int, tuple[AppliedLabel, ...]]) -> list[Entry]:
    return [
        (annotation, Answer(annotation.written_text, labels.get(annotation.pk, ()), annotation.labelled))
        for annotation in annotations
    ]


def count_pass(state: SentenceState, user: User, slot_id: int | None) -> None:
    """Counts the person's pass over the sentence, once. Call inside `changing`."""
    if not (state.passes and state.review_passes.filter(user=user).exists()):
        ReviewPass.objects.create(state=state, user=user, slot=slot_id)
        state.passes += 1


@contextmanager
def changing(
    project: Project, sentence_id: int, check_as: User | None = None
) -> Iterator[tuple[SentenceState, list[Entry]]]:
    """Locks a sentence and yields its state and current history.

    Append to the history, or set the state's flag or exclusion. On leaving, that is stored and the status is derived.
    With `check_as`, the new answer is checked in the context that this person sees, and its alerts are stored with it.
    """
    with transaction.atomic():
        state = _lock(project, sentence_id)
        history = current_history(state, history_of(sentence_id, project.scheme))
        stored_count = len(history)
        old_status = state.status
        yield state, history
        added = history[stored_count:]
        if any(gate.quotes_a_neighbour(project, state, answer.written_text) for _annotation, answer in added):
            raise Refusal(
                _("The rewrite takes text from a sentence that is now withheld as sensitive. Leave that out.")
            )
        answers.append(project.scheme, added)
        if check_as and added:
            _store_alerts(project, check_as, state, added[-1])
        _derive_and_settle([(state, history)], project.scheme)
        _store([state], [*DERIVED_FIELDS, "flag", "exclusion"])
        if state.status != old_status:
            _reopen_slots([state])


def _lock(project: Project, sentence_id: int) -> SentenceState:
    if not _locked_ids(project.pk, sentence_id):
        raise Conflict(_("This sentence has been replaced, so your answer was not saved."))
    (state,) = _state(sentence_id)
    if gate.is_withdrawn(state.sentence.document):
        raise Conflict(_("Consent for this document has been withdrawn, so nothing was saved."))
    return state


def _store_alerts(project: Project, user: User, state: SentenceState, entry: Entry) -> None:
    annotation, answer = entry
    context = gate.context_for(project, user, state)
    case = checks.Case(context, answer, project.scheme, project.private_names, glossary=gate.glossary(project))
    Alert.objects.bulk_create(
        Alert(annotation=annotation, kind=alert.kind, spoken=alert.spoken, written=alert.written)
        for alert in checks.alerts_for(case)
    )


def lock_all(states: States) -> list[SentenceState]:
    """Call inside a transaction."""
    locked: list[SentenceState] = []
    for ids in in_batches(sorted(states.values_list("pk", flat=True))):
        SentenceState.unfiltered.filter(pk__in=ids).update(status=F("status"))
        locked += states.filter(pk__in=ids)
    return locked


def derive_statuses(locked: Sequence[SentenceState], scheme: Scheme, *changed_fields: str) -> None:
    """Brings many states up to date, and stores the fields that the caller has changed too."""
    for batch in in_batches(locked):
        ids = [state.pk for state in batch]
        passes = dict(ReviewPass.objects.filter(state__in=ids).values_list("state").annotate(Count("pk")).order_by())
        annotations = list(Annotation.unfiltered.filter(sentence__in=ids).order_by("pk"))
        histories = defaultdict(list)
        for annotation, answer in _entries(annotations, answers.labels_where(scheme, annotation__sentence__in=ids)):
            histories[annotation.sentence_id].append((annotation, answer))
        for state in batch:
            state.passes = passes.get(state.pk, 0)
        prefetch_related_objects([state for state in batch if state.settlement_id], "settlement")
        _derive_and_settle([(state, current_history(state, histories[state.pk])) for state in batch], scheme)
        _store(batch, [*DERIVED_FIELDS, *changed_fields])
        _reopen_slots(batch)


def append_to_each(project: Project, user: User, locked: Sequence[SentenceState], entries: Sequence[Entry]) -> None:
    """Adds one of the person's answers to each locked state, with its alerts, and derives their statuses."""
    answers.append(project.scheme, entries)
    for state, entry in zip(locked, entries, strict=True):
        _store_alerts(project, user, state, entry)
    derive_statuses(locked, project.scheme)


def _store(states: Sequence[SentenceState], names: Sequence[str]) -> None:
    """One plain UPDATE for each row. bulk_update takes several times as long to build its one statement."""
    table = SentenceState._meta
    fields = [*(field for field in table.concrete_fields if field.name in names), table.pk]
    *assignments, is_the_row = (f"{connection.ops.quote_name(str(field.column))} = %s" for field in fields)
    rows = [[field.get_db_prep_save(getattr(state, field.attname), connection) for field in fields] for state in states]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {table.db_table} SET {', '.join(assignments)} WHERE {is_the_row}", rows)


def _reopen_slots(states: Sequence[SentenceState]) -> None:
    """Puts the slots of the runs that have work again back in the queue."""
    for status, second_round in ((Status.OPEN, False), (Status.CHECKING, True)):
        if runs := {state.run_id for state in states if state.status == status}:
            Slot.objects.filter(run__in=runs, second_round=second_round).update(done=False)
