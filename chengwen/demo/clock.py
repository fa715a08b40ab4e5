"""Puts Django's clock back while the sample's past is played, so that all that is stored, in rows and in a release's
files, has the time of its scene. This affects the whole process, so it must end before the server starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from unittest import mock

WORK_BEGINS = 6  # in UTC, which is the afternoon in China


class Clock:
    """It runs on from wherever it was set."""

    def __init__(self) -> None:
        self.first_hour_today = datetime.now(UTC).replace(hour=WORK_BEGINS, minute=0, second=0, microsecond=0)
        self.offset = timedelta()

    def begin_day(self, days_ago: int) -> None:
        self.offset = self.first_hour_today - timedelta(days=days_ago) - datetime.now(UTC)

    def wait(self, seconds: float) -> None:
        self.offset += timedelta(seconds=seconds)


@contextmanager
def put_back() -> Iterator[Clock]:
    clock = Clock()

    class PastDatetime(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Any:
            return datetime.now(tz) + clock.offset

    # The models' defaults hold `timezone.now` itself, so what that function reads is replaced.
    with mock.patch("django.utils.timezone.datetime", PastDatetime):
        yield clock
