"""What a metric declares: the counts that it takes from each sentence, and a formula over their sums.

Because only sums are scored, slices, intervals and significance tests need nothing more from a metric.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import Literal, Protocol

from evaluation.metrics.sentences import Output, Reference


class Need(Flag):
    """What counting needs. Without it a metric has no value."""

    NOTHING = 0
    CHINESE = auto()  # Translations into English are not scored with it.
    SPOKEN_TEXT = auto()
    LABELS = auto()
    BLEURT = auto()


class Group(Flag):
    """The tables that metrics are grouped in."""

    NONE = 0
    SYSTEMS = auto()  # the main table, and the gain from fine-tuning
    FIXED_EDITS = auto()
    PAPER_EDITS = auto()
    TESTS = auto()  # paired significance tests
    SLICES = auto()  # by label, and by number of labels
    COSTS = auto()  # beside the tokens, in experiments that vary the prompt
    TRANSLATION = auto()


DEFAULT_GROUPS = Group.SYSTEMS | Group.TESTS | Group.SLICES | Group.COSTS | Group.TRANSLATION


class BleurtModel(Protocol):
    signature: str

    def scores(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]: ...


@dataclass(frozen=True, slots=True)
class ReferenceSet:
    """The references that all systems are scored against, and how."""

    references: Sequence[Reference]
    english: bool = False
    bleurt: BleurtModel | None = None

    def needs_met(self, outputs: Sequence[Output]) -> Need:
        met = Need.NOTHING
        if not self.english:
            met |= Need.CHINESE
        if all(reference.spoken is not None for reference in self.references):
            met |= Need.SPOKEN_TEXT
        # A system that always fails scores zero, where one that gives rewrites without labels has no score.
        if any(output.labels is not None for output in outputs) or all(output.failed for output in outputs):
            met |= Need.LABELS
        if self.bleurt:
            met |= Need.BLEURT
        return met


class Statistics:
    """The counts of each sentence. Metrics that share a subclass share its counts.

    Override `count`, or `count_all` where the sentences cannot be counted one by one.
    """

    needs = Need.CHINESE
    signature = ""  # the settings that the figures depend on, in sacrebleu's style
    # With these, results also give the summed counts, as {totals_key: {name: sum}}.
    totals_key = ""
    count_names: Sequence[str] = ()

    def __init__(self, reference_set: ReferenceSet) -> None:
        self.references = reference_set.references

    def count(self, reference: Reference, output: Output) -> Sequence[float]:
        raise NotImplementedError

    def count_all(self, outputs: Sequence[Output]) -> Sequence[Sequence[float]]:
        return [self.count(reference, output) for reference, output in zip(self.references, outputs, strict=True)]


Formula = Callable[..., float | None]


def ratio(part: float, whole: float) -> float | None:
    """The formula of a mean or a share. For a mean, each sentence counts (its score, 1)."""
    return part / whole if whole else None


@dataclass(frozen=True, slots=True)
class Metric:
    key: str  # in JSON and in stored results, so it never changes
    title: str
    statistics: type[Statistics]
    formula: Formula = ratio  # given the sum of each count; None where the metric is undefined
    scale: Literal[1, 100] = 1
    groups: Group = DEFAULT_GROUPS
    charts: Group = Group.NONE  # the tables of an experiment under which it is drawn
    column: int = 100  # Lower numbers stand further left. Equal ones keep the registry's order.
    signature_prefix: str = ""  # tells apart metrics that share their statistics
    note: Callable[[], str] | None = None  # under the main table; a function, so that it is translated when shown
    higher_is_better: bool = True  # tables mark the best value

    @property
    def decimals(self) -> int:
        return 2 if self.scale == 100 else 4
