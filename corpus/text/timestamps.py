"""Times within a recording, in milliseconds."""

import math
import re
from typing import Any

from corpus.text.characters import NARROW

LATEST_MS = 10**10
# Hours, minutes, seconds and fraction, as in 1:02:03,450 or 02:03.
CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d{1,2})(?:[,.](\d{1,20}))?")
THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")  # 1,200.5
THOUSANDS_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")  # 1 200,5


def from_parts(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> int:
    whole_seconds = (int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)
    return whole_seconds * 1000 + int((fraction or "")[:3].ljust(3, "0"))


def clock(ms: int) -> str:
    """Minutes and seconds, as in 62:03."""
    return f"{ms // 60_000}:{ms // 1000 % 60:02}"


def milliseconds(value: Any, unit: int = 1000) -> int | None:
    """A clock reading such as 01:23, or a number of `unit`s; None if it is neither."""
    if value is None:
        return None
    text = str(value).translate(NARROW).strip()
    if reading := CLOCK.fullmatch(text):
        return from_parts(*reading.groups())
    units = number(text)
    if units is None or abs(units * unit) >= LATEST_MS:
        return None
    return round(max(units * unit, 0))


def number(value: Any) -> float | None:
    """A comma before three digits separates thousands, and any other is a decimal comma."""
    if value is None:
        return None
    text = THOUSANDS_SPACE.sub("", str(value).translate(NARROW).strip())
    text = text.replace(",", "" if THOUSANDS.fullmatch(text) else ".")
    try:
        parsed = float(text)
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) else None


def from_cell(value: Any, unit: int = 1000) -> int | None:
    """As `milliseconds`, for a table. Excel turns a typed 25:30 into 25:30:00, and no recording lasts a day."""
    if reading := CLOCK.fullmatch(str(value).translate(NARROW).strip()):
        hours, minutes, seconds, fraction = reading.groups()
        if int(hours or 0) >= 24 and seconds == "00" and not fraction:
            return from_parts(hours=None, minutes=hours, seconds=minutes, fraction=None)
    return milliseconds(value, unit)
