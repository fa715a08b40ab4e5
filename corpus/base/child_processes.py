"""Starting a module of Chengwen as a process of its own."""

import os
import sys


def command(module: str, *arguments: str) -> list[str]:
    """-P keeps the user's current folder off the path, since it may hold a `corpus` or an `evaluation` of their own."""
    return [sys.executable, "-P", "-m", module, *arguments]


def environment() -> dict[str, str]:
    """Makes the process import what this one does, and so this very copy of Chengwen."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
