"""SIGTERM stops a command as Ctrl+C does. Without a handler, the first process of a container would ignore it."""

import signal
from types import FrameType


class Terminated(KeyboardInterrupt):
    """Raised in the main thread on SIGTERM."""


def interrupt_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, _raise_terminated)


def _raise_terminated(_number: int, _frame: FrameType | None) -> None:
    raise Terminated
