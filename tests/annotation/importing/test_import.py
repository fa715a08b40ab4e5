import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from annotation.importing import storing
from annotation.models import Annotation, UploadedFile
from annotation.sentences import dump
from corpus.models import Batch, Document, Sentence, SourceLine, User
from tests.scenes import add_rows, interview, jsonl, load, next_state, review, srt, states, words


def rows(project):
    return list(dump.rows(project))


def test_a_broken_row_stores_nothing_and_is_named(project):
    lines = jsonl([{"id": "007", "spoken_text": "NA"}, *interview("a", 99)]).splitlines()
    broken = [*lines[:56], lines[56].rstrip(b"}"), *lines[57:]]
    (report,) = load(project, {"a.jsonl": b"\n".join(broken)})
    assert (report.status, report.message[:9]) == ("failed", "Line 57: ")
    assert not Sentence.unfiltered.exists()
    load(project, {"a.jsonl": b"\n".join(lines)})
    assert (rows(project)[0]["id"], rows(project)[0]["spoken_text"], len(rows(project))) == ("007", "NA", 100)


def test_a_second_upload_adds_nothing_and_says_so(project, reviewer):
    text = srt("对", (2000, "那年我十七"), (2000, "对"))
    load(project, {"a.srt": text.encode()})
    review(project, reviewer, states(project)[0], "对。")
    before = rows(project)
    reports = load(project, {"a.srt": text.encode(), "renamed.srt": text.replace("\n", "\r\n").encode("utf-16")})
    assert [(r.status, "Already there, from a.srt" in r.message) for r in reports] == [("duplicate", True)] * 2
    assert rows(project) == before
    assert [row["spoken_text"] for row in before] == ["对。", "那年我十七。", "对。"]


def test_one_bad_file_does_not_stop_a_batch(project):
    good = srt("你好").encode()
    bad_label = jsonl([{"text": "好"}, {"text": "嗯好", "ref": "好", "error_type": [9]}])
    reports = load(project, {"empty.srt": b"", "good.srt": good, "twin.srt": good, "labels.jsonl": bad_label})
    assert [report.status for report in reports] == ["failed", "new", "duplicate", "failed"]
    assert reports[3].message.startswith("Line 2: “9” contains an unknown label")
    assert [row["document"] for row in rows(project)] == ["good"]


def test_source_lines_are_kept_with_their_times(project):
    load(project, {"a.srt": srt("那年我十七", "进了厂").encode()})
    assert list(SourceLine.unfiltered.values_list("text", "start_ms")) == [("那年我十七", 50), ("进了厂", 1100)]


def test_other_content_under_a_used_name_gets_a_number(project):
    load(project, {"a.srt": srt("你好").encode()})
    (report,) = load(project, {"a.srt": srt("再见").encode()})
    assert "gets a number" in report.notes[0]
    assert [row["document"] for row in rows(project)] == ["a", "a (2)"]


def test_a_grown_file_adds_only_its_new_documents(project):
    add_rows(project, interview("a", 2))
    (report,) = load(project, {"more.jsonl": jsonl(interview("a", 2) + interview("b", 1))})
    assert "already there" in report.notes[0]
    assert [row["document"] for row in rows(project)] == ["a", "a", "b"]


def test_coas2w_files_imported_together_merge_by_file_id_in_id_order(project):
    def file(*pairs):
        records = [{"id": n, "file_id": doc, "spoken_text": f"{doc}之{n}", "context": "上下文"} for doc, n in pairs]
        return json.dumps(records, indent=2).encode()

    files = {"train.json": file((59, 10), (7, 1), (59, 1)), "test.json": file((59, 2))}
    load(project, files)
    assert [(row["document"], row["id"]) for row in rows(project)] == [("59", 1), ("59", 2), ("59", 10), ("7", 1)]
    assert load(project, {"test.json": files["test.json"]})[0].status == "duplicate"


def test_rewrites_become_drafts_unless_they_are_called_final(project):
    add_rows(project, interview("a", 1))
    add_rows(project, interview("b", 1), as_final=True)
    drafted, final = rows(project)
    assert (drafted["draft"]["error_type"], drafted["draft"]["file"], drafted["final"]) == ([4], "rows.jsonl", None)
    assert (final["draft"], final["final"]["written_text"], final["final"]["author"]) == (None, "b第1句。", None)


def test_rows_of_different_annotators_are_independent_reviews_of_one_sentence(project, reviewer):
    def row(who, spoken, written):
        return {"annotator": who, "spoken_text": spoken, "written_text": written, "error_type": [4]}

    given = [row(who, spoken, "对") for who in ("Rui", "张三") for spoken in ("嗯对", "嗯对")]
    agreed, again, disputed = add_rows(project, [*given, row("rui", "啊好", "好"), row("张三", "啊好", "很好")])
    assert (agreed.status, again.status, disputed.status) == ("final", "final", "disputed")
    assert reviewer.annotations.count() == 3
    assert not User.objects.get(username="张三").has_usable_password()


def test_annotators_who_disagree_on_the_spoken_text_are_refused(project):
    given = [{"id": 1, "annotator": who, "text": text, "ref": "好"} for who, text in (("a", "嗯好"), ("b", "啊好"))]
    assert load(project, {"a.jsonl": jsonl(given)})[0].message.startswith("Line 2: Annotators give id 1 different")


def test_a_failure_while_storing_leaves_nothing(project, monkeypatch):
    monkeypatch.setattr(storing, "_publish", lambda *args: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        add_rows(project, interview("a", 600))
    assert not (Batch.objects.exists() or Sentence.unfiltered.exists() or Annotation.unfiltered.exists())


def test_a_killed_import_is_unseen_does_not_block_the_next_and_is_swept(project, reviewer, monkeypatch):
    def die(*args):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(storing, "_publish", die)
        add_rows(project, interview("a", 3))
    assert Sentence.unfiltered.count() == 3
    assert (rows(project), next_state(project, reviewer)) == ([], None)
    assert [row["document"] for row in add_rows(project, interview("a", 3)) and rows(project)] == ["a"] * 3
    Batch.objects.update(touched_at=timezone.now() - timedelta(hours=1))
    storing.remove_abandoned()
    assert (Sentence.unfiltered.count(), Document.objects.count()) == (3, 1)


def test_import_queries_grow_by_the_batch_not_the_row(project, django_assert_max_num_queries):
    with django_assert_max_num_queries(120):
        load(project, {"a.jsonl": jsonl(interview("a", 1000))})


def test_an_upload_is_previewed_and_stored_only_when_confirmed(project, lead, signed_in):
    client: Client = signed_in(lead)
    files = [SimpleUploadedFile("访谈.srt", srt("那年我十七", "进了厂").encode()), SimpleUploadedFile("空.srt", b"")]
    address = client.post("/projects/talks/documents/upload/", {"files": files}).url
    preview = words(client.get(address))
    assert "那年我十七，进了厂。" in preview and "空.srt The file is empty." in preview
    assert not Sentence.unfiltered.exists()
    reports = [words(client.post(address, follow=True)) for _twice in range(2)]
    assert all("访谈.srt SRT · 1 sentence" in report for report in reports)
    assert ["imported already" in report for report in reports] == [False, True]
    assert (Sentence.unfiltered.count(), UploadedFile.objects.count()) == (1, 0)


def test_cs2w_train_imports_whole(span_project, shared):
    data = (shared / "cs2w/train.jsonl").read_bytes()
    (report,) = load(span_project, {"train.jsonl": data})
    given = [json.loads(line) for line in data.splitlines()]
    stored = [(row["id"], row["spoken_text"], row["draft"]["written_text"]) for row in rows(span_project)]
    assert stored == [(row["id"], row["content"], row["ref"]) for row in given]
    assert len(stored) == 5789
    assert "47 in all" in report.notes[0] and "3 in all" in report.notes[1]


def test_cs2w_labels_map_onto_another_scheme_by_their_kind_of_edit(project):
    row = {"content": "嗯我去", "disfluency_label": "100", "grammatical_error_label": "002", "ref": "我去学校"}
    (report,) = load(project, {"a.jsonl": jsonl([row])})
    assert rows(project)[0]["draft"]["error_type"] == [1, 4]
    assert "filler → 4, missing → 1" in report.notes[0]


def test_file_ids_that_differ_in_case_or_width_are_one_document(project):
    add_rows(project, [{"file_id": name, "text": "好"} for name in ("Talk1", "talk1", "ＴＡＬＫ１")])
    assert [(row["document"], row["position"]) for row in rows(project)] == [("Talk1", n) for n in (1, 2, 3)]


@pytest.mark.parametrize("columns", [{"document": "访谈"}, {}])
def test_annotators_files_imported_apart_review_the_same_sentences(project, reviewer, columns):
    def file(who, *written):
        return jsonl(columns | {"annotator": who, "text": "嗯对", "ref": text, "labels": [4]} for text in written)

    (first,) = load(project, {"a.jsonl": file("王芳", "对", "对")})
    (second,) = load(project, {"b.jsonl": file("RUI", "对", "是的")})
    assert "new accounts that cannot sign in: 王芳" in first.notes[0] and "existing accounts: rui" in second.notes[0]
    assert [state.status for state in states(project)] == ["final", "disputed"]
    assert project.members.filter(user__username="王芳").exists()
    assert load(project, {"b.jsonl": file("RUI", "对", "是的")})[0].status == "duplicate"


def test_a_review_of_a_sentence_that_the_document_lacks_is_refused(project):
    add_rows(project, interview("a", 1))
    (report,) = load(project, {"b.jsonl": jsonl([{"document": "a", "annotator": "x", "text": "别的", "ref": "别的"}])})
    assert report.message == "Line 1: The document “a” already exists, without this sentence."
