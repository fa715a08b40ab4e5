"""Keeps each sentence's state row true to its history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F

from annotation import answers, checks
from annotation.models import Alert, Annotation, Kind, SentenceState, Slot, Status
from annotation.visibility import context_for
from corpus.batches import in_batches
from corpus.language import _
from corpus.models import Project, User
from corpus.refusal import Conflict
from corpus.schemes import Scheme


def decide(history: Sequence[answers.Entry]) -> tuple[Status, Annotation | None]:
    """The status and final that annotations give, oldest first, while no flag or exclusion suspends them."""
    if verdicts := [row for row, _answer in history if row.kind == Kind.VERDICT]:
        return Status.FINAL, verdicts[-1]
    reviews = [(row, answer) for row, answer in history if row.kind == Kind.REVIEW]
    if not reviews:
        return Status.OPEN, None
    latest = {row.author_id: answer for row, answer in reviews}
    final, answer = reviews[-1]
    if all(answers.agree(answer, other) for other in latest.values()):
        return Status.FINAL, final
    return Status.DISPUTED, None


def history_of(sentence_id: int, scheme: Scheme) -> list[answers.Entry]:
    rows = Annotation.objects.filter(sentence=sentence_id).select_related("author").prefetch_related("marks")
    return [(row, answers.answer_of(row, scheme)) for row in rows.order_by("pk")]


@contextmanager
def changing(
    project: Project, sentence_id: int, check_as: User | None = None
) -> Iterator[tuple[SentenceState, list[answers.Entry]]]:
    """Locks a sentence and yields its state and history. Add to the history, or set the state's flag or
    exclusion; the status and final follow on leaving. With `check_as`, what is added is checked in that
    person's context, and the findings are stored with it."""
    with transaction.atomic():
        rows = SentenceState.objects.filter(pk=sentence_id, project=project)
        rows.update(status=F("status"))  # the write comes first, which makes rivals take turns
        state = rows.select_related("sentence__document").first()
        if state is None:
            raise Conflict(_("This sentence has been replaced, so your answer was not saved."))
        history = history_of(sentence_id, project.scheme)
        stored = len(history)
        yield state, history
        answers.append(project.scheme, history[stored:])
        if check_as and history[stored:]:
            row, answer = history[-1]
            case = checks.Case(context_for(check_as, state), answer, project.scheme, project.private_names)
            Alert.objects.bulk_create(
                Alert(annotation=row, kind=found.kind, spoken=found.spoken, written=found.written)
                for found in checks.findings(case)
            )
        was_open = state.status == Status.OPEN
        _settle(state, history)
        state.save(update_fields=["status", "final", "flag", "exclusion"])
        if state.status == Status.OPEN and not was_open:
            Slot.objects.filter(run=state.run_id).update(done=False)


def settle_all(locked: Sequence[SentenceState], scheme: Scheme) -> None:
    """Brings many states up to date with annotations that were added in bulk."""
    for chunk in in_batches(locked):
        histories = defaultdict(list)
        for row in (
            Annotation.objects.filter(sentence__in=[s.pk for s in chunk]).prefetch_related("marks").order_by("pk")
        ):
            histories[row.sentence_id].append((row, answers.answer_of(row, scheme)))
        for state in chunk:
            _settle(state, histories[state.pk])
        SentenceState.objects.bulk_update(chunk, ["status", "final"])


def _settle(state: SentenceState, history: Sequence[answers.Entry]) -> None:
    if state.exclusion_id:
        state.status, state.final = Status.EXCLUDED, None
    elif state.flag_id:
        state.status, state.final = Status.FLAGGED, None
    else:
        state.status, state.final = decide(history)
