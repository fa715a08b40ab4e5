"""The loss of a training run, kept for each stage as a curve of a few hundred points."""

import math
from typing import NamedTuple

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from evaluation.models import Training

POINTS_PER_STAGE = 400


class Point(NamedTuple):
    """Stored as a list, so the order of the fields never changes."""

    step: int
    loss: float  # the mean of the last `width` steps
    width: int


def points(training: Training, stage: str) -> list[Point]:
    return [Point(*stored) for stored in training.curve.get(stage, [])]


def add(training: Training, stage: str, step: int, total_steps: int, loss: float) -> None:
    """Does not save the run."""
    if not math.isfinite(loss):
        raise Refusal(_("The loss is not a finite number. Train again with a lower learning rate."))
    # A run that was resumed from a checkpoint repeats the steps since then.
    curve = [point for point in points(training, stage) if point.step < step]
    new_point = Point(step, loss, 1)
    if curve:
        last = curve[-1]
        merged_width = last.width + step - last.step
        if merged_width <= total_steps // POINTS_PER_STAGE:
            curve.pop()
            new_point = Point(step, (last.loss * last.width + loss) / (last.width + 1), merged_width)
    training.curve[stage] = [*curve, new_point]
