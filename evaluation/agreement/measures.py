"""Agreement between independent reviews of the same sentences. Pure: evaluation.agreement.ratings loads the reviews."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property, partial
from itertools import combinations, product
from typing import Any

from rapidfuzz.distance import Levenshtein

from annotation.text.edits import character_edits
from corpus.base.i18n import _
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme
from evaluation.agreement.coefficients import Figure, Tally, alpha, figure, fleiss, masi, mean_cohen, ratio, raw

DAILY_FOR = timedelta(days=21)
NO_LABEL = ""
CONDITIONS = ("shown", "blind")

set_alpha = partial(alpha, distance=masi)


@dataclass(frozen=True)
class Rating:
    rater: str
    answer: Answer
    saw_draft: bool | None = False  # not known for an imported review

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset(applied.code for applied in self.answer.labels)


@dataclass(frozen=True)
class Item:
    """A sentence with two or more independent reviews."""

    id: int
    spoken_text: str
    ratings: tuple[Rating, ...]
    day: date
    draft: str | None = None

    @cached_property
    def labelled(self) -> tuple[Rating, ...]:
        """A file that gave no labels says nothing about them."""
        return tuple(rating for rating in self.ratings if rating.answer.labelled)

    @cached_property
    def edit_counts(self) -> tuple[int, int]:
        return shared_edits(self.spoken_text, [rating.answer.written_text for rating in self.ratings])

    @property
    def condition(self) -> str:
        saw = {rating.saw_draft for rating in self.ratings}
        return "shown" if saw == {True} else "blind" if saw == {False} else "mixed"

    def has_distance(self, saw_draft: bool) -> bool:
        """Whether it has a draft, and a review made with, or without, that on screen."""
        return bool(self.draft) and any(rating.saw_draft == saw_draft for rating in self.ratings)


def with_labels(items: Sequence[Item]) -> list[Item]:
    """Those that figures on labels count."""
    return [item for item in items if len(item.labelled) > 1]


def shared_edits(spoken: str, rewrites: Sequence[str]) -> tuple[int, int]:
    """Over all pairs of rewrites: twice the edits that both made, and the edits of both."""
    made = [{(e.start, e.end, e.new) for e in character_edits(spoken.strip(), text.strip())} for text in rewrites]
    pairs = list(combinations(made, 2))
    return sum(2 * len(a & b) for a, b in pairs), sum(len(a) + len(b) for a, b in pairs)


def confusions(item: Item) -> set[tuple[str, str]]:
    """Pairs of a label that only one reviewer gave, and what the other gave in its place."""
    found = set()
    for one, two in combinations(item.labelled, 2):
        if one.labels != two.labels:
            for a, b in product(one.labels - two.labels or [NO_LABEL], two.labels - one.labels or [NO_LABEL]):
                found.add((max(a, b), min(a, b)) if NO_LABEL in (a, b) else (min(a, b), max(a, b)))
    return found


def by_pair(items: Sequence[Item]) -> dict[tuple[str, str], list[Item]]:
    """For each two raters, the items that both reviewed, with their ratings alone."""
    pairs = defaultdict(list)
    for item in items:
        for one, two in combinations(sorted(item.ratings, key=lambda rating: rating.rater), 2):
            pairs[one.rater, two.rater].append(item if len(item.ratings) == 2 else replace(item, ratings=(one, two)))
    return dict(sorted(pairs.items()))


def periods(items: Sequence[Item]) -> dict[date, list[Item]]:
    """By day, or by week once the work spans more than three."""
    days = [item.day for item in items]
    weekly = bool(days) and max(days) - min(days) > DAILY_FOR
    grouped = defaultdict(list)
    for item in sorted(items, key=lambda item: item.day):
        grouped[item.day - timedelta(days=item.day.weekday() * weekly)].append(item)
    return grouped


def report(items: Sequence[Item], scheme: Scheme) -> dict[str, Any]:
    """Each figure NAME comes with NAME_n, NAME_interval and, where it is undefined, NAME_reason."""
    raters = sorted({rating.rater for item in items for rating in item.ratings})
    confused = Counter(pair for item in items for pair in confusions(item))
    codes = [
        label.code
        for label in scheme.labels
        if label in scheme.leaves or any(label.code in r.labels for i in items for r in i.ratings)
    ]
    main = headline(items, scheme)
    return main | {
        "reviewers": raters,
        "labels": main["labels"]
        | _named("raw", _labels(items, raw, lambda rating: rating.labels))
        | {
            "per_label": {code: _one_label(items, code) for code in codes},
            "confusions": [{"labels": list(pair), "n": n} for pair, n in confused.most_common()],
        },
        "pairs": [
            {"reviewers": list(pair), **_label_sets(own), **_rewrites(own)} for pair, own in by_pair(items).items()
        ],
        "trend": [{"from": str(day), **_label_sets(own), **_rewrites(own)} for day, own in periods(items).items()],
        "drafts": {condition: _condition(items, condition) for condition in CONDITIONS} | _pull(items),
    }


def headline(items: Sequence[Item], scheme: Scheme) -> dict[str, Any]:
    """The report's main figures alone."""
    spans = _spans(items) if scheme.on_spans else None
    return {"n": len(items), "labels": _label_sets(items), "spans": spans, "rewrites": _rewrites(items)}


def _named(name: str, found: Figure, reason: str = "", no_data: str = "") -> dict[str, Any]:
    fields: dict[str, Any] = {
        name: found.value,
        f"{name}_n": found.n,
        f"{name}_interval": None if found.low is None else [found.low, found.high],
    }
    if found.value is None:
        no_data = no_data or _("no data: no sentence has two independent reviews")
        fields[f"{name}_reason"] = (
            (reason or _("everyone always gave the same answer, so chance alone explains it")) if found.n else no_data
        )
    return fields


def _labels(
    items: Sequence[Item], statistic: Callable[[Tally], float | None], value: Callable[[Rating], Hashable]
) -> Figure:
    return figure(statistic, Counter(tuple(map(value, item.labelled)) for item in with_labels(items)))


def _label_sets(items: Sequence[Item]) -> dict[str, Any]:
    return _named("alpha", _labels(items, set_alpha, lambda rating: rating.labels))


def _one_label(items: Sequence[Item], code: str) -> dict[str, Any]:
    fields = _named("cohen_kappa", _labels(items, mean_cohen, lambda rating: (rating.rater, code in rating.labels)))
    for name, statistic in (("alpha", alpha), ("fleiss_kappa", fleiss), ("raw", raw)):
        fields |= _named(name, _labels(items, statistic, lambda rating: code in rating.labels))
    return fields


def _rewrites(items: Sequence[Item]) -> dict[str, Any]:
    return _named("edit_f1", figure(ratio, Counter(item.edit_counts for item in items)), _("nobody edited anything"))


def _spans(items: Sequence[Item]) -> dict[str, Any]:
    def touches(a: AppliedLabel, b: AppliedLabel) -> bool:
        left, right = max(a.start or 0, b.start or 0), min(a.end or 0, b.end or 0)
        return a.code == b.code and (left < right or (left == right and (a.start == a.end or b.start == b.end)))

    def counts(item: Item, matches: Callable[[AppliedLabel, AppliedLabel], bool]) -> tuple[int, int]:
        spans = [[applied for applied in rating.answer.labels if applied.start is not None] for rating in item.labelled]
        splits = [split for pair in combinations(spans, 2) for split in (pair, pair[::-1])]
        return sum(any(matches(a, b) for b in other) for own, other in splits for a in own), sum(
            len(own) for own, _o in splits
        )

    fields: dict[str, Any] = {}
    for name, matches in (("exact_f1", AppliedLabel.__eq__), ("overlap_f1", touches)):
        found = figure(ratio, Counter(counts(item, matches) for item in items))
        fields |= _named(name, found, _("nobody marked a span"))
    return fields


def _distances(items: Sequence[Item], saw_draft: bool) -> Iterator[tuple[float, int]]:
    """For each sentence, the summed distance from these reviews to the draft, and their number."""
    for item in items:
        texts = [rating.answer.written_text for rating in item.ratings if rating.saw_draft == saw_draft]
        if item.draft and texts:
            yield round(sum(Levenshtein.normalized_distance(item.draft, text) for text in texts), 3), len(texts)


def _condition(items: Sequence[Item], condition: str) -> dict[str, Any]:
    own = [item for item in items if item.condition == condition]
    distance = figure(ratio, Counter(_distances(items, condition == "shown")))
    return (
        _label_sets(own)
        | _rewrites(own)
        | _named("distance", distance, no_data=_("no data: no review to compare with a draft"))
    )


def _pull(items: Sequence[Item]) -> dict[str, Any]:
    """How much closer to the draft people land when they see it."""

    def difference(units: Tally) -> float | None:
        shown, blind = (ratio({unit[1:]: w for unit, w in units.items() if unit[0] == saw}) for saw in (True, False))
        return None if shown is None or blind is None else blind - shown

    units = Counter((saw, *counts) for saw in (True, False) for counts in _distances(items, saw))
    reason = _("it needs drafted sentences reviewed both with and without the draft")
    sentences = sum(item.has_distance(True) or item.has_distance(False) for item in items)
    return _named("pull", figure(difference, units), reason, reason) | {"pull_sentences": sentences}
