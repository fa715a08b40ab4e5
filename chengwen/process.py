"""Every change to the process as a whole: its environment variables, garbage collector, threads and limits.

Only the entry points call these: the command, the WSGI module, Celery's worker and manage.py.
"""

import atexit
import ctypes
import gc
import io
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from chengwen.data_folder import find_data_folder

if sys.platform != "win32":
    import resource

SETTINGS_MODULE = "chengwen.settings"
# At Python's default of 700, importing transcripts spends a third of its time looking for garbage.
GC_THRESHOLD = 20_000
THREAD_SWITCH_SECONDS = 0.0005
M_ARENA_MAX = -8  # an option of glibc's mallopt


def default_to_own_settings() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)


def force_own_settings() -> None:
    """The user's shell may name the settings of another Django project."""
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE


def use_demo_folder() -> None:
    """The demo signs people in without a password, so it must never open a real database."""
    os.environ["CHENGWEN_HOME"] = str(find_data_folder() / "demo")
    os.environ["CHENGWEN_DEMO"] = "1"
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "CHENGWEN_URL"):
        os.environ[name] = ""


def use_utf8_streams() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def collect_garbage_less_often() -> None:
    """This also makes full collections rare, each of which stalls every model call in flight."""
    gc.set_threshold(GC_THRESHOLD)


@contextmanager
def loading_code() -> Iterator[None]:
    """Modules stay until the process ends. So the collector rests while they load, and never looks at them later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def collect_no_garbage_at_exit() -> None:
    """Taking the loaded modules apart can last as long as the command did. Whatever must be closed is closed first."""
    atexit.register(gc.freeze)


def switch_threads_sooner() -> None:
    """A save releases the GIL at each query, and by default would wait 5 ms each time for an upload's thread."""
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)


def share_one_heap_among_threads() -> None:
    """glibc gives each thread a heap of its own, so what an upload frees would be of no use to the next request."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def raise_open_file_limit(wanted: int) -> int:
    """The limit is often 256 or 1024. Returns how many of the wanted files the system allows."""
    if sys.platform == "win32":
        return wanted
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard_limit == resource.RLIM_INFINITY else min(wanted, hard_limit)
    if soft_limit != resource.RLIM_INFINITY and soft_limit < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard_limit))
    return allowed
