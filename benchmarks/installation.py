"""A fresh installation with the default settings, and people who use it over HTTP as its pages do."""

import html
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

from benchmarks.client import PASSWORD, Client
from benchmarks.servers import new_database

PROJECT_NAME = "p"
PROJECT = f"/projects/{PROJECT_NAME}"
PROJECT_API = f"/api{PROJECT}"
HTMX = {"HX-Request": "true"}
SETTING_PREFIXES = ("CHENGWEN_", "DJANGO_", "DATABASE_URL", "CELERY_")

SENTENCE_ID = re.compile(r'data-sentence="(\d+)"')
TICKET = re.compile(r'name="ticket"\s+value="(.*?)"')
REWRITE = re.compile(r'name="written_text"[^>]*>\n?(.*?)</textarea>', re.DOTALL)
TICKED_LABEL = re.compile(r'name="label"\s+value="([^"]*)"[^>]*\schecked')
API_TOKEN = re.compile(r'id="secret"\s+value="(.*?)"')
INVITATION = re.compile(r'id="issued-link"\s+value="(.*?)"')


@dataclass
class Site:
    home: Path
    settings: dict[str, str]
    processes: list[subprocess.Popen[str]] = field(default_factory=list)
    checkout: Path | None = None  # whose code it runs, if not this one's
    url: str = ""
    setup_path: str = ""  # of the one-time link that makes the first admin

    def start(self, *arguments: object, **streams: Any) -> subprocess.Popen[str]:
        env = {name: value for name, value in os.environ.items() if not name.startswith(SETTING_PREFIXES)}
        env |= self.settings | {"CHENGWEN_HOME": str(self.home)}
        command = [sys.executable, "-m", "chengwen", *map(str, arguments)]
        process = subprocess.Popen(command, env=env, cwd=self.checkout, text=True, stdout=subprocess.PIPE, **streams)
        self.processes.append(process)
        return process

    def run(self, *arguments: object) -> str:
        """Returns what the command printed."""
        process = self.start(*arguments, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output

    def serve(self, port: int = 0) -> subprocess.Popen[str]:
        server = self.start("serve", "--port", port)
        assert server.stdout
        address = urlsplit(server.stdout.readline().strip())
        assert address.netloc, "the server did not start"
        self.url = f"http://{address.netloc}"
        self.setup_path = address.path
        return server

    def query(self, sql: str) -> list[Any]:
        url = self.settings.get("DATABASE_URL")
        database: Any = psycopg.connect(url) if url else sqlite3.connect(self.home / "chengwen.sqlite3")
        with closing(database):
            return list(database.execute(sql).fetchall())

    def wait_for_jobs(self) -> None:
        while self.query("select id from llm_jobs_job where state = 'running'"):
            time.sleep(0.2)
        assert not self.query("select id from llm_jobs_job where state != 'done'")


@contextmanager
def installed(postgres: str = "", **settings: str) -> Iterator[Site]:
    """With the address of a PostgreSQL server, in a database of its own there."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if postgres:
            settings["DATABASE_URL"] = stack.enter_context(new_database(postgres))
        site = Site(home, settings)
        try:
            yield site
        finally:
            for process in site.processes:
                process.kill()
                process.wait()


class Person(Client):
    def __init__(self, url: str, name: str, link_path: str) -> None:
        """Makes an account through a one-time link."""
        super().__init__(url)
        self.name = name
        self.page = ""
        self.next_page: str | None = None
        self.call("GET", link_path)
        self.post_form(link_path, {"username": name, "password1": PASSWORD, "password2": PASSWORD})

    def open(self) -> tuple[int, dict[str, Any]]:
        """The id of the sentence on screen, and the fields that would save it as it is. The editor fetches the next
        page ahead, unless the reply to the last save has brought it."""
        if not self.page:
            self.page = self.call("GET", f"{PROJECT}/review/", headers=HTMX).text
        (ticket,) = TICKET.findall(self.page)
        if self.next_page is None:
            self.next_page = self.call("GET", f"{PROJECT}/review/ahead/", params={"ticket": ticket}, headers=HTMX).text
        fields = {
            "ticket": ticket,
            "written_text": html.unescape(REWRITE.findall(self.page)[0]),
            "label": TICKED_LABEL.findall(self.page),
            "seconds": 1,
            "ahead": TICKET.findall(self.next_page),
        }
        return int(SENTENCE_ID.findall(self.page)[0]), fields

    def save(self, fields: dict[str, Any]) -> None:
        reply = self.post_form(f"{PROJECT}/review/save/", fields, headers=HTMX)
        if reply.status_code == 202:  # the page fetched ahead is the right one, and this is the one after it
            self.page = self.next_page or ""
            self.next_page = reply.text
        else:
            self.page = reply.text
            self.next_page = None

    def accept_draft(self) -> dict[str, Any]:
        """Returns the fields that it saved."""
        _sentence_id, fields = self.open()
        self.save(fields)
        return fields


class Admin(Person):
    """The first account of a site that has just begun to serve. It may also call the API."""

    def __init__(self, site: Site) -> None:
        super().__init__(site.url, "admin", site.setup_path)
        page = self.post_form("/accounts/tokens/", {"name": "benchmark"}).text
        (token,) = API_TOKEN.findall(page)
        self.http.headers["Authorization"] = f"Bearer {token}"

    def invite_reviewer(self, name: str) -> Person:
        page = self.post_form(f"{PROJECT}/members/invite/", {"role": "reviewer"}).text
        (link,) = INVITATION.findall(page)
        return Person(self.url, name, urlsplit(link).path)
