"""Importing other tools' files: Label Studio's reviews, and files that an earlier version read differently."""

import json
from pathlib import Path

import pytest

from annotation.models import Annotation, Kind
from annotation.sentences import dump
from corpus.models import Document, Source
from tests.scenes import jsonl, load
from tests.tool_files import FILES, MILL, as_json, rewrite, task

# What commit b595646 computed for FILES. They cannot be made again with this code, so do not change those files.
RELEASED_FINGERPRINTS = json.loads(Path(__file__).with_name("released_fingerprints.json").read_bytes())


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_the_released_version_imported_is_a_duplicate(project, name):
    load(project, {"other.txt": "别的内容。".encode()})
    for fingerprint in RELEASED_FINGERPRINTS[name]:
        Source.objects.create(project=project, document=Document.objects.get(), file_name=name, fingerprint=fingerprint)
    (report,) = load(project, {name: FILES[name].encode()})
    assert (report.status, report.message) == ("duplicate", f"Already there, from {name}. Nothing was added.")


def test_each_file_is_imported_once(project):
    files = {name: FILES[name].encode() for name in ("prefixes.srt", "talk.cha", "funasr.json", "project-1.json")}
    assert {report.status for report in load(project, files)} == {"new"}
    assert {report.status for report in load(project, files)} == {"duplicate"}


def test_label_studios_annotations_are_reviews_and_its_predictions_drafts_of_one_sentence(project):
    labels = {"from_name": "errors", "type": "choices", "value": {"choices": ["成分冗余"]}}
    quality = {"from_name": "quality", "type": "choices", "value": {"choices": ["good"]}}
    annotations = [
        {"completed_by": 2, "result": [rewrite("初稿。")]},
        {"completed_by": 2, "result": [rewrite(f"{MILL}。"), labels, quality, rewrite("口音重", "comment")]},
        {"completed_by": 5, "result": [rewrite("作废。")], "was_cancelled": True},
    ]
    tasks = [
        task(1, f"呃{MILL}。", annotations, [{"result": [rewrite("我是挡车工。")]}]),
        task(2, "嗯对。", [{"completed_by": {"id": 4, "email": "li@example.org"}, "result": [rewrite("对。")]}]),
        task(3, "没人标过。"),
    ]
    (report,) = load(project, {"export.json": as_json(tasks).encode()})
    assert [row["spoken_text"] for row in dump.rows(project)] == [f"呃{MILL}。", "嗯对。", "没人标过。"]
    stored = Annotation.unfiltered.order_by("pk")
    assert list(stored.values_list("kind", "author__username", "written_text")) == [
        (Kind.DRAFT, None, "我是挡车工。"),
        (Kind.REVIEW, "label-studio-2", f"{MILL}。"),
        (Kind.REVIEW, "li@example.org", "对。"),
    ]
    assert [annotation.labels.count() for annotation in stored] == [0, 1, 0]
    notes = " ".join(report.notes)
    assert "not read: comment, quality" in notes and "skipped: 2 in all" in notes


def test_a_later_export_adds_only_the_reviews_that_are_new_or_changed(project):
    def export(*texts):
        labels = {"from_name": "errors", "type": "choices", "value": {"choices": ["成分冗余", "1"]}}
        reviews = [{"completed_by": who, "result": [rewrite(text), labels]} for who, text in enumerate(texts, 1)]
        (report,) = load(project, {"export.json": as_json([task(1, MILL, reviews)]).encode()})
        return report.message or report.status

    assert [export(), export("甲。", "乙。"), export("甲。", "丙。", "丁。")] == ["new"] * 3
    assert Document.objects.count() == 1
    stored = Annotation.unfiltered.order_by("pk").values_list("written_text", flat=True)
    assert list(stored) == ["甲。", "乙。", "丙。", "丁。"]


def test_an_export_adds_its_reviews_to_texts_that_came_from_another_file(project):
    load(project, {"texts.jsonl": jsonl([{"text": f"呃{MILL}。"}])})
    (report,) = load(project, {"project-1.json": FILES["project-1.json"].encode()})
    assert (report.status, Document.objects.count()) == ("new", 1)
    assert Annotation.unfiltered.get().kind == Kind.REVIEW
