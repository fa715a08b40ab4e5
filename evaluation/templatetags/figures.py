"""The template tag for one figure of the agreement report, outside its tables."""

from typing import Any

from django import template

from evaluation.agreement.tables import figure_in
from evaluation.display.tables import page_cell

register = template.Library()


@register.inclusion_tag("parts/figure.html")
def figure(fields: dict[str, Any], name: str, percent: bool = False, compact: bool = False) -> dict[str, Any]:
    """A `compact` one gives no reason where there is no data at all."""
    return {"cell": page_cell(figure_in(fields, name, percent)), "compact": compact}
