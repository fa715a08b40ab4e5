"""Template tags for the figures of the agreement report."""

from typing import Any

from django import template

register = template.Library()

HEAT_LEVELS = 5


@register.inclusion_tag("agreement/figure.html")
def figure(fields: dict[str, Any], name: str, percent: bool = False, compact: bool = False) -> dict[str, Any]:
    """A figure with its interval and its number of sentences, or the reason why it has no value.

    A `compact` one gives no reason where there is no data at all.
    """
    number_format = ".0%" if percent else ".2f"
    value = fields[name]
    interval = ""
    if bounds := fields.get(f"{name}_interval"):
        low, high = bounds
        interval = f"[{low:{number_format}}, {high:{number_format}}]"
    return {
        "value": None if value is None else format(value, number_format),
        "interval": interval,
        "n": fields.get(f"{name}_sentences", fields[f"{name}_n"]),
        "reason": fields.get(f"{name}_reason", ""),
        "compact": compact,
    }


@register.filter
def heat(value: float | None) -> int:
    """A coefficient's shade in a heat map, from 1 to HEAT_LEVELS, or 0 if it is undefined."""
    if value is None:
        return 0
    level = int(value * HEAT_LEVELS) + 1
    return min(max(level, 1), HEAT_LEVELS)
