"""The driver for Chengwen: the requests of its editor and its list page, and its API for import and export."""

import json
import re
from contextlib import ExitStack
from importlib.metadata import version
from typing import Any

from benchmarks import corpora
from benchmarks.comparison.driver import Driver, Export, Reviewer
from benchmarks.comparison.workload import Answer, Sentence
from benchmarks.installation import HTMX, PROJECT, PROJECT_API, PROJECT_NAME, Admin, Person, installed

LISTED_SENTENCE = re.compile(r'<a\s[^>]*href="[^"]*/sentences/\d+/"[^>]*>(.*?)</a>', re.DOTALL)


class ChengwenReviewer(Reviewer):
    client: Person

    def __init__(self, person: Person) -> None:
        self.client = person

    def open_sentence(self) -> Answer:
        _sentence_id, fields = self.client.open()
        return _answer_in(fields)

    def save_and_get_next(self) -> Answer:
        return _answer_in(self.client.accept_draft())


class Chengwen(Driver):
    name = f"Chengwen {version('chengwen')}"
    review_path = f"{PROJECT}/review/"
    editor_selector = "[name=written_text]"

    def prepare(self, sentences: list[Sentence], reviewers: int, cleanup: ExitStack) -> None:
        self.site = cleanup.enter_context(installed())
        self.upload = corpora.jsonl(map(_row, sentences))

    def start(self) -> Reviewer:
        self.server_pid = self.site.serve().pid
        self.admin = Admin(self.site)
        self.admin.call("POST", "/api/projects/", json={"name": PROJECT_NAME})
        self.admin.post_form(f"{PROJECT}/members/process/", {"overlap": 0, "drafts": "on"}, allow_redirects=False)
        return ChengwenReviewer(self.admin)

    def import_sentences(self) -> int:
        files = {"files": ("sentences.jsonl", self.upload)}
        (report,) = self.admin.call("POST", f"{PROJECT_API}/uploads/", files=files).json()
        return int(report["sentences"])

    def add_reviewer(self, number: int) -> Reviewer:
        return ChengwenReviewer(self.admin.invite_reviewer(f"reviewer{number}"))

    def search(self, word: str) -> list[str]:
        page = self.admin.call("GET", f"{PROJECT}/sentences/", params={"q": word}, headers=HTMX).text
        return LISTED_SENTENCE.findall(page)

    def export(self) -> bytes:
        reply = self.admin.call("POST", f"{PROJECT_API}/releases/", json={"formats": ["full"]})
        release = self._release_of_job(reply.json()["id"]) if reply.status_code == 202 else reply.json()
        names = [file["name"] for file in release["files"] if file["name"].startswith("full")]
        folder = f"{PROJECT_API}/releases/{release['id']}/files"
        return b"".join(self.admin.call("GET", f"{folder}/{name}").content for name in names)

    def _release_of_job(self, job_id: int) -> Any:
        """In a large project a job makes the release."""
        self.site.wait_for_jobs()
        job = self.admin.call("GET", f"{PROJECT_API}/jobs/{job_id}/").json()
        return self.admin.call("GET", f"{PROJECT_API}/releases/{job['release']}/").json()

    def read_export(self, content: bytes) -> Export:
        rows = [json.loads(line) for line in content.splitlines()]
        reviews = [
            Answer(judgement["written_text"], frozenset(label["label"] for label in judgement["labels"]))
            for row in rows
            for judgement in row["history"]["judgements"]
            if judgement["kind"] == "review"
        ]
        return Export([row["spoken_text"] for row in rows], reviews)


def _row(sentence: Sentence) -> corpora.Row:
    return {
        "document": sentence.document,
        "id": sentence.number,
        "spoken_text": sentence.spoken,
        "written_text": sentence.draft.written,
        "error_type": sorted(sentence.draft.labels),
    }


def _answer_in(fields: dict[str, Any]) -> Answer:
    return Answer(fields["written_text"], frozenset(fields["label"]))
