"""What a lead does with the rule that settles disputes: apply it to those that wait, judge it, and take it back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef, Q
from django.utils import timezone

from annotation import answers, gate
from annotation.models import SETTLED_BY_RULE, Annotation, Kind, SentenceState, Settlement, Status
from annotation.models.work import States
from annotation.sentences import states
from corpus.base.batches import in_batches
from corpus.models import Project, User

SENTENCES_PER_TRANSACTION = 100


def settle_waiting(project: Project) -> int:
    """Applies the rule to the disputes from before it was turned on. Returns how many no longer need a senior."""
    waiting = gate.sentences(project).filter(status=Status.DISPUTED, label_dispute=False)
    count = 0
    for batch in _in_short_batches(waiting.select_related("sentence__document")):
        with transaction.atomic():
            locked = states.lock_all(batch)
            states.derive_statuses(locked, project.scheme)
        count += sum(state.status != Status.DISPUTED for state in locked)
    return count


def _recallable(project: Project) -> States:
    """Those that the rule has kept from a senior, whatever they wait for now. Only a ruling changes a gold answer."""
    return SentenceState.unfiltered.of(project).filter(
        SETTLED_BY_RULE | Q(status__in=[Status.OPEN, Status.CHECKING, Status.FLAGGED, Status.EXCLUDED]),
        settlement__sampled=False,
        settlement__recalled_at=None,
        settlement__last_review__gt=F("set_aside_up_to"),
        sentence__gold=None,
    )


def recall(project: Project, user: User, last_settlement: int) -> int:
    """Hands the rule's decisions, up to the newest that the lead's page counted, to the seniors. Returns how many
    sentences now wait for a ruling."""
    shown = _recallable(project).filter(settlement__lte=last_settlement)
    count = 0
    for batch in _in_short_batches(shown):
        with transaction.atomic():
            locked = states.lock_all(batch)
            ids = [state.settlement_id for state in locked if state.settlement_id]
            Settlement.objects.filter(pk__in=ids).update(recalled_by=user, recalled_at=timezone.now())
            _undo_changes_in_bulk(user, ids)
            states.derive_statuses(locked, project.scheme)
        count += sum(state.status == Status.DISPUTED for state in locked)
    return count


def _undo_changes_in_bulk(user: User, settlement_ids: Sequence[int]) -> None:
    """One that was made to the rule's choice falls with that choice, unless a senior has ruled on it since."""
    choices = Settlement.objects.filter(pk__in=settlement_ids).values("chosen")
    later_rulings = Annotation.unfiltered.filter(
        sentence=OuterRef("sentence"), kind=Kind.RULING, in_bulk=False, pk__gt=OuterRef("pk")
    )
    changes = Annotation.unfiltered.filter(~Exists(later_rulings), in_bulk=True, undone_at=None, parent__in=choices)
    changes.update(undone_by=user, undone_at=timezone.now())


def _in_short_batches(sentences: States) -> Iterator[States]:
    for ids in in_batches(sorted(sentences.values_list("pk", flat=True)), SENTENCES_PER_TRANSACTION):
        yield sentences.filter(pk__in=ids)


@dataclass(slots=True)
class SampleResult:
    """What seniors made of the rule's sample. The lists hold the ids of sentences."""

    waiting: int = 0
    upheld: int = 0  # they took the rule's choice, or found all versions acceptable
    other_version: list[int] = field(default_factory=list)
    own_answer: list[int] = field(default_factory=list)

    @property
    def overruled(self) -> int:
        return len(self.other_version) + len(self.own_answer)

    @property
    def ruled(self) -> int:
        return self.upheld + self.overruled


@dataclass(frozen=True, slots=True)
class Overview:
    finals: int
    sample: SampleResult
    last_recallable: int | None  # the id of the newest settlement that can be taken back


def overview(project: Project) -> Overview | None:
    """None until the rule has found something to settle."""
    if not Settlement.objects.filter(project=project).exists():
        return None
    sentences = gate.sentences(project)
    last_recallable = _recallable(project).aggregate(last=Max("settlement"))["last"]
    return Overview(sentences.filter(SETTLED_BY_RULE).count(), sample_result(project, sentences), last_recallable)


def sample_result(project: Project, sentences: States) -> SampleResult:
    """Among these sentences. A ruling counts if it was on the very reviews that the rule chose from."""
    is_among_them = Exists(sentences.filter(pk=OuterRef("sentence")))
    sample = Settlement.objects.filter(is_among_them, project=project, sampled=True)
    result = SampleResult()
    for batch in in_batches(sample.order_by("pk").annotate(status=F("sentence__state__status"))):
        annotations = Annotation.unfiltered.filter(
            sentence__in=[settlement.sentence_id for settlement in batch],
            kind__in=[Kind.REVIEW, Kind.RULING],
            in_bulk=False,
        )
        histories = defaultdict(list)
        for row in annotations.order_by("pk").prefetch_related("labels"):
            histories[row.sentence_id].append((row, answers.answer_of(row, project.scheme)))
        for settlement in batch:
            _count(result, settlement, histories[settlement.sentence_id], settlement.status)
    return result


def _count(result: SampleResult, settlement: Settlement, history: Sequence[answers.Entry], status: str) -> None:
    earlier = [(row, answer) for row, answer in history if row.pk <= settlement.last_review_id]
    later = history[len(earlier) :]
    last_ruling = None
    for row, answer in later:
        if row.kind == Kind.REVIEW:
            break
        last_ruling = row, answer
    if last_ruling is None:
        if status == Status.DISPUTED and not later:
            result.waiting += 1
        return
    ruling, ruled = last_ruling
    agreeing_ids = {row.pk for row, answer in earlier if answers.agree(answer, ruled)}
    if ruling.all_right or settlement.chosen_id in agreeing_ids:
        result.upheld += 1
    elif any(row.pk in agreeing_ids for row, _answer in states.versions(earlier)):
        result.other_version.append(settlement.sentence_id)
    else:
        result.own_answer.append(settlement.sentence_id)
