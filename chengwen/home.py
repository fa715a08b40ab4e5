"""The data folder: database, secret key, releases and .env."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock


def data_folder() -> Path:
    return (
        Path(os.environ.get("CHENGWEN_HOME") or platformdirs.user_data_dir("chengwen", appauthor=False))
        .expanduser()
        .resolve()
    )


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not private_file(path).stat().st_size:
            path.write_text(secrets.token_urlsafe(50), "ascii")
        return path.read_text("ascii").strip()


def private_file(path: Path) -> Path:
    """The file, made readable by its owner alone if it is new."""
    if not path.exists():
        path.touch(mode=0o600)
    return path
