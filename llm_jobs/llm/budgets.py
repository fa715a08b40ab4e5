"""A project's money, in millionths of the currency. The most that a call can cost is reserved before it is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import Aggregate, Count, F, Q, QuerySet, Sum

from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project
from llm_jobs.drafters.model_config import ModelConfig
from llm_jobs.models import Call, Job, LlmSettings

MILLION = 1_000_000


@dataclass(frozen=True, slots=True)
class Spending:
    calls: int
    unpriced: int  # calls whose cost is unknown
    known: int  # the cost of the others
    tokens: int
    audio_ms: int

    @property
    def audio_minutes(self) -> float:
        return self.audio_ms / 60_000

    def per(self, count: int) -> str:
        """The cost divided by `count`, as text. An unknown cost is never shown as zero."""
        if not self.unpriced:
            return money(self.known / count)
        return _("at least {amount}", amount=money(self.known / count)) if self.known else money(None)

    def __str__(self) -> str:
        return self.per(1)


def money(amount: float | None) -> str:
    """With two decimals, or three significant digits if it is small."""
    if amount is None:
        return _("unknown")
    units = amount / MILLION
    if units >= 0.1 or units == 0:
        return f"{settings.CURRENCY}{units:,.2f}"
    rounded = float(f"{units:.3g}")
    return settings.CURRENCY + f"{rounded:.6f}".rstrip("0").ljust(4, "0")


def _totals() -> dict[str, Aggregate]:
    """In the order of Spending's fields."""
    return {
        "calls": Count("pk"),
        "unpriced": Count("pk", filter=Q(cost=None)),
        "known": Sum("cost", default=0),
        "tokens": Sum(F("prompt_tokens") + F("completion_tokens"), default=0),
        "audio_ms": Sum("audio_ms", default=0),
    }


def spend_of(calls: QuerySet[Call]) -> Spending:
    return Spending(**calls.aggregate(**_totals()))


@cache
def _totals_by(column: str) -> Callable[[int], list[Any]]:
    def totals(pk: int) -> QuerySet[Call, Any]:
        named = {f"total_{name}": total for name, total in _totals().items()}
        calls: QuerySet[Call] = Call.objects.filter(**{column: pk})
        sums: QuerySet[Call, Any] = calls.values(column).annotate(**named)
        return sums.values_list(*named)

    return compiled_query(totals)


def total_spend(owner: Project | Job) -> Spending:
    """As `spend_of` all its calls, by a query that is compiled once."""
    rows = _totals_by("job" if isinstance(owner, Job) else "project")(owner.pk)
    return Spending(*rows[0]) if rows else Spending(0, 0, 0, 0, 0)


def settings_of(project: Project) -> LlmSettings:
    llm_settings, _created = LlmSettings.objects.get_or_create(project=project)
    return llm_settings


def parse_budget(typed: str) -> int | None:
    if typed.strip().lower() in ("", "none"):
        return None
    try:
        if 0 <= (amount := Decimal(typed)) <= 10**9:
            return int(amount * MILLION)
    except InvalidOperation:
        pass
    raise Refusal(_("A budget is a number such as 50 or 12.5."))


def set_budget(project: Project, budget: int | None) -> None:
    LlmSettings.objects.update_or_create(project=project, defaults={"budget": budget})


def require_prices(llm_settings: LlmSettings, config: ModelConfig) -> None:
    if config.remote and llm_settings.budget is not None and not config.has_prices:
        raise Refusal(
            _(
                "The project has a budget, which cannot be enforced while {name} has no prices. An admin can set "
                "them on the Models page, or where {name} was set up.",
                name=config.name,
            )
        )


def reserve(project: Project, amount: int) -> bool:
    """One conditional UPDATE, so that jobs side by side cannot pass the budget together."""
    if not amount:
        return True
    within_budget = Q(budget=None) | Q(budget__gte=F("committed") + amount)
    return bool(LlmSettings.objects.filter(within_budget, project=project).update(committed=F("committed") + amount))


def out_of_budget(project: Project) -> Refusal:
    """Why no further call can be paid for. An unanswered call still counts at its highest possible cost."""
    llm_settings = settings_of(project)
    last = project.calls.order_by("pk").last()
    budget = money(llm_settings.budget)
    if last is None or last.cost is not None or not last.failure:
        return Refusal(_("The next call could exceed the budget of {budget}. Raise it to continue.", budget=budget))
    return Refusal(
        _(
            "{reason} Calls without an answer may still be billed, so they reserve {held} of the budget of {budget}. "
            "Test the connection before you raise it.",
            reason=last.failure,
            held=money(max(llm_settings.committed - spend_of(project.calls.all()).known, 0)),
            budget=budget,
        )
    )


def release(project: Project, amount: int) -> None:
    if amount:
        LlmSettings.objects.filter(project=project).update(committed=F("committed") - amount)
