import io
import json
import zipfile
from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotation.importing import dropped_files, storing
from annotation.models import Upload
from corpus.models import Document, Role
from corpus.projects.projects import create_project
from corpus.text import schemes
from llm_jobs.engine import dispatching
from llm_jobs.recognisers import registry
from tests.films import wav
from tests.scenes import person, srt, words


class Browser:
    """Asks what static/chengwen/dropping asks."""

    def __init__(self, client):
        self.client = client
        self.upload = {}

    def post(self, step, listed, **fields):
        listing = SimpleUploadedFile("list.json", json.dumps(listed).encode())
        return self.client.post(f"/projects/talks/documents/drop/{step}/", {"list": listing, **self.upload, **fields})

    def plan(self, sizes):
        verdicts = self.post("plan", [{"name": name, "size": size} for name, size in sizes.items()]).json()["verdicts"]
        return {list(sizes)[verdict["index"]]: verdict["outcome"] for verdict in verdicts}

    def send(self, files):
        reply = self.post("files", list(files), files=[SimpleUploadedFile("file", data) for data in files.values()])
        if reply.status_code == 200:
            self.upload = {"upload": reply.json()["upload"]}
        return reply

    def drop(self, files):
        """Returns the address of the next page."""
        planned = self.plan({name: len(data) for name, data in files.items()})
        names = [name for name, outcome in planned.items() if outcome == "send"]
        for name in names:
            self.send({name: files[name]})
        return self.post("finish", names).json()["next"]


@pytest.fixture
def browser(lead, signed_in):
    return Browser(signed_in(lead))


def talk(topic):
    return srt(f"我来说说{topic}的事情。", f"{topic}那是很早以前了。").encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def imported(project):
    return [
        (
            document.name,
            document.media_name,
            list(document.sentences.order_by("pk").values_list("spoken_text", "split")),
        )
        for document in Document.objects.of(project).order_by("pk")
    ]


def media_files(settings):
    return list(settings.MEDIA_DIR.glob("*"))


def test_a_dropped_folder_gives_what_the_command_gives(project, browser, tmp_path, settings):
    files = {
        "访谈/10.srt": talk("修鞋"),
        "访谈/2.srt": talk("种地"),
        "访谈/2.wav": wav(1),
        "访谈/train/a.srt": talk("上学"),
        "访谈/train/a.wav": wav(2),
        "访谈/test/a.srt": talk("当兵"),
        "访谈/test/a.wav": wav(3),
        "访谈/别的.wav": wav(4),
        "访谈/more.zip": zipped({"里面.srt": talk("做饭"), "__MACOSX/._里面.srt": b"x"}),
        "访谈/details.csv": b"document,age\n2,81\n",
        "访谈/README.txt": "这是说明。".encode(),
        "访谈/photo.jpg": b"\xff\xd8\0",
        "访谈/._2.srt": b"\0",
        "访谈/.git/x.txt": "不要这个。".encode(),
        "访谈/~$a.docx": b"\0",
        "访谈/release/clips.sha256": b"0",
        "访谈/release/clips/1.wav": wav(5),
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    preview = browser.drop(files)
    assert "访谈/别的.wav Skipped: no transcript has its name" in words(browser.client.get(preview))
    assert not imported(project)
    browser.client.post(preview)
    assert len(media_files(settings)) == 3 and not project.jobs.exists()

    other = create_project("other", schemes.shipped("coas2w"))
    with suppress(CommandError):  # the table of details is no transcript
        call_command("import", "other", str(tmp_path / "访谈"), stdout=io.StringIO(), stderr=io.StringIO())
    assert imported(project) == imported(other)
    assert {"train a", "test a", "2", "10", "里面"} <= {name for name, _recording, _sentences in imported(project)}


def test_a_folder_of_recordings_starts_a_job_for_each(project, browser, monkeypatch, settings):
    registry.add("speech", {"base_url": "http://127.0.0.1:1/v1", "model": "unused"})
    monkeypatch.setattr(dispatching, "dispatch", lambda _job_id: None)
    assert browser.drop({"录音/甲.wav": wav(1), "录音/里/乙.wav": wav(2)}) == "/projects/talks/documents/recordings/"
    assert sorted(project.recordings.values_list("name", flat=True)) == ["乙.wav", "甲.wav"]
    assert len(media_files(settings)) == 2 and not Upload.objects.exists()


def test_limits_are_refused_from_the_sizes_alone(browser, monkeypatch):
    sizes = {"a.txt": 100 * 2**20, "b.txt": 100 * 2**20 + 1, "c.mp3": 2**32, "d.mp3": 2**32 + 1, "e.txt": 0}
    assert browser.plan(sizes | {"Thumbs.db": 5, "f/g.pdf": 5}) == {
        **dict.fromkeys(["a.txt", "c.mp3"], "send"),
        **dict.fromkeys(["b.txt", "d.mp3", "e.txt"], "refused"),
        "f/g.pdf": "skipped",
    }
    assert browser.send({"e.txt": b"", "a.txt": b"a"}).json()["refused"] == [["e.txt", "The file is empty."]]
    monkeypatch.setattr(dropped_files, "MAX_MEMBERS", 1)
    assert "up to 1 files" in browser.post("plan", [{"name": "a", "size": 1}] * 2).json()["error"]
    assert "up to 1 files" in browser.send({"b.txt": b"b"}).json()["error"]
    for step, listed in (("plan", ["a"]), ("files", ["a"]), ("finish", {})):
        assert browser.post(step, listed).status_code == 400


def test_each_step_can_be_repeated_and_what_was_removed_is_left_out(project, browser, settings):
    for _attempt in range(2):
        browser.send({"a.srt": talk("修鞋"), "a.wav": wav(1), "b.srt": talk("种地"), "b.wav": wav(2)})
    (preview,) = {browser.post("finish", ["a.srt", "a.wav"]).json()["next"] for _attempt in range(2)}
    assert len(media_files(settings)) == 1
    browser.client.post(preview)
    assert [document[:2] for document in imported(project)] == [("a", "a.wav")]
    assert browser.send({"c.wav": wav(3)}).status_code == 409 and len(media_files(settings)) == 1


def test_cancelling_leaves_nothing(browser, settings):
    browser.send({"a.srt": talk("修鞋"), "a.wav": wav(1)})
    browser.post("finish", [])
    assert not Upload.objects.exists() and not media_files(settings)


def test_an_upload_that_is_gone_incomplete_or_someone_elses_is_not_finished(project, browser, signed_in):
    browser.send({"a.srt": talk("修鞋")})
    colleague = Browser(signed_in(person("other", project, Role.LEAD)))
    colleague.upload = browser.upload
    assert colleague.post("finish", []).status_code == 409
    assert browser.post("finish", ["a.srt", "b.srt"]).status_code == 409
    storing.discard_uploads(Upload.objects.all())
    assert browser.post("finish", ["a.srt"]).status_code == 409


def test_a_drop_that_was_left_half_way_is_not_offered_for_import(browser):
    """It may lack files, or still have one that was taken off the list."""
    browser.send({"talks/a.srt": talk("种地"), "talks/b.srt": talk("打鱼")})
    preview = f"/projects/talks/documents/upload/{browser.upload['upload']}/"
    assert "waits in its preview" not in words(browser.client.get("/projects/talks/"))
    assert browser.client.get(preview).status_code == browser.client.post(preview).status_code == 404
    assert browser.post("finish", ["talks/a.srt"]).json()["next"] == preview
    assert "waits in its preview" in words(browser.client.get("/projects/talks/"))
    browser.client.post(preview)
    assert Document.objects.count() == 1
