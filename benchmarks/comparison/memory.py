"""The peak memory of a server with all its processes. Linux only."""

import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

SAMPLE_SECONDS = 0.5
PEAK_KIB = re.compile(r"VmHWM:\s+(\d+) kB")


class MemoryWatch:
    """Adds up the kernel's high-water marks of the processes that live at one time, and keeps the largest sum.

    A mark holds a peak however short it was, so the samples serve only to catch processes that end."""

    def __init__(self, pid: int) -> None:
        self.server = psutil.Process(pid)
        self.peak_mib = 0.0
        self.ended = threading.Event()
        self.thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self.thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.ended.set()
        self.thread.join()
        self._sample()

    def _watch(self) -> None:
        while not self.ended.wait(SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        total_kib = 0
        for process in [self.server, *self.server.children(recursive=True)]:
            with suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                status = Path(f"/proc/{process.pid}/status").read_text()
                if mark := PEAK_KIB.search(status):
                    total_kib += int(mark[1])
        self.peak_mib = max(self.peak_mib, total_kib / 1024)
