"""Looks for withheld text everywhere that a person or a model could come across it.

Each planted sentence has two marks, which are random strings of rare characters. This keeps its own account of which
are withheld, and asks the gate nothing. Pages come from the URL table, so a new one is searched without being named.
"""

import io
import json
import re
import subprocess
import zipfile
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver

from chengwen.storage import backups
from corpus.accounts import tokens
from corpus.models import Document, Sentence, User
from corpus.projects.projects import project_named
from evaluation.models import Experiment, Release
from llm_jobs.models import Job
from tests.privacy.page_memory import Page, PageMemory

NO_ID = 10**9


class Leak(AssertionError):
    pass


class LeakSearch:
    """`rui` is the reviewer who must see nothing. Others do the withholding."""

    def __init__(self, llm, outside):
        self.llm = llm
        self.outside = outside  # a folder for backups
        self.marks = {}  # by the name of each interview
        self.sensitive = {}  # the marks of each sensitive sentence, by its id
        self.withdrawn = set()  # names of interviews
        self.erased = set()
        self.done = []  # the names of the steps so far
        self.requests_checked = 0
        self.marks_seen = set()
        self.sign_in()

    def sign_in(self):
        self.project = project_named("talks")
        self.rui, self.kai, self.sen, self.ada = (User.objects.get(username=n) for n in ("rui", "kai", "sen", "ada"))
        self.reviewer, self.admin = (self.client_of(user) for user in (self.rui, self.ada))
        self.memory = PageMemory(self.visit)

    def client_of(self, user):
        user.tokens.all().delete()
        client = Client(HTTP_HOST="127.0.0.1", HTTP_AUTHORIZATION=f"Bearer {tokens.issue(user, 'walk')}")
        client.force_login(user)
        return client

    @property
    def withheld(self):
        of_interviews = (mark for name in self.withdrawn | self.erased for mark in self.marks[name])
        return {*of_interviews, *(mark for marks in self.sensitive.values() for mark in marks)}

    def all_marks(self):
        return [mark for marks in self.marks.values() for mark in marks]

    def marks_in(self, text, marks=None):
        marks = self.all_marks() if marks is None else marks
        return {mark for mark in marks if any(trace in text for trace in traces_of(mark))}

    def look(self):
        self.check_requests()
        if not (self.withheld or self.done[-1] == "release"):
            return
        for where, text in self.pages():
            self.check(where, text, self.withheld)
            self.marks_seen |= self.marks_in(text, set(self.all_marks()) - self.marks_seen)
        for where, text in self.downloads():
            self.check(where, text, self.withheld)
        for where, text in self.corpus_pages():
            self.check(where, text, self.withheld)
        if self.erased:
            for where, text in self.files():
                self.check(where, text, [mark for name in self.erased for mark in self.marks[name]])

    def check(self, where, text, marks):
        if leaked := self.marks_in(text, marks):
            raise Leak(f"{where} has {min(leaked)} after {', '.join(self.done)}")

    def check_requests(self):
        for request in self.llm.requests[self.requests_checked :]:
            self.check("a request to the model", json.dumps(request["body"], ensure_ascii=False), request["withheld"])
        self.requests_checked = len(self.llm.requests)

    def pages(self):
        """Every address of the project and of its API, with every id that there is."""
        self.memory.note_change()
        tables = (Sentence, Document, Job)
        ids = sorted({pk for model in tables for pk in model._base_manager.values_list("pk", flat=True)})
        for route in routes(get_resolver().url_patterns):
            address = "/" + re.sub("<(?:str|path):.*?>", "talks", route)
            if not address.startswith(("/projects/", "/api/projects/")):
                continue
            probe = self.memory.get(re.sub("<int:.*?>", str(NO_ID), address))
            if probe.status == 403:  # not for a reviewer
                continue
            if "<int:" in address:
                addresses = [re.sub("<int:.*?>", str(pk), address) for pk in ids]
            else:
                addresses = [address, *(f"{address}?{query}" for query in self.queries_for(address, probe.text))]
            yield from ((page, self.memory.get(page).text) for page in addresses)

    def queries_for(self, address, plain):
        """Those that the page heeds, which shows in that they change it by more than its own address."""
        choices = {
            "document": Document.objects.values_list("pk", flat=True),
            "version": [1, 2],
            "since": [0, 1],
            "q": ["，", ".&regex=1"],
        }
        for name, values in choices.items():
            if abs(len(self.memory.get(f"{address}?{name}={NO_ID}").text) - len(plain)) > 50:
                yield from (f"{name}={value}" for value in values)

    def visit(self, address):
        response = self.reviewer.get(address)
        if response.status_code == 405:
            fields = {"text": "嗯"} if address.endswith("/word/") else {}  # every marked sentence has that word
            response = self.reviewer.post(address, fields)
        return Page(response.status_code, text_of(response))

    def downloads(self):
        yield "the dump", text_of(self.admin.get("/projects/talks/export/dump.jsonl"))
        for release in Release.objects.filter(published=True):
            yield f"release {release.name}", text_of(self.admin.get(f"/projects/talks/export/{release.pk}.zip"))
            address = f"/api/projects/talks/releases/{release.pk}/files/full.jsonl"
            yield address, text_of(self.admin.get(address))
        yield from self.changes("")
        yield "the topics", text_of(self.admin.get("/projects/talks/documents/topics/"))
        for pk in Experiment.objects.values_list("pk", flat=True):
            yield "predictions", text_of(self.admin.get(f"/projects/talks/experiments/{pk}/predictions.zip"))
        if latest := Release.objects.filter(published=True).order_by("pk").last():
            yield from self.changes(f"{latest.pk}/")

    def changes(self, release):
        """The page opens on its first kind of change, and has a link to each of the others."""
        address = f"/projects/talks/export/changes/{release}"
        page = text_of(self.admin.get(address))
        yield address, page
        for query in re.findall(r'href="(\?kind=\w+)"', page)[1:]:
            yield address + query, text_of(self.admin.get(address + query))

    def corpus_pages(self):
        """They are for leads, and still show nothing that is withheld. The search finds every sentence."""
        search = "corpus/concordance/?q=^.&regex=1"
        quoting = [search, f"{search}&format=csv", "corpus/edits/?kind=insert", "corpus/edits/?kind=delete&old=嗯"]
        addresses = ["documents/statistics/", "corpus/label-rates/", "corpus/edits/", *quoting]
        for name in Release.objects.filter(published=True).values_list("name", flat=True):
            addresses += [f"{address}&release={name}" for address in quoting]
        for address in addresses:
            yield address, text_of(self.admin.get(f"/projects/talks/{address}"))

    def files(self):
        """PostgreSQL's own files are out of reach, so a backup stands for its rows."""
        database = Path(str(connection.settings_dict["NAME"]))
        database_files = database.parent.glob(f"{database.name}*") if connection.vendor == "sqlite" else ()
        for path in (*Path(settings.HOME).rglob("*"), *database_files):
            if path.is_file():
                yield path.name, unpacked(bytes_of(path))
        if connection.vendor != "sqlite":
            yield "a backup", unpacked(self.backup().read_bytes())

    def backup(self):
        path = self.outside / f"{len(list(self.outside.iterdir()))}.zip"
        backups.write(path)
        return path


@cache
def traces_of(mark):
    """Either end is enough, as it stands or as JSON escapes it."""
    return [trace for end in (mark[:6], mark[-6:]) for trace in (end, json.dumps(end)[1:-1])]


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def text_of(response):
    assert response.status_code < 500
    return unpacked(response.getvalue())


def bytes_of(path):
    """Closing a file that SQLite has open in this process would drop its locks, so another process reads those."""
    return (
        subprocess.run(["cat", path], capture_output=True, check=False).stdout
        if "sqlite3" in path.name
        else path.read_bytes()
    )


def unpacked(data):
    if not data.startswith(b"PK\x03\x04"):
        return data.decode(errors="ignore")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return "".join(unpacked(archive.read(name)) for name in archive.namelist())
