"""Keeps each sentence's state row true to its history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Count, F, QuerySet

from annotation import answers, gate
from annotation.answers import Entry, LabelRow
from annotation.models import Alert, Annotation, AnnotationLabel, Kind, ReviewPass, SentenceState, Slot, Status
from annotation.models.work import States
from annotation.text import checks
from corpus.base.batches import in_batches
from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme

DERIVED = ["status", "final", "passes", "peers_revealed", "label_dispute"]


def current_history(state: SentenceState, history: Iterable[Entry]) -> list[Entry]:
    """The history without the judgements that a reopening has set aside."""
    return [entry for entry in history if entry[0].kind == Kind.DRAFT or not entry[0].pk or entry[0].pk > state.since]


def versions(history: Sequence[Entry]) -> list[Entry]:
    """Each reviewer's last answer, in the order in which they first gave one; then a second round's, if it objected."""
    latest = {row.author_id: (row, answer) for row, answer in history if row.kind == Kind.REVIEW}
    second = [entry for entry in history if entry[0].kind == Kind.SECOND_ROUND][-1:]
    return [*latest.values(), *(entry for entry in second if not all(entry[0].questions))]


def derive_status(state: SentenceState, history: Sequence[Entry]) -> None:
    """Derives the state from its passes, flag and exclusion, and from the standing history, oldest first."""
    state.status, state.final = _decide(state, history)
    state.peers_revealed |= state.status not in (Status.OPEN, Status.EXCLUDED)
    state.label_dispute = state.status == Status.DISPUTED and len({a.labels for _row, a in versions(history)}) > 1


def _decide(state: SentenceState, history: Sequence[Entry]) -> tuple[Status, Annotation | None]:
    rulings = [row for row, _answer in history if row.kind == Kind.RULING]
    if state.exclusion_id:
        return Status.EXCLUDED, None
    if not rulings and state.passes < state.wanted:
        return Status.OPEN, None
    if state.flag_id:
        return Status.FLAGGED, None
    if rulings:
        return Status.FINAL, rulings[-1]
    rivals = versions(history)
    if not all(answers.agree(rivals[0][1], other) for _row, other in rivals):
        return Status.DISPUTED, None
    checked = any(row.kind == Kind.SECOND_ROUND and answers.agree(rivals[0][1], answer) for row, answer in history)
    if state.second_round and not checked:
        return Status.CHECKING, None
    return Status.FINAL, [row for row, _answer in history if row.kind == Kind.REVIEW][-1]


@compiled_query
def _state(sentence: int) -> States:
    return SentenceState.unfiltered.filter(pk=sentence).select_related("sentence__document")


@compiled_query
def _annotations(sentence: int) -> QuerySet[Annotation]:
    return Annotation.unfiltered.filter(sentence=sentence).select_related("author").order_by("pk")


@compiled_query
def _marks(sentence: int) -> QuerySet[AnnotationLabel, LabelRow]:
    return AnnotationLabel.objects.filter(annotation__sentence=sentence).values_list(*answers.LABEL_FIELDS)


def history_of(sentence_id: int, scheme: Scheme) -> list[Entry]:
    return _entries(_annotations(sentence_id), answers.labels_by_annotation(_marks(sentence_id), scheme))


def _entries(rows: Iterable[Annotation], labels: Mapping[int, tuple[AppliedLabel, ...]]) -> list[Entry]:
    return [(row, Answer(row.written_text, labels.get(row.pk, ()), row.labelled)) for row in rows]


def count_pass(state: SentenceState, user: User, slot_id: int | None) -> None:
    """Counts the person's pass over the sentence, once. Call inside `changing`."""
    if not (state.passes and state.review_passes.filter(user=user).exists()):
        ReviewPass.objects.create(state=state, user=user, slot=slot_id)
        state.passes += 1


@contextmanager
def changing(
    project: Project, sentence_id: int, check_as: User | None = None
) -> Iterator[tuple[SentenceState, list[Entry]]]:
    """Locks a sentence and yields its state and standing history. Add to the history, or set the state's flag or
    exclusion; the rest follows on leaving. With `check_as`, what is added is checked in that person's context,
    and the findings are stored with it."""
    with transaction.atomic():
        rows = SentenceState.unfiltered.filter(pk=sentence_id, project=project)
        if not rows.update(status=F("status")):  # the write comes first, which makes rivals take turns
            raise Conflict(_("This sentence has been replaced, so your answer was not saved."))
        (state,) = _state(sentence_id)
        if gate.is_withdrawn(state.sentence.document):
            raise Conflict(_("Consent for this document has been withdrawn, so nothing was saved."))
        history = current_history(state, history_of(sentence_id, project.scheme))
        stored, before = len(history), state.status
        yield state, history
        if any(gate.quotes_a_neighbour(project, state, answer.written_text) for _row, answer in history[stored:]):
            raise Refusal(
                _("The rewrite takes text from a sentence that is now withheld as sensitive. Leave that out.")
            )
        answers.append(project.scheme, history[stored:])
        if check_as and history[stored:]:
            row, answer = history[-1]
            case = checks.Case(
                gate.context_for(project, check_as, state), answer, project.scheme, project.private_names
            )
            Alert.objects.bulk_create(
                Alert(annotation=row, kind=found.kind, spoken=found.spoken, written=found.written)
                for found in checks.findings(case)
            )
        derive_status(state, history)
        state.save(update_fields=[*DERIVED, "flag", "exclusion"])
        if state.status != before:
            _wake_slots([state])


def lock_all(states: States) -> list[SentenceState]:
    """Call inside a transaction."""
    ids = list(states.values_list("pk", flat=True))
    locked: list[SentenceState] = []
    for chunk in in_batches(sorted(ids)):
        SentenceState.unfiltered.filter(pk__in=chunk).update(status=F("status"))
        locked += states.filter(pk__in=chunk)
    return locked


def derive_statuses(locked: Sequence[SentenceState], scheme: Scheme, *changed: str) -> None:
    """Brings many states up to date, and stores the fields named as `changed` too."""
    for chunk in in_batches(locked):
        ids = [state.pk for state in chunk]
        passes = dict(ReviewPass.objects.filter(state__in=ids).values_list("state").annotate(Count("pk")).order_by())
        histories = defaultdict(list)
        rows = list(Annotation.unfiltered.filter(sentence__in=ids).order_by("pk"))
        for row, answer in _entries(rows, answers.labels_where(scheme, annotation__sentence__in=ids)):
            histories[row.sentence_id].append((row, answer))
        for state in chunk:
            state.passes = passes.get(state.pk, 0)
            derive_status(state, current_history(state, histories[state.pk]))
        SentenceState.unfiltered.bulk_update(chunk, [*DERIVED, *changed])
        _wake_slots(chunk)


def _wake_slots(states: Sequence[SentenceState]) -> None:
    for status, second_round in ((Status.OPEN, False), (Status.CHECKING, True)):
        if runs := {state.run_id for state in states if state.status == status}:
            Slot.objects.filter(run__in=runs, second_round=second_round).update(done=False)
