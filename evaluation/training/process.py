"""Starts the training process and reads its progress. It runs apart, so that it never holds up a server, and its memory
is freed when it ends."""

import json
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

from corpus.base import child_processes
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt

LOG_FILE = "log.txt"
POLL_SECONDS = 0.5
END_OF_OUTPUT = b""


class TrainingProgress(NamedTuple):
    stage: str
    step: int
    total_steps: int
    loss: float


def run(folder: Path, carry_on: Callable[[], bool]) -> Iterator[TrainingProgress]:
    """Trains by the task in the folder, until that is done or `carry_on` says no. Refuses if training fails."""
    command = child_processes.command("evaluation.training", str(folder))
    lines: SimpleQueue[bytes] = SimpleQueue()
    with (
        (folder / LOG_FILE).open("wb") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, env=child_processes.environment(), start_new_session=True
        ) as process,
    ):
        Thread(target=_relay, args=(process.stdout, lines), daemon=True).start()
        try:
            while carry_on():
                try:
                    line = lines.get(timeout=POLL_SECONDS)
                except Empty:
                    continue
                if line == END_OF_OUTPUT:
                    _require_success(process.wait(), folder)
                    return
                if line.startswith(b"["):  # Native libraries may write other lines.
                    yield _read_progress(line)
        finally:
            process.kill()


def _relay(pipe: Iterable[bytes], lines: SimpleQueue[bytes]) -> None:
    with suppress(ValueError):  # The pipe is closed when the job is paused.
        for line in pipe:
            lines.put(line)
    lines.put(END_OF_OUTPUT)


def _read_progress(line: bytes) -> TrainingProgress:
    message = json.loads(line)
    if len(message) == 1:
        (reason,) = message
        raise Refusal(reason)
    return TrainingProgress(*message)


def _require_success(exit_status: int, folder: Path) -> None:
    if exit_status == 0:
        return
    if exit_status > 0:
        log = (folder / LOG_FILE).read_text("utf-8", "replace")
        last_line = log.strip().split("\n")[-1]
        reason = excerpt(last_line, 300)
    else:
        reason = _("The process was killed, perhaps because memory ran out.")
    raise Refusal(_("Training was interrupted. {reason}", reason=reason))
