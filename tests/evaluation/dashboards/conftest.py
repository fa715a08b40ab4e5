from datetime import datetime

import pytest


@pytest.fixture
def at(monkeypatch):
    """Sets Django's clock, which runs on from there. The models' defaults hold `timezone.now`, so this replaces what
    that reads."""

    def move_to(moment):
        offset = datetime.fromisoformat(moment) - datetime.now().astimezone()

        class Moved(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + offset

        monkeypatch.setattr("django.utils.timezone.datetime", Moved)

    return move_to
