"""The process that runs a web server's jobs, each on a thread. Each line of its standard input is a job's id."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import BinaryIO

import django
from django.utils.module_loading import import_string

from chengwen import process

LEAVE = b"leave\n"
# These are imported by name, because their models can be loaded only once Django is set up.
DISPATCHING = "llm_jobs.engine.dispatching"
EXECUTION = "llm_jobs.engine.execution"


def main() -> None:
    messages = take_standard_input()
    process.collect_garbage_less_often()
    process.share_one_heap_among_threads()
    process.use_utf8_streams()
    with process.loading_code():
        django.setup()
    on_a_thread = import_string(f"{DISPATCHING}.on_a_thread")
    # A service manager signals every process of the server, and Windows does so for Ctrl+C.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_signal: _begin_to_leave())
    for line in messages:
        if line == LEAVE:
            _begin_to_leave()
        else:
            on_a_thread(int(line))
    os._exit(1)  # the server was killed, or was told to abandon the work under way


def take_standard_input() -> BinaryIO:
    """Moves it to a file of its own, and leaves an empty one for libraries and child processes.

    On Windows, importing NumPy or starting Python hangs while another thread waits on a piped standard input."""
    messages = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with Path(os.devnull).open("rb") as empty:
        os.dup2(empty.fileno(), sys.stdin.fileno())
    return messages


def _begin_to_leave() -> None:
    import_string(f"{EXECUTION}.leaving").set()
    threading.Thread(target=_exit_after_the_jobs).start()


def _exit_after_the_jobs() -> None:
    import_string(f"{DISPATCHING}.wait_for_threads")()
    os._exit(0)


if __name__ == "__main__":
    main()
