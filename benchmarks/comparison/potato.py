"""The driver for Potato 2.12: the requests that its Next button waits for, and its admin API."""

import html
import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any

import requests

from benchmarks import corpora
from benchmarks.client import PASSWORD, Client
from benchmarks.comparison.driver import Export, PeerDriver, Reviewer, WorkNotDone
from benchmarks.comparison.workload import LABELS, Answer, Sentence

CONFIG_FILE = "config.yaml"
DATA_FILE = "sentences.jsonl"
INSTANCE_ID = re.compile(r'id="instance_id"[^>]*\svalue="([^"]+)"')
WRITTEN = re.compile(r'name="written:::text_box"[^>]*>(.*?)</textarea>', re.DOTALL)
TICKED_LABEL = re.compile(r'<input\schecked[^>]*\sname="labels:::([^"]*)"')


class PotatoReviewer(Reviewer):
    def __init__(self, url: str, number: int) -> None:
        self.client = Client(url)
        account = {"action": "signup", "email": _username(number), "pass": PASSWORD}
        self.page = self.client.call("POST", "/register", data=account).text

    def open_sentence(self) -> Answer:
        if not self.page:
            self.page = self.client.call("GET", "/annotate").text
        written = WRITTEN.search(self.page)
        if not written:
            raise WorkNotDone("The page has no sentence.")
        return Answer(html.unescape(written[1]), frozenset(TICKED_LABEL.findall(self.page)))

    def save_and_get_next(self) -> Answer:
        draft = self.open_sentence()
        instance_id = INSTANCE_ID.findall(self.page)[0]
        self.page = ""  # after a failure too, the page is loaded afresh
        self._save(instance_id, draft)
        navigation = {"instance_id": instance_id, "action": "next_instance"}
        self.client.call("POST", "/annotate", json=navigation, headers={"X-Potato-Navigation": "1"})
        self.open_sentence()
        return draft

    def _save(self, instance_id: str, answer: Answer) -> None:
        ticks = {f"labels:{label}": label for label in answer.labels}
        update = {
            "instance_id": instance_id,
            "annotations": {"written:text_box": answer.written} | ticks,
            "span_annotations": [],
            "cleared_schemas": [],
            "response_time_seconds": 1,
            "client_timestamp": datetime.now(UTC).isoformat(),
        }
        reply = self.client.call("POST", "/updateinstance", json=update)
        if reply.json().get("status") == "error":
            raise requests.HTTPError(f"Refused with status 200: {reply.text}", response=reply)


class Potato(PeerDriver):
    """It has no telemetry or update check to turn off: it calls only the services that its configuration names."""

    title = "Potato"
    distribution = "potato-annotation"
    has_import = False
    exports_sentences = False
    review_path = "/annotate"
    editor_selector = "textarea[name='written:::text_box']"

    def prepare(self, sentences: list[Sentence], reviewers: int, cleanup: ExitStack) -> None:
        super().prepare(sentences, reviewers, cleanup)
        self.spoken_by_id = {str(sentence.number): sentence.spoken for sentence in sentences}
        (self.folder / DATA_FILE).write_bytes(corpora.jsonl(map(_instance, sentences)))
        config = _config(list(self.spoken_by_id), reviewers)
        (self.folder / CONFIG_FILE).write_text(json.dumps(config))  # a YAML parser reads JSON
        self.admin = Client(self.url)
        self.admin.http.headers["X-API-Key"] = PASSWORD

    def start(self) -> Reviewer:
        self.launch("potato", ["start", CONFIG_FILE, "--host", "127.0.0.1", "--port", str(self.port)], settings={})
        return self.add_reviewer(0)

    def add_reviewer(self, number: int) -> Reviewer:
        return PotatoReviewer(self.url, number)

    def search(self, word: str) -> list[str]:
        hits = self.admin.call("GET", "/admin/api/search", params={"q": word}).json()["results"]
        return [self.spoken_by_id[hit["instance_id"]] for hit in hits]

    def export(self) -> bytes:
        """Potato makes it from the reviewers' files on disk, and leaves it there."""
        report = self.admin.call("POST", "/admin/api/export", json={"format": "jsonl"}).json()
        return b"".join((self.folder / path).read_bytes() for path in report["files_written"])

    def read_export(self, content: bytes) -> Export:
        answers = [json.loads(line)["labels"] for line in content.splitlines()]
        reviews = [Answer(answer["written"]["text_box"], frozenset(answer["labels"])) for answer in answers]
        return Export([], reviews)


def _username(number: int) -> str:
    return f"reviewer{number}"


def _instance(sentence: Sentence) -> corpora.Row:
    draft = {"written": sentence.draft.written, "labels": sorted(sentence.draft.labels)}
    return {"id": str(sentence.number), "spoken": sentence.spoken, "context": sentence.context, "draft": draft}


def _config(instance_ids: list[str], reviewers: int) -> dict[str, Any]:
    """Each reviewer gets a batch, which Potato serves faster than a queue that all of them share."""
    batches = [
        {"name": f"batch{number}", "annotators": [_username(number)], "instances": instance_ids[number::reviewers]}
        for number in range(reviewers)
    ]
    return {
        "annotation_task_name": "Benchmark",
        "task_dir": ".",
        "data_files": [DATA_FILE],
        "output_annotation_dir": "annotations",
        "admin_api_key": PASSWORD,
        "user_config": {"allow_all_users": True},
        "item_properties": {"text_key": "spoken", "id_key": "id"},
        "instance_display": {"fields": [{"type": "text", "key": key} for key in ("context", "spoken")]},
        "annotation_schemes": [
            {"name": "written", "description": "Written", "annotation_type": "text", "multiline": True},
            {"name": "labels", "description": "Labels", "annotation_type": "multiselect", "labels": LABELS},
        ],
        "pre_annotation": {"field": "draft", "enabled": True},
        "assignment_strategy": "batch",
        "batch_assignment": {"groups": batches},
        "max_annotations_per_user": -1,
    }
