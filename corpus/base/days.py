"""Calendar days, which begin at a different moment in each time zone."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from urllib.parse import urlencode
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt

UTC = ZoneInfo("UTC")
ZONE_NAME = re.compile(r"[A-Z][A-Za-z0-9_+-]{1,30}(/[A-Za-z0-9_+-]{1,30}){0,2}")
EARLIEST = date(1970, 1, 2)
LATEST = date(2999, 12, 31)


def zone_named(name: str) -> ZoneInfo:
    try:
        if ZONE_NAME.fullmatch(name):
            return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    raise Refusal(_("“{name}” is not a time zone. Write one such as Asia/Shanghai or UTC.", name=excerpt(name)))


def day_written(text: str) -> date | None:
    """None for an empty text."""
    if not text.strip():
        return None
    try:
        if EARLIEST <= (day := date.fromisoformat(text.strip())) <= LATEST:
            return day
    except ValueError:
        pass
    raise Refusal(_("“{text}” is not a day. Write one such as 2026-03-31.", text=excerpt(text)))


def start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


@dataclass(frozen=True, slots=True)
class Period:
    """Whole days, with both the first and the last. None leaves that end open."""

    first: date | None = None
    last: date | None = None
    zone: ZoneInfo = UTC

    def __post_init__(self) -> None:
        if self.first and self.last and self.last < self.first:
            raise Refusal(_("The period ends before it begins."))

    @property
    def start(self) -> datetime:
        return start_of(self.first or EARLIEST, self.zone)

    @property
    def end(self) -> datetime:
        """The first moment after it."""
        return start_of((self.last or LATEST) + timedelta(days=1), self.zone)

    @property
    def query(self) -> dict[str, str]:
        """As the parameters of an address."""
        return {"from": str(self.first or ""), "to": str(self.last or ""), "zone": self.zone.key}

    @property
    def query_string(self) -> str:
        return urlencode(self.query)

    def __str__(self) -> str:
        if not (self.first or self.last):
            return _("all time")
        days = str(self.first) if self.first == self.last else f"{self.first or '…'} – {self.last or '…'}"
        return f"{days} ({self.zone.key})"
