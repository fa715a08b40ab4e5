"""How many calls may be in flight, and from when. A rate limit is the whole account's, so it holds for every call."""

import time

# Waits double from this many seconds.
FIRST_DELAY = 1.0
# As a multiple of the first delay. Ten holds in a row last three minutes, which outlasts a limit per minute.
LONGEST_HOLD = 30
MOST_HOLDS = 10


def delay(earlier_waits: int) -> float:
    factor: int = min(2**earlier_waits, LONGEST_HOLD)
    return FIRST_DELAY * factor


class Pace:
    """Halves the calls at once at each rate limit, and adds one back after each round of answers.
    Times are those of `time.monotonic`."""

    def __init__(self, most: int) -> None:
        self.most = self.width = most
        self.hold_until = self.limited_at = 0.0
        self.holds_in_a_row = self.answers = 0

    def allows(self, in_flight: int) -> bool:
        return in_flight < self.width and time.monotonic() >= self.hold_until

    def hold(self, seconds: float) -> None:
        self.hold_until = max(self.hold_until, time.monotonic() + seconds)

    def slow_down(self, sent_at: float) -> None:
        """Calls that were in flight together meet the same limit, so only the first of them counts."""
        if sent_at > self.limited_at:
            self.limited_at = time.monotonic()
            self.hold(delay(self.holds_in_a_row))
            self.holds_in_a_row += 1
            self.width = max(self.width // 2, 1)
            self.answers = 0

    def speed_up(self) -> None:
        self.holds_in_a_row = 0
        self.answers += 1
        if self.answers >= self.width:
            self.width = min(self.width + 1, self.most)
            self.answers = 0

    @property
    def exhausted(self) -> bool:
        return self.holds_in_a_row > MOST_HOLDS
