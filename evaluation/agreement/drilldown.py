"""The sentences that each figure of the agreement dashboard counts, so that a click on the figure can list them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from pydantic import Field

from evaluation.agreement.items import (
    CONDITIONS,
    SHOWN,
    RatedItem,
    by_period,
    by_rater_pair,
    confusions,
    differing_on,
    with_distance,
    with_labels,
)

MAX_LISTED = 2_000


@dataclass(slots=True)
class Drilldown:
    """How many sentences a figure counts, and the ids of the first of them. A large project's are stored as JSON."""

    count: int = 0
    sentence_ids: Annotated[list[int], Field(alias="first")] = field(default_factory=list)

    def add(self, sentence_id: int) -> None:
        self.count += 1
        if len(self.sentence_ids) < MAX_LISTED:
            self.sentence_ids.append(sentence_id)


def link_key(**query: str | Sequence[str]) -> str:
    """The query of a figure's link, sorted so that the order of its parameters does not matter."""
    parameters = []
    for name, values in query.items():
        if isinstance(values, str):
            values = [values]
        parameters += [(name, value) for value in values]
    return urlencode(sorted(parameters))


def by_link(items: Sequence[RatedItem], label_codes: Sequence[str]) -> dict[str, Drilldown]:
    """By `link_key`, with disagreements first. The empty key has all the items."""
    return {
        key: Drilldown(len(group), [item.id for item in group[:MAX_LISTED]])
        for key, group in _groups(sorted(items, key=_worst_first), label_codes)
    }


def _groups(items: Sequence[RatedItem], label_codes: Sequence[str]) -> Iterator[tuple[str, Sequence[RatedItem]]]:
    labelled = with_labels(items)
    yield link_key(), items
    yield link_key(figure="labels"), labelled
    yield link_key(figure="pull"), with_distance(items)
    for code in label_codes:
        yield link_key(label=code), sorted(labelled, key=partial(_disputed_then_used, code))
        yield link_key(label=code, figure="differ"), differing_on(code, labelled)
    for condition in CONDITIONS:
        under_condition = [item for item in items if item.condition == condition]
        compared_with_draft = [item for item in items if item.has_distance(saw_draft=condition == SHOWN)]
        yield link_key(condition=condition), under_condition
        yield link_key(condition=condition, figure="labels"), with_labels(under_condition)
        yield link_key(condition=condition, figure="distance"), compared_with_draft
    for start, group in by_period(items).items():
        yield link_key(**{"from": str(start)}), sorted(group, key=_worst_first)
    for raters, group in by_rater_pair(items).items():
        yield link_key(reviewer=raters), sorted(with_labels(group), key=_worst_first)
    by_confusion = defaultdict(list)
    for item in items:
        for codes in confusions(item):
            by_confusion[codes].append(item)
    for codes, group in by_confusion.items():
        yield link_key(confused=codes), group


def _disputed_then_used(code: str, item: RatedItem) -> int:
    """Sorts first the items where only some reviewers gave the label, then those where all did."""
    votes = [code in rating.labels for rating in item.labelled_ratings]
    if not any(votes):
        return 2
    return 1 if all(votes) else 0


def _worst_first(item: RatedItem) -> tuple[bool, int, int]:
    labels_agree = len({rating.labels for rating in item.labelled_ratings}) <= 1
    unmatched_edits = item.edit_counts.total - item.edit_counts.matched
    return labels_agree, -unmatched_edits, item.id
