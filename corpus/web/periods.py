"""Reads a time zone and a period of days from a request."""

from zoneinfo import ZoneInfo

from django.http import HttpRequest, QueryDict

from corpus.base import days
from corpus.base.days import Period
from corpus.base.errors import Refusal

ZONE_COOKIE = "time_zone"  # site.js sets it


def browser_zone(request: HttpRequest) -> ZoneInfo:
    """UTC if the browser has not told its zone."""
    try:
        return days.zone_named(request.COOKIES.get(ZONE_COOKIE, "UTC"))
    except Refusal:
        return days.UTC


def period_in(query: QueryDict, default_zone: ZoneInfo) -> Period:
    """The reverse of `Period.query`. Raises Refusal."""
    zone_name = query.get("zone", "").strip()
    zone = days.zone_named(zone_name) if zone_name else default_zone
    return Period(days.day_written(query.get("from", "")), days.day_written(query.get("to", "")), zone)
