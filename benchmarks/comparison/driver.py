"""What the comparison asks of a tool. A driver sends the requests; the timing and the checks are in `steps`."""

import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.client import Client
from benchmarks.comparison.workload import Answer, Sentence
from benchmarks.servers import free_port, listening, wait_until

START_SECONDS = 600


class WorkNotDone(Exception):
    """A tool did not do what it was asked, so its times mean nothing."""


@dataclass(frozen=True, slots=True)
class Export:
    spoken_texts: list[str]
    reviews: list[Answer]


class Reviewer(ABC):
    """A signed-in person. A request that the tool refuses raises a `requests.RequestException`."""

    client: Client

    @abstractmethod
    def open_sentence(self) -> Answer:
        """Gets a sentence on screen, unless one is there, and returns its draft."""

    @abstractmethod
    def save_and_get_next(self) -> Answer:
        """Saves the draft on screen as it is, waits for what the tool's page waits for, and returns what it saved."""


class Driver(ABC):
    """One fresh installation of a tool, whose project asks for one review of each sentence."""

    name: str  # with the version
    has_import = True  # otherwise the tool reads its data whenever it starts
    exports_sentences = True  # otherwise its export has only the reviews
    server_pid: int
    review_path: str
    editor_selector: str  # matches once a browser shows the sentence

    @abstractmethod
    def prepare(self, sentences: list[Sentence], reviewers: int, cleanup: ExitStack) -> None:
        """Makes the input, which is not timed. `cleanup` is for stopping the server and removing its data."""

    @abstractmethod
    def start(self) -> Reviewer:
        """Starts the server, and makes the project and the first account."""

    def import_sentences(self) -> int:
        """Returns how many the tool says that it has stored."""
        raise NotImplementedError

    @abstractmethod
    def add_reviewer(self, number: int) -> Reviewer:
        """They are numbered from 1."""

    @abstractmethod
    def search(self, word: str) -> list[str]:
        """The spoken texts on the first page of results."""

    @abstractmethod
    def export(self) -> bytes: ...

    @abstractmethod
    def read_export(self, content: bytes) -> Export: ...


class PeerDriver(Driver):
    """For another tool, which is installed in a virtual environment of its own."""

    title: str
    distribution: str

    def __init__(self, venv: Path) -> None:
        self.venv = venv.absolute()
        site_packages = [str(path) for path in venv.glob("lib/*/site-packages")]
        installed = list(distributions(name=self.distribution, path=site_packages))
        if not installed:
            raise FileNotFoundError(f"{self.distribution} is not installed in {venv}")
        self.name = f"{self.title} {installed[0].version}"

    def prepare(self, sentences: list[Sentence], reviewers: int, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def launch(self, program: str, arguments: list[str], settings: dict[str, str]) -> None:
        """Returns once the server listens. It sees none of the caller's settings, keys or home folder."""
        env = {"PATH": os.defpath, "HOME": str(self.folder), "TMPDIR": str(self.folder)} | settings
        command = [str(self.venv / "bin" / program), *arguments]
        log_path = self.folder / "server.log"
        with log_path.open("wb") as log:
            server = subprocess.Popen(
                command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.cleanup.callback(server.wait)
        self.cleanup.callback(server.kill)
        self.server_pid = server.pid
        wait_until(lambda: server.poll() is not None or listening(self.port), START_SECONDS)
        if server.poll() is not None:
            raise WorkNotDone(f"The server did not start:\n{log_path.read_text(errors='replace')[-2000:]}")
