"""The data folder: database, secret key, releases and .env."""

import io
import os
import secrets
from pathlib import Path

import environ
import platformdirs
from filelock import FileLock

from corpus.text.decoding import decode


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


def load_env_file(path: Path) -> None:
    """Adds the file's settings to the environment, which wins."""
    if not path.is_file():
        return

    class Stored(environ.Env):  # type: ignore[misc]
        ENVIRON: dict[str, str] = {}

    Stored.read_env(io.StringIO(decode(path.read_bytes())))
    stored = Stored.ENVIRON
    # The file's key was set for the file's endpoint, and must not follow an override to another one.
    if stored.get(url := "CHENGWEN_LLM_BASE_URL") and os.environ.get(url, stored[url]) != stored[url]:
        stored.pop("CHENGWEN_LLM_API_KEY", None)
    for name, value in stored.items():
        os.environ.setdefault(name, value)
