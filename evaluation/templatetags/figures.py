from typing import Any

from django import template

register = template.Library()


@register.inclusion_tag("agreement/figure.html")
def figure(fields: dict[str, Any], name: str, percent: bool = False, brief: bool = False) -> dict[str, Any]:
    """A figure with its interval and its number of sentences, or the reason why it has no value."""
    value, interval = fields[name], fields.get(f"{name}_interval")
    form = "{:.0%}" if percent else "{:.2f}"
    return {
        "value": None if value is None else form.format(value),
        "interval": f"[{', '.join(map(form.format, interval))}]" if interval else "",
        "n": fields.get(f"{name}_sentences", fields[f"{name}_n"]),
        "reason": fields.get(f"{name}_reason", ""),
        "brief": brief,
    }


@register.filter
def heat(value: float | None) -> int:
    return 0 if value is None else 1 + min(max(int(value * 5), 0), 4)
