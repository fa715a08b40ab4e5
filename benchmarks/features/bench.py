"""A running installation with a project of some size, and the stopwatch that the features use on it."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from requests import Response

from benchmarks import corpora
from benchmarks.client import Client
from benchmarks.features import endpoint
from benchmarks.features.texts import Texts
from benchmarks.installation import PROJECT, PROJECT_API, PROJECT_NAME, Admin, Person, Site, installed

POLL_SECONDS = 0.02
JOB_TIMEOUT_SECONDS = 3600
WORKING = "state = 'running' and not resting"


@dataclass(frozen=True, slots=True)
class Lap:
    seconds: float
    cpu_seconds: float
    reached: list[str]  # requests, as "GET /path/", and commands, as "chengwen name"
    job_kinds: set[str]


def page_address(path: str) -> str:
    """A path without a leading slash lies in the project."""
    return path if path.startswith("/") else f"{PROJECT}/{path}"


def api_address(path: str) -> str:
    return path if path.startswith("/") else f"{PROJECT_API}/{path}"


class Bench:
    def __init__(self, site: Site, model: endpoint.Endpoint, texts: Texts, size: int, postgres: str) -> None:
        self.site = site
        self.model = model
        self.texts = texts
        self.size = size
        self.postgres = postgres
        self.laps: list[Lap] = []
        self._reached: list[str] = []
        self._serial = count(1)
        self.folder = site.home / "benchmark"
        self.folder.mkdir()
        # What the braces in an address or a command stand for. A feature may add to it.
        self.names: dict[str, Any] = {"folder": self.folder}
        site.serve()
        self.admin = Admin(site)
        self.api("POST", "/api/projects/", json={"name": PROJECT_NAME})
        self.reviewer = self.admin.invite_reviewer("sample-a0")  # who has a tenth of the imported reviews
        self.watch(self.admin)
        self.watch(self.reviewer)
        site.run("import", PROJECT_NAME, self.jsonl(texts.project(size)))
        assert self.count("annotation_sentencestate") == size
        self.documents = self.column("select id from corpus_document order by id")
        half = len(self.documents) // 2
        # A tenth of the documents each, apart from those that the features on single documents use.
        self.some_reviewed = self.documents[3:half:5]
        self.some_unreviewed = self.documents[half + 3 :: 5]
        self.names |= {
            "document": self.documents[1],
            "sentence": self.value(f"select min(id) from corpus_sentence where document_id = {self.documents[1]}"),
            "reviewer": self.value("select id from corpus_user where username = 'sample-a0'"),
            "common": texts.word(length=1, share=1),
            "rare": texts.word(length=2, share=0.01),
        }

    def watch(self, person: Client) -> None:
        """Notes that person's requests in each lap."""

        def note(response: Response, **_options: Any) -> None:
            self._reached.append(f"{response.request.method} {urlsplit(response.url).path}")

        person.http.hooks["response"].append(note)

    def fill(self, text: str) -> str:
        return text.format_map(self.names)

    def get(self, path: str, person: Person | None = None, **options: Any) -> Response:
        return (person or self.admin).call("GET", page_address(self.fill(path)), **options)

    def post(self, path: str, fields: dict[str, Any], person: Person | None = None, **options: Any) -> Response:
        return (person or self.admin).post_form(page_address(self.fill(path)), fields, **options)

    def api(self, method: str, path: str, **options: Any) -> Response:
        return self.admin.call(method, api_address(self.fill(path)), **options)

    def command(self, name: str, *arguments: object, site: Site | None = None) -> str:
        self.note_command(name)
        return (site or self.site).run(name, *arguments)

    def note_command(self, name: str) -> None:
        self._reached.append(f"chengwen {name}")

    def column(self, sql: str) -> list[Any]:
        return [first for first, *_others in self.site.query(sql)]

    def value(self, sql: str) -> Any:
        return self.column(sql)[0]

    def count(self, rows: str) -> int:
        """`rows` is a table, with any joins and conditions."""
        return int(self.value(f"select count(*) from {rows}"))

    def newest(self, table: str) -> int:
        return int(self.value(f"select coalesce(max(id), 0) from {table}"))

    def new_name(self) -> str:
        return f"n{next(self._serial)}"

    def file(self, name: str, content: bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return path

    def jsonl(self, rows: Iterable[corpora.Row]) -> Path:
        return self.file(f"{self.new_name()}.jsonl", corpora.jsonl(rows))

    def new_project(self, *files: Path) -> str:
        """A further project, with these files imported. Returns its name."""
        name = self.new_name()
        self.api("POST", "/api/projects/", json={"name": name})
        if files:
            self.upload(name, *files)
            self.wait_for_jobs()
        return name

    def upload(self, project: str, *files: Path) -> Response:
        parts = [("files", (file.name, file.read_bytes())) for file in files]
        return self.api("POST", f"/api/projects/{project}/uploads/", files=parts)

    @contextmanager
    def adding(self, rows: str, expected: int | None = None) -> Iterator[None]:
        """Checks by how many these rows increase. With no number, they only have to increase."""
        before = self.count(rows)
        yield
        added = self.count(rows) - before
        assert added > 0 if expected is None else added == expected, f"{added} more of {rows}, not {expected}"

    @contextmanager
    def timed(self) -> Iterator[None]:
        """One lap, which lasts until the jobs that it starts have ended, or rest. None of their steps may fail."""
        last_job = self.newest("llm_jobs_job")
        self._reached = []
        cpu_before = _cpu_seconds()
        began = time.monotonic()
        yield
        ended = time.monotonic()
        ended = self.wait_for_jobs() or ended
        cpu_seconds = _cpu_seconds() - cpu_before
        jobs = self.site.query(f"select kind, state, failed, reason from llm_jobs_job where id > {last_job}")
        assert all(state in ("done", "running") and not failed for _kind, state, failed, _reason in jobs), jobs
        self.laps.append(Lap(ended - began, cpu_seconds, list(self._reached), {kind for kind, *_rest in jobs}))

    def wait_for_jobs(self) -> float | None:
        """Returns when the last one was seen to end, if any was at work."""
        deadline = time.monotonic() + JOB_TIMEOUT_SECONDS
        ended = None
        while self.count(f"llm_jobs_job where {WORKING}"):
            time.sleep(POLL_SECONDS)
            ended = time.monotonic()
            assert ended < deadline, "a job never ended"
        return ended


def _cpu_seconds() -> float:
    """Of all processes that this one has started, whether or not they have ended."""
    own = os.times()
    total = own.children_user + own.children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times = child.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


@contextmanager
def prepared(texts: Texts, size: int, postgres: str = "") -> Iterator[Bench]:
    with endpoint.serving() as model:
        settings = {"CHENGWEN_LLM_BASE_URL": model.url, "CHENGWEN_LLM_MODEL": endpoint.MODEL}
        with installed(postgres, **settings) as site:
            yield Bench(site, model, texts, size, postgres)
