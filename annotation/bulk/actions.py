"""Previews an action on many sentences, applies it, and undoes it.

The preview stores which sentences it showed, each with a stamp, and only those whose stamp still holds are changed.
The work goes in short transactions that record how far it has got, so it can be stopped, continued or asked for twice.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Max
from django.utils import timezone

from annotation import gate
from annotation.bulk import amending, steering, targets
from annotation.bulk.operation import MOST_SENTENCES, Operation
from annotation.bulk.targets import Target
from annotation.models import BulkAction, BulkChange, SentenceState
from annotation.sentences import states
from corpus.base.batches import in_batches
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Sentence, User

Stage = BulkAction.Stage
Result = BulkChange.Result

PREVIEW_LIFETIME = timedelta(days=1)
STEP_SECONDS = 1.5  # of work for one request
READ_AT_ONCE = 2_000
TICK = re.compile(r"[0-9]{1,15}(:[0-9]{1,5})?")  # the id of a sentence, and for a hit its number in that sentence

OPERATIONS: dict[str, Callable[[BulkAction], Operation]] = {
    BulkAction.Kind.EXCLUDE: steering.exclusion_for,
    BulkAction.Kind.REOPEN: steering.Reopen,
    BulkAction.Kind.ASSIGN: steering.Assign,
    BulkAction.Kind.FLAG: steering.RaiseFlags,
    BulkAction.Kind.RELABEL: amending.Relabel,
    BulkAction.Kind.REPLACE: amending.Replace,
}


class _Planned(NamedTuple):
    sentence_id: int
    run_id: int
    stamp: str


def operation_of(action: BulkAction) -> Operation:
    return OPERATIONS[action.kind](action)


def read(operation: Operation, ids: Sequence[int]) -> Iterator[Target]:
    """The operation is prepared for each target as it comes."""
    for batch in in_batches(ids, READ_AT_ONCE):
        loaded = targets.load(operation.project, batch)
        operation.prepare(loaded)
        yield from loaded


def preview(action: BulkAction, ids: Sequence[int]) -> None:
    """Stores an unsaved action with what it would do to these sentences of its project, which are in order."""
    _require_at_most(MOST_SENTENCES, len(ids))
    operation = operation_of(action)
    planned = []
    obstacles: Counter[str] = Counter()
    for target in read(operation, ids):
        if obstacle := operation.obstacle(target):
            obstacles[obstacle.value] += 1
        else:
            planned.append(_Planned(target.pk, target.run, operation.stamp(target)))
    _require_at_most(operation.most_sentences, len(planned))
    action.plan = [[[item.sentence_id, item.stamp] for item in batch] for batch in _batches(operation, planned)]
    action.planned_count = len(planned)
    action.passed_over = dict(obstacles)
    BulkAction.objects.filter(stage=Stage.PREVIEW, created_at__lt=timezone.now() - PREVIEW_LIFETIME).delete()
    action.save()


def _require_at_most(limit: int, count: int) -> None:
    if count > limit:
        raise Refusal(_("This action takes at most {limit:,} sentences at once. Narrow the filters.", limit=limit))


def _batches(operation: Operation, planned: Sequence[_Planned]) -> Iterator[list[_Planned]]:
    if not isinstance(operation, steering.Assign):
        yield from in_batches(planned, operation.batch_size)
        return
    # A run that two batches shared would look to the second as if someone had assigned it meanwhile.
    runs = (list(of_run) for _run_id, of_run in groupby(planned, lambda item: item.run_id))
    for batch in in_batches(runs, steering.RUNS_AT_ONCE):
        yield [item for of_run in batch for item in of_run]


def planned_ids(action: BulkAction) -> list[int]:
    return [sentence_id for batch in action.plan for sentence_id, _stamp in batch]


def planned_stamps(action: BulkAction) -> dict[int, str]:
    return {sentence_id: stamp for batch in action.plan for sentence_id, stamp in batch}


def start(action: BulkAction, unticked: Collection[str] = ()) -> None:
    """Asking again with the same ticks changes nothing. Call `advance` next."""
    previewed = BulkAction.objects.filter(pk=action.pk, stage=Stage.PREVIEW)
    previewed.update(stage=Stage.APPLYING, unticked=sorted(unticked), created_at=timezone.now())
    action.refresh_from_db(fields=["stage", "unticked", "created_at"])
    if action.stage in (Stage.UNDOING, Stage.UNDONE):
        raise Conflict(_("This action has been undone, so nothing was changed. Preview it anew to repeat it."))
    if set(action.unticked) != set(unticked):
        raise Conflict(_("This preview was applied in another tab with other ticks, so these were not used."))


def start_undo(action: BulkAction, user: User) -> None:
    """It also stops an action that is only partly applied. Call `advance` next."""
    with transaction.atomic():
        action.project.lock()
        applied = BulkAction.objects.filter(pk=action.pk, stage__in=[Stage.APPLYING, Stage.APPLIED])
        applied.update(stage=Stage.UNDOING, undone_by=user, undone_at=timezone.now(), plan=[])
    action.refresh_from_db(fields=["stage", "undone_by", "undone_at"])


def advance(action: BulkAction, seconds: float | None = None) -> bool:
    """Goes on applying or undoing, by default for about STEP_SECONDS. Returns whether it has ended."""
    deadline = time.monotonic() + (STEP_SECONDS if seconds is None else seconds)
    operation = operation_of(action)
    stage = action.stage
    unticked = set(action.unticked)
    while action.stage in (Stage.APPLYING, Stage.UNDOING):
        with transaction.atomic():
            action.project.lock()
            action.refresh_from_db(fields=["stage", "batches_done"])
            if action.stage != stage:  # another request has finished it, or has begun to undo it
                break
            gate.reload_stamps(action.project)
            vars(action.project).pop("scheme", None)  # a cached property
            if stage == Stage.APPLYING:
                _apply_next_batch(operation, unticked)
            else:
                _undo_last_batch(operation)
        if time.monotonic() >= deadline:
            break
    action.refresh_from_db(fields=["stage", "reached_count", "skipped_count", "undone_by", "undone_at"])
    return action.stage != stage or stage not in (Stage.APPLYING, Stage.UNDOING)


def _lock(ids: Sequence[int]) -> dict[int, SentenceState]:
    locked = states.lock_all(SentenceState.unfiltered.filter(pk__in=ids).select_related("sentence__document"))
    return {state.pk: state for state in locked}


def _apply_next_batch(operation: Operation, unticked: set[str]) -> None:
    action = operation.action
    number = action.batches_done
    stamps = dict(action.plan[number]) if number < len(action.plan) else {}
    locked = _lock(list(stamps))
    current = list(read(operation, list(stamps)))
    unticked_ids = {target.pk for target in current if not operation.is_ticked(target, unticked)}
    unticked_ids.update(pk for pk in stamps if str(pk) in unticked)
    unchanged = [
        target
        for target in current
        if target.pk not in unticked_ids
        and operation.stamp(target) == stamps[target.pk]
        and not operation.obstacle(target)
    ]
    changes = operation.apply([locked[target.pk] for target in unchanged], unchanged) if unchanged else []
    by_sentence = {change.sentence_id: change for change in changes}
    for target in targets.load(action.project, list(by_sentence)):
        by_sentence[target.pk].stamp = operation.stamp_for_undo(target)
    skipped_ids = [pk for pk in stamps if pk not in by_sentence and pk not in unticked_ids]
    not_erased = Sentence.unfiltered.filter(pk__in=skipped_ids).order_by("pk").values_list("pk", flat=True)
    changes += [BulkChange(sentence_id=pk, result=Result.SKIPPED) for pk in not_erased]
    for change in changes:
        change.action = action
        change.batch = number
    BulkChange.objects.bulk_create(changes)
    row = BulkAction.objects.filter(pk=action.pk)
    row.update(
        batches_done=number + 1,
        reached_count=F("reached_count") + len(stamps),
        skipped_count=F("skipped_count") + len(skipped_ids),
    )
    if number + 1 >= len(action.plan):
        row.update(stage=Stage.APPLIED, plan=[])
        action.stage = Stage.APPLIED


def _undo_last_batch(operation: Operation) -> None:
    """Last to first, since withholding one batch's sentences may also have withheld those of a later one."""
    action = operation.action
    assert action.undone_by
    made = action.changes.filter(result=Result.MADE)
    number = made.aggregate(last=Max("batch", default=0))["last"]
    changes = list(made.filter(batch=number).order_by("pk"))
    locked = _lock([change.sentence_id for change in changes])
    changed_ids = set(_changed(operation, {change.sentence_id: change.stamp for change in changes}))
    if unchanged := [change for change in changes if change.sentence_id not in changed_ids]:
        operation.undo(action.undone_by, [locked[change.sentence_id] for change in unchanged], unchanged)
    action.changes.filter(pk__in=[change.pk for change in unchanged]).update(result=Result.UNDONE)
    made.filter(batch=number).update(result=Result.KEPT)
    if not made.exists():
        BulkAction.objects.filter(pk=action.pk).update(stage=Stage.UNDONE)
        action.stage = Stage.UNDONE


def changed_since(action: BulkAction) -> list[int]:
    """The sentences that undoing the action would leave alone, if it were undone now."""
    made = action.changes.filter(result=Result.MADE).order_by("pk")
    return _changed(operation_of(action), dict(made.values_list("sentence", "stamp")))


def _changed(operation: Operation, stamps: dict[int, str]) -> list[int]:
    batches = in_batches(stamps, READ_AT_ONCE)
    current = (target for batch in batches for target in targets.load(operation.project, batch))
    unchanged = {target.pk for target in current if operation.stamp_for_undo(target) == stamps[target.pk]}
    return [pk for pk in stamps if pk not in unchanged]
