"""The data folder: database, secret key, API keys, releases and .env."""

import io
import os
import secrets
from pathlib import Path

import environ
import platformdirs
from filelock import FileLock

# Set for the process that runs a server's jobs. It must have the server's settings, even if .env has been edited since.
ENV_FILE_IS_LOADED = "CHENGWEN_ENV_FILE_IS_LOADED"


def find_data_folder() -> Path:
    folder = os.environ.get("CHENGWEN_HOME") or platformdirs.user_data_dir("chengwen", appauthor=False)
    return Path(folder).expanduser().resolve()


def secret_key(folder: Path) -> str:
    """The installation's key, which the first call makes."""
    with FileLock(folder / "secret_key.lock"):
        path = private_file(folder / "secret_key")
        if path.stat().st_size == 0:
            path.write_text(secrets.token_urlsafe(50), "ascii")
        return path.read_text("ascii").strip()


def private_file(path: Path) -> Path:
    """Creates the file, readable by its owner alone, unless it exists."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def load_env_file(path: Path) -> None:
    """Adds the file's variables to the environment. A variable that is already set keeps its value."""
    if ENV_FILE_IS_LOADED in os.environ or not path.is_file():
        return
    variables = _read_env_file(path)
    url_in_file = variables.get("CHENGWEN_LLM_BASE_URL")
    if url_in_file and os.environ.get("CHENGWEN_LLM_BASE_URL", url_in_file) != url_in_file:
        # The file's key belongs to the file's endpoint, and must not be sent to another one.
        variables.pop("CHENGWEN_LLM_API_KEY", None)
    for name, value in variables.items():
        os.environ.setdefault(name, value)


def _read_env_file(path: Path) -> dict[str, str]:
    from corpus.text.decoding import decode  # noqa: PLC0415

    class FileVariables(environ.Env):  # type: ignore[misc]
        ENVIRON: dict[str, str] = {}  # read_env fills this in place of os.environ

    FileVariables.read_env(io.StringIO(decode(path.read_bytes())))
    return FileVariables.ENVIRON
