"""Counts that go inside another query."""

from typing import Any

from django.db.models import IntegerField, QuerySet, Subquery

MOST_SHOWN = 99


class RowCount(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) counted_rows)"
    output_field = IntegerField()


def short_count(rows: QuerySet[Any, Any]) -> RowCount:
    """It stops at MOST_SHOWN + 1, so it is quick however many there are."""
    return RowCount(rows[: MOST_SHOWN + 1])


def shown_count(count: int) -> str:
    return f"{MOST_SHOWN}+" if count > MOST_SHOWN else str(count)
