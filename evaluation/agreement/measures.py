"""The agreement report, as `chengwen agreement --json` prints it. Free of Django.

Each figure NAME comes with NAME_n, NAME_interval and, where it is undefined, NAME_reason.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import permutations
from operator import eq
from typing import Any

from rapidfuzz.distance import Levenshtein

from corpus.base.i18n import _
from corpus.text.records import AppliedLabel
from corpus.text.schemes import Scheme
from evaluation.agreement import coefficients
from evaluation.agreement.coefficients import Figure, Statistic, Tally, figure, ratio
from evaluation.agreement.items import (
    CONDITIONS,
    SHOWN,
    RatedItem,
    Rating,
    by_period,
    by_rater_pair,
    confusions,
    with_distance,
    with_labels,
)

Fields = dict[str, Any]


def headline(items: Sequence[RatedItem], scheme: Scheme) -> Fields:
    """The report's main figures alone."""
    return {
        "n": len(items),
        "labels": _label_set_agreement(items),
        "spans": _span_agreement(items) if scheme.on_spans else None,
        "rewrites": _rewrite_agreement(items),
    }


def report(items: Sequence[RatedItem], scheme: Scheme) -> Fields:
    fields = headline(items, scheme)
    fields["labels"] |= _label_details(items, scheme)
    fields["reviewers"] = sorted({rating.rater for item in items for rating in item.ratings})
    fields["pairs"] = [
        {"reviewers": list(raters), **_main_figures(group)} for raters, group in by_rater_pair(items).items()
    ]
    fields["trend"] = [{"from": str(start), **_main_figures(group)} for start, group in by_period(items).items()]
    fields["drafts"] = {condition: _under_condition(items, condition) for condition in CONDITIONS} | _draft_pull(items)
    return fields


def _as_fields(name: str, result: Figure, if_undefined: str = "", if_no_data: str = "") -> Fields:
    fields: Fields = {
        name: result.value,
        f"{name}_n": result.n,
        f"{name}_interval": None if result.low is None else [result.low, result.high],
    }
    if result.value is None:
        if result.n:
            reason = if_undefined or _("everyone always gave the same answer, so chance alone explains it")
        else:
            reason = if_no_data or _("no data: no sentence has two independent reviews")
        fields[f"{name}_reason"] = reason
    return fields


def _main_figures(items: Sequence[RatedItem]) -> Fields:
    return _label_set_agreement(items) | _rewrite_agreement(items)


def _label_figure(items: Sequence[RatedItem], statistic: Statistic, value_of: Callable[[Rating], Hashable]) -> Figure:
    units = Counter(tuple(map(value_of, item.labelled_ratings)) for item in with_labels(items))
    return figure(statistic, units)


def _label_set_agreement(items: Sequence[RatedItem]) -> Fields:
    masi_alpha = partial(coefficients.alpha, distance=coefficients.masi)
    return _as_fields("alpha", _label_figure(items, masi_alpha, lambda rating: rating.labels))


def _label_details(items: Sequence[RatedItem], scheme: Scheme) -> Fields:
    used_codes = {code for item in items for rating in item.ratings for code in rating.labels}
    codes = [label.code for label in scheme.labels if label in scheme.leaves or label.code in used_codes]
    confused = Counter(pair for item in items for pair in confusions(item))
    fields = _as_fields("raw", _label_figure(items, coefficients.raw, lambda rating: rating.labels))
    fields["per_label"] = {code: _one_label_agreement(items, code) for code in codes}
    fields["confusions"] = [{"labels": list(pair), "n": count} for pair, count in confused.most_common()]
    return fields


def _one_label_agreement(items: Sequence[RatedItem], code: str) -> Fields:
    def has_label(rating: Rating) -> bool:
        return code in rating.labels

    figures = {
        "cohen_kappa": _label_figure(items, coefficients.mean_cohen, lambda rating: (rating.rater, has_label(rating))),
        "alpha": _label_figure(items, coefficients.alpha, has_label),
        "fleiss_kappa": _label_figure(items, coefficients.fleiss, has_label),
        "raw": _label_figure(items, coefficients.raw, has_label),
    }
    fields: Fields = {}
    for name, result in figures.items():
        fields |= _as_fields(name, result)
    return fields


def _rewrite_agreement(items: Sequence[RatedItem]) -> Fields:
    edit_f1 = figure(ratio, Counter(item.edit_counts for item in items))
    return _as_fields("edit_f1", edit_f1, if_undefined=_("nobody edited anything"))


def _span_agreement(items: Sequence[RatedItem]) -> Fields:
    fields: Fields = {}
    for name, matches in (("exact_f1", eq), ("overlap_f1", _overlap)):
        span_f1 = figure(ratio, Counter(_count_spans(item, matches) for item in items))
        fields |= _as_fields(name, span_f1, if_undefined=_("nobody marked a span"))
    return fields


def _count_spans(item: RatedItem, matches: Callable[[AppliedLabel, AppliedLabel], bool]) -> tuple[int, int]:
    """Over all ordered pairs of reviews: the first's spans that the second matches, and all the first's spans."""
    spans_by_review = [
        [label for label in rating.answer.labels if label.start is not None] for rating in item.labelled_ratings
    ]
    matched = total = 0
    for spans, other_spans in permutations(spans_by_review, 2):
        matched += sum(any(matches(span, other) for other in other_spans) for span in spans)
        total += len(spans)
    return matched, total


def _overlap(first: AppliedLabel, second: AppliedLabel) -> bool:
    """An empty span, which marks an insertion, also overlaps a span that it only touches."""
    if first.code != second.code:
        return False
    start = max(first.start or 0, second.start or 0)
    end = min(first.end or 0, second.end or 0)
    either_is_empty = first.start == first.end or second.start == second.end
    return start <= end if either_is_empty else start < end


def _distances_to_draft(items: Sequence[RatedItem], saw_draft: bool) -> Iterator[tuple[float, int]]:
    """For each sentence, the summed distance from these reviews to the draft, and their number."""
    for item in items:
        rewrites = [rating.answer.written_text for rating in item.ratings if rating.saw_draft == saw_draft]
        if item.draft and rewrites:
            distance = sum(Levenshtein.normalized_distance(item.draft, rewrite) for rewrite in rewrites)
            yield round(distance, 3), len(rewrites)  # rounded, so that the tally has few distinct units


def _under_condition(items: Sequence[RatedItem], condition: str) -> Fields:
    fields = _main_figures([item for item in items if item.condition == condition])
    distance = figure(ratio, Counter(_distances_to_draft(items, saw_draft=condition == SHOWN)))
    return fields | _as_fields("distance", distance, if_no_data=_("no data: no review to compare with a draft"))


def _draft_pull(items: Sequence[RatedItem]) -> Fields:
    """How much closer to the draft people's rewrites are when they see it."""
    units: Counter[tuple[bool, tuple[float, int]]] = Counter()
    for saw_draft in (True, False):
        units.update((saw_draft, distances) for distances in _distances_to_draft(items, saw_draft))
    reason = _("it needs drafted sentences reviewed both with and without the draft")
    fields = _as_fields("pull", figure(_blind_minus_shown, units), if_undefined=reason, if_no_data=reason)
    return fields | {"pull_sentences": len(with_distance(items))}


def _blind_minus_shown(units: Tally) -> float | None:
    shown = ratio({distances: weight for (saw_draft, distances), weight in units.items() if saw_draft})
    blind = ratio({distances: weight for (saw_draft, distances), weight in units.items() if not saw_draft})
    if shown is None or blind is None:
        return None
    return blind - shown
