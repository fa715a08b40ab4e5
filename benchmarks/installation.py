"""A fresh installation with the default settings, and people who use it over HTTP as its pages do."""

import html
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests

PASSWORD = "benchmark-only"
PROJECT = "/projects/p"


@dataclass
class Site:
    home: Path
    url: str = ""
    pid: int = 0

    def _command(self, *arguments: str) -> dict[str, Any]:
        own = ("CHENGWEN_", "DATABASE_URL", "CELERY_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        command = [sys.executable, "-m", "chengwen", *arguments]
        return {
            "args": command,
            "env": env | {"CHENGWEN_HOME": str(self.home)},
            "text": True,
            "stdout": subprocess.PIPE,
        }

    def run(self, *arguments: str) -> str:
        done = subprocess.run(**self._command(*arguments), input=PASSWORD, stderr=subprocess.DEVNULL, check=True)
        return str(done.stdout).strip()

    def count(self, sql: str) -> int:
        with closing(sqlite3.connect(self.home / "chengwen.sqlite3")) as database:
            return int(database.execute(sql).fetchone()[0])


@contextmanager
def served() -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        with subprocess.Popen(**site._command("serve", "--port", "0")) as server:
            try:
                assert server.stdout
                site.url, site.pid = server.stdout.readline().split("/accounts/")[0], server.pid
                yield site
            finally:
                server.kill()


class Person:
    def __init__(self, site: Site, name: str, *flags: str) -> None:
        site.run("user", "add", name, *flags, "--password-stdin")
        self.url, self.http, self.page = site.url, requests.Session(), ""
        self.http.trust_env = False
        self.call("GET", "/accounts/login/")
        self.post("/accounts/login/", {"username": name, "password": PASSWORD})

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self.http.request(method, self.url + path, timeout=300, **options)
        response.raise_for_status()
        return response

    def post(self, path: str, fields: dict[str, Any], **options: Any) -> requests.Response:
        return self.call("POST", path, data=fields | {"csrfmiddlewaretoken": self.http.cookies["csrftoken"]}, **options)

    def accept_draft(self) -> None:
        """The editor's two requests for each sentence: it fetches the next one ahead, and saves this one."""
        part = {"HX-Request": "true"}
        page, self.page = self.page or self.call("GET", f"{PROJECT}/review/", headers=part).text, ""
        (ticket,) = re.findall(r'name="ticket" value="(.*?)"', page)
        (text,) = re.findall(r'<textarea[^>]* name="written_text"[^>]*>\n?(.*?)</textarea>', page, re.DOTALL)
        ahead = self.call("GET", f"{PROJECT}/review/ahead/", params={"ticket": ticket}, headers=part).text
        fields = {
            "ticket": ticket,
            "written_text": html.unescape(text),
            "label": re.findall(r'name="label" value="([^"]*)"[^>]* checked', page),
            "seconds": 1,
            "ahead": re.findall(r'data-sentence="(\d+)"', ahead),
        }
        saved = self.post(f"{PROJECT}/review/save/", fields, headers=part)
        self.page = ahead if saved.status_code == 202 else saved.text
