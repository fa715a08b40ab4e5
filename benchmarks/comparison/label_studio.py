"""The driver for Label Studio 1.23: the requests of its labelling page and its Data Manager."""

import json
from contextlib import ExitStack
from typing import Any
from uuid import uuid4

import requests

from benchmarks.client import PASSWORD, Client
from benchmarks.comparison.driver import Export, PeerDriver, Reviewer
from benchmarks.comparison.workload import LABELS, Answer, Sentence

NO_CALLS_HOME = {
    "COLLECT_ANALYTICS": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
}
# At its start it pings any Redis on this machine, though it uses none. No variable turns that off.
SETTINGS_MODULE = """
import os

# Its settings read themselves through Django while they load.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
from label_studio.core.settings.label_studio import *

for queue in RQ_QUEUES.values():
    queue["UNIX_SOCKET_PATH"] = "no-redis.sock"
"""
CHOICES = "".join(f'<Choice value="{label}"/>' for label in LABELS)
LABELLING_PAGE = f"""
<View>
  <Text name="context" value="$context"/>
  <Text name="spoken" value="$spoken"/>
  <TextArea name="written" toName="spoken" maxSubmissions="1" editable="true"/>
  <Choices name="labels" toName="spoken" choice="multiple">{CHOICES}</Choices>
</View>
"""
DRAFTER = "imported"
ROWS_ON_A_PAGE = 30

Json = dict[str, Any]


class ReconnectingClient(Client):
    """Opens a new connection for each request, because Label Studio answers more slowly on one that is kept."""

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        # With a "Connection: close" header alone, the pool sometimes reuses a socket that the server is closing.
        self.http.close()
        return super().call(method, path, **options)


class LabelStudioReviewer(Reviewer):
    def __init__(self, client: Client, project_id: int) -> None:
        self.client = client
        self.project_id = project_id
        self.task: Json = {}

    def open_sentence(self) -> Answer:
        if not self.task:
            action = {"id": "next_task", "project": self.project_id}
            self.task = self.client.call("POST", "/api/dm/actions", params=action, json={}).json()
        return _answer_in(self.task["predictions"][0])

    def save_and_get_next(self) -> Answer:
        draft = self.open_sentence()
        task = self.task
        self.task = {}  # after a failure too, the page asks for a task afresh
        (prediction,) = task["predictions"]
        annotation = {
            "project": self.project_id,
            "parent_prediction": prediction["id"],
            "result": prediction["result"],
            "unique_id": task.get("unique_lock_id", str(uuid4())),
            "draft_id": 0,
            "lead_time": 1,
        }
        path = f"/api/tasks/{task['id']}/annotations"
        self.client.call("POST", path, params={"project": self.project_id}, json=annotation)
        self.open_sentence()
        return draft


class LabelStudio(PeerDriver):
    title = "Label Studio"
    distribution = "label-studio"
    editor_selector = "text=Submit"

    def prepare(self, sentences: list[Sentence], reviewers: int, cleanup: ExitStack) -> None:
        super().prepare(sentences, reviewers, cleanup)
        self.upload = json.dumps([_task(sentence) for sentence in sentences], ensure_ascii=False).encode()
        (self.folder / "benchmark_settings.py").write_text(SETTINGS_MODULE)

    def start(self) -> Reviewer:
        address = ["--internal-host", "127.0.0.1", "--port", str(self.port)]
        settings = NO_CALLS_HOME | {"DJANGO_SETTINGS_MODULE": "benchmark_settings", "PYTHONPATH": str(self.folder)}
        self.launch("label-studio", ["start", "--no-browser", "--data-dir", str(self.folder), *address], settings)
        self.admin = self._sign_up("admin")
        project = {"title": "Benchmark", "label_config": LABELLING_PAGE, "model_version": DRAFTER}
        self.project_id = self.admin.call("POST", "/api/projects/", json=project).json()["id"]
        self.review_path = f"/projects/{self.project_id}/data?labeling=1"
        return LabelStudioReviewer(self.admin, self.project_id)

    def _sign_up(self, name: str) -> Client:
        client = ReconnectingClient(self.url)
        client.call("GET", "/user/signup/")
        client.post_form("/user/signup/", {"email": f"{name}@example.com", "password": PASSWORD}, allow_redirects=False)
        return client

    def import_sentences(self) -> int:
        path = f"/api/projects/{self.project_id}/import"
        reply = self.admin.call("POST", path, data=self.upload, headers={"Content-Type": "application/json"})
        return int(reply.json()["task_count"])

    def add_reviewer(self, number: int) -> Reviewer:
        return LabelStudioReviewer(self._sign_up(f"reviewer{number}"), self.project_id)

    def search(self, word: str) -> list[str]:
        condition = {"type": "String", "filter": "filter:tasks:data.spoken", "operator": "contains", "value": word}
        view = {"filters": {"items": [condition], "conjunction": "and"}}
        query = {"project": self.project_id, "query": json.dumps(view), "page": 1, "page_size": ROWS_ON_A_PAGE}
        tasks = self.admin.call("GET", "/api/tasks", params=query).json()["tasks"]
        return [task["data"]["spoken"] for task in tasks]

    def export(self) -> bytes:
        query = {"exportType": "JSON", "download_all_tasks": "true"}
        return self.admin.call("GET", f"/api/projects/{self.project_id}/export", params=query).content

    def read_export(self, content: bytes) -> Export:
        tasks = json.loads(content)
        reviews = [_answer_in(annotation) for task in tasks for annotation in task["annotations"]]
        return Export([task["data"]["spoken"] for task in tasks], reviews)


def _task(sentence: Sentence) -> Json:
    written = {"from_name": "written", "type": "textarea", "value": {"text": [sentence.draft.written]}}
    labels = {"from_name": "labels", "type": "choices", "value": {"choices": sorted(sentence.draft.labels)}}
    result = [control | {"to_name": "spoken"} for control in (written, labels)]
    return {
        "data": {"context": sentence.context, "spoken": sentence.spoken},
        "predictions": [{"result": result, "model_version": DRAFTER}],
    }


def _answer_in(annotation: Json) -> Answer:
    """A prediction has the same shape."""
    values = {control["from_name"]: control["value"] for control in annotation["result"]}
    (written,) = values["written"]["text"]
    return Answer(written, frozenset(values["labels"]["choices"]))
