"""Agreement on labels at a glance. These are the Agreement page's figures, without their intervals, which are slow."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from corpus.base.i18n import _
from corpus.models import Project
from evaluation.agreement import coefficients, ratings
from evaluation.agreement.items import RatedItem, by_period, differing_on, with_labels

# Krippendorff's own marks: conclusions can rest on the first, and tentative ones on the second.
RELIABLE = 0.8
TENTATIVE = 0.667
FEWEST_SENTENCES = 30  # for a reading of the figure
NEARLY_ALWAYS = 0.85
LEAST_CHANGE = 0.1  # that is called a rise or a fall
PERIODS_SHOWN = 12


@dataclass(frozen=True, slots=True)
class PeriodAgreement:
    start: date
    alpha: float
    sentences: int


@dataclass(frozen=True, slots=True)
class DisputedLabel:
    code: str
    differing: int  # the sentences where only some reviewers gave it
    used: int  # those where any did


@dataclass(frozen=True, slots=True)
class Agreement:
    sentences: int
    alpha: float | None
    same_labels: float | None  # the share of pairs of reviews
    periods: list[PeriodAgreement]
    earlier_and_later: tuple[float, float] | None  # α of the older and the newer half of the sentences
    disputed_label: DisputedLabel | None

    @property
    def level(self) -> str:
        if self.alpha is None or self.sentences < FEWEST_SENTENCES:
            return "unknown"
        shown = round(self.alpha, 2)  # so that the reading fits the figure beside it
        if shown >= RELIABLE:
            return "reliable"
        return "tentative" if shown >= TENTATIVE else "low"

    @property
    def verdict(self) -> str:
        verdicts = {"reliable": _("Good"), "tentative": _("Fair"), "low": _("Too low")}
        return verdicts.get(self.level) or _("Too early to say")

    @property
    def reading(self) -> str:
        if self.sentences < FEWEST_SENTENCES:
            return _("With fewer than {n} sentences, the figure is mostly luck.", n=FEWEST_SENTENCES)
        if self.level == "unknown":
            return _("Everyone always gave the same labels, so agreement cannot be told from chance.")
        if self.level == "reliable":
            return _("From 0.80 on, labels are reliable enough to draw conclusions from.")
        if self.level == "tentative":
            return _("Good enough for tentative conclusions. Aim for 0.80.")
        if (self.same_labels or 0) >= NEARLY_ALWAYS:
            return _("Most sentences get the same labels, so the few that differ weigh heavily. Look at those.")
        return _("Below 0.67, labels depend too much on who reviews. Discuss the guideline before going on.")

    @property
    def trend(self) -> str:
        if not self.earlier_and_later:
            return ""
        earlier, later = self.earlier_and_later
        old, new = f"{earlier:.2f}", f"{later:.2f}"
        if later - earlier >= LEAST_CHANGE:
            return _("Rising: {old} in the older half of these sentences, {new} in the newer.", old=old, new=new)
        if earlier - later >= LEAST_CHANGE:
            return _("Falling: {old} in the older half of these sentences, {new} in the newer.", old=old, new=new)
        return _("Steady: {old} in the older half of these sentences, {new} in the newer.", old=old, new=new)


def of_project(project: Project) -> Agreement:
    return of_items(ratings.label_items_of(project))


def of_items(items: Sequence[RatedItem]) -> Agreement:
    labelled = with_labels(items)
    periods = [
        PeriodAgreement(start, alpha, len(group))
        for start, group in by_period(items).items()
        if (alpha := _alpha(group)) is not None
    ]
    return Agreement(
        len(labelled),
        _alpha(labelled),
        coefficients.raw(_units(labelled)),
        periods[-PERIODS_SHOWN:],
        _halves(labelled),
        _most_disputed(labelled),
    )


def _units(items: Sequence[RatedItem]) -> coefficients.Tally:
    return Counter(tuple(rating.labels for rating in item.labelled_ratings) for item in items)


def _alpha(items: Sequence[RatedItem]) -> float | None:
    return coefficients.alpha(_units(items), coefficients.masi)


def _halves(items: Sequence[RatedItem]) -> tuple[float, float] | None:
    """They part between two days, since the order within a day is not known."""
    days = sorted(item.day for item in items)
    if len(set(days)) < 2:
        return None
    boundary = min(sorted(set(days))[1:], key=lambda day: abs(2 * days.index(day) - len(days)))
    halves = [item for item in items if item.day < boundary], [item for item in items if item.day >= boundary]
    earlier, later = map(_alpha, halves)
    if earlier is None or later is None or min(map(len, halves)) < FEWEST_SENTENCES:
        return None
    return earlier, later


def _most_disputed(items: Sequence[RatedItem]) -> DisputedLabel | None:
    """The label on which reviewers differed in the most sentences. Of two such, the one that is used less."""
    uses = Counter(code for item in items for code in {code for rating in item.ratings for code in rating.labels})
    labels = [DisputedLabel(code, len(differing_on(code, items)), uses[code]) for code in sorted(uses)]
    disputed = [label for label in labels if label.differing]
    return max(disputed, key=lambda label: (label.differing, -label.used), default=None)
