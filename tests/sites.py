"""A real installation: the `chengwen` command in processes of its own, and plain HTTP to its server."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from contextlib import closing
from pathlib import Path

import psycopg

ROOT = Path(__file__).resolve().parents[1]
PASSWORD = "long-enough-9"


class Site:
    def __init__(self, home, command=(sys.executable, "-m", "chengwen")):
        self.home, self.command, self.processes = home, list(command), []
        ours = ("CHENGWEN_", "DJANGO_", "DATABASE_URL", "CELERY_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env["CHENGWEN_HOME"] = str(home)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            process.kill()
            process.communicate()

    def run(self, *arguments, stdin="", ok=True):
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.env,
            cwd=self.home.parent,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert (result.returncode == 0) == ok, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def start(self, *arguments):
        # A shell's background job ignores SIGINT. A child would inherit that, but it does not inherit a handler.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            signal.signal(signal.SIGINT, lambda *_signal: None)
        command = [*self.command, *map(str, arguments)]
        self.processes.append(
            subprocess.Popen(command, env=self.env, cwd=self.home.parent, stdout=subprocess.PIPE, encoding="utf-8")
        )
        return self.processes[-1]

    def serve(self, *arguments, command="serve", port=0):
        """Returns the first address that the server prints."""
        if command == "demo":
            arguments = (*arguments, "--no-browser")
        self.server = self.start(command, "--port", port, *arguments)
        link = re.search(r"http\S+", self.server.stdout.readline())[0]
        self.url = "/".join(link.split("/")[:3])
        return link

    def add_user(self, name, *flags):
        self.run("user", "add", name, *flags, "--password-stdin", stdin=PASSWORD + "\n")

    def load(self, project, name, data, *flags):
        (path := self.home.parent / name).write_bytes(data)
        self.run("import", project, path, *flags)

    def query(self, sql):
        url = self.env.get("DATABASE_URL")
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.home / "chengwen.sqlite3")) as database:
            cursor = database.execute(sql)
            rows = cursor.fetchall() if cursor.description else []
            database.commit()
            return rows

    def dump(self, project):
        return [json.loads(line) for line in self.run("dump", project).stdout.splitlines()]


class Visitor:
    """A browser with cookies and no JavaScript."""

    def __init__(self):
        self.cookies = urllib.request.HTTPCookieProcessor()
        self.opener = urllib.request.build_opener(self.cookies, urllib.request.ProxyHandler({}))

    def get(self, url, data=None, headers=None):
        try:
            response = self.opener.open(urllib.request.Request(url, data, headers or {}), timeout=60)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            self.status, self.url, self.text = response.status, response.url, response.read().decode()
        return self

    def post(self, url, **fields):
        token = next(cookie.value for cookie in self.cookies.cookiejar if cookie.name == "csrftoken")
        return self.get(url, urllib.parse.urlencode(fields | {"csrfmiddlewaretoken": token}, doseq=True).encode())

    def sign_in(self, site_url, name, password=PASSWORD):
        address = f"{site_url}/accounts/login/"
        return "/login/" not in self.get(address).post(address, username=name, password=password).url
