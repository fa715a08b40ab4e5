"""Starting a module of Chengwen as a process of its own."""

import os
import sys
from pathlib import Path


def command(module: str, *arguments: str) -> list[str]:
    """-P keeps the user's current folder off the path, since it may hold a `corpus` or an `evaluation` of their own."""
    return [sys.executable, "-P", "-m", module, *arguments]


def environment() -> dict[str, str]:
    """Makes the process import this very copy of Chengwen."""
    paths = [str(Path(__file__).parents[2])]
    if inherited := os.environ.get("PYTHONPATH"):
        paths.append(inherited)
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
