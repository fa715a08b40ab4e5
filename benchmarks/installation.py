"""A fresh installation with the default settings, and people who use it over HTTP as its pages do."""

import html
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psycopg
import requests

from benchmarks.servers import new_database

PASSWORD = "benchmark-only"
PROJECT = "/projects/p"
PART = {"HX-Request": "true"}
TICKET = re.compile(r'name="ticket" value="(.*?)"')
REWRITE = re.compile(r'name="written_text"[^>]*>\n?(.*?)</textarea>', re.DOTALL)


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.monotonic()
    work(*arguments)
    return time.monotonic() - began


@dataclass
class Site:
    home: Path
    settings: dict[str, str]
    processes: list[subprocess.Popen[str]] = field(default_factory=list)
    url: str = ""

    def start(self, *arguments: object, **streams: Any) -> subprocess.Popen[str]:
        own = ("CHENGWEN_", "DJANGO_", "DATABASE_URL", "CELERY_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        env |= self.settings | {"CHENGWEN_HOME": str(self.home)}
        command = [sys.executable, "-m", "chengwen", *map(str, arguments)]
        self.processes.append(subprocess.Popen(command, env=env, text=True, stdout=subprocess.PIPE, **streams))
        return self.processes[-1]

    def run(self, *arguments: object) -> str:
        process = self.start(*arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate(PASSWORD)
        assert process.returncode == 0, errors
        return output.strip()

    def serve(self, port: int = 0) -> subprocess.Popen[str]:
        server = self.start("serve", "--port", port)
        assert server.stdout
        self.url = re.findall(r"http://[^/\s]+", server.stdout.readline())[0]
        return server

    def query(self, sql: str) -> list[Any]:
        url = self.settings.get("DATABASE_URL")
        database: Any = psycopg.connect(url) if url else sqlite3.connect(self.home / "chengwen.sqlite3")
        with closing(database):
            return list(database.execute(sql).fetchall())

    def reviewed_too_often(self) -> int:
        """Sentences with more reviews than were asked for. Imported ones were not asked for."""
        return len(
            self.query(
                "select 1 from annotation_annotation a join annotation_sentencestate s on s.sentence_id = "
                "a.sentence_id "
                "where kind = 'review' and file_name = '' group by s.sentence_id, wanted having count(*) > wanted"
            )
        )


@contextmanager
def installed(postgres: str = "", **settings: str) -> Iterator[Site]:
    """With the address of a PostgreSQL server, in a database of its own there."""
    with ExitStack() as stack:
        site = Site(Path(stack.enter_context(tempfile.TemporaryDirectory())), settings)
        if postgres:
            settings["DATABASE_URL"] = stack.enter_context(new_database(postgres))
        try:
            yield site
        finally:
            for process in site.processes:
                process.kill()
                process.wait()


class Person:
    def __init__(self, site: Site, name: str, *flags: str) -> None:
        site.run("user", "add", name, *flags, "--password-stdin")
        self.name, self.url, self.http, self.page = name, site.url, requests.Session(), ""
        self.ahead: str | None = None
        self.http.trust_env = False
        self.call("GET", "/accounts/login/")
        self.post("/accounts/login/", {"username": name, "password": PASSWORD})
        if "--admin" in flags:
            self.http.headers["Authorization"] = f"Bearer {site.run('user', 'token', name)}"

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self.http.request(method, self.url + path, timeout=1800, **options)
        response.raise_for_status()
        return response

    def post(self, path: str, fields: dict[str, Any], **options: Any) -> requests.Response:
        return self.call("POST", path, data=fields | {"csrfmiddlewaretoken": self.http.cookies["csrftoken"]}, **options)

    def open(self) -> tuple[int, dict[str, Any]]:
        """The id of the sentence on screen, and the fields that would save it as it is. The editor fetches the next
        page ahead, unless the reply to the last save has brought it."""
        self.page = page = self.page or self.call("GET", f"{PROJECT}/review/", headers=PART).text
        (ticket,) = TICKET.findall(page)
        if self.ahead is None:
            self.ahead = self.call("GET", f"{PROJECT}/review/ahead/", params={"ticket": ticket}, headers=PART).text
        return int(re.findall(r'data-sentence="(\d+)"', page)[0]), {
            "ticket": ticket,
            "written_text": html.unescape(REWRITE.findall(page)[0]),
            "label": re.findall(r'name="label" value="([^"]*)"[^>]* checked', page),
            "seconds": 1,
            "ahead": TICKET.findall(self.ahead),
        }

    def save(self, fields: dict[str, Any]) -> None:
        saved = self.post(f"{PROJECT}/review/save/", fields, headers=PART)
        self.page, self.ahead = (self.ahead or "", saved.text) if saved.status_code == 202 else (saved.text, None)

    def accept_draft(self) -> None:
        self.save(self.open()[1])
