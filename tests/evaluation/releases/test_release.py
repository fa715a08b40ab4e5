import hashlib
import json
import re

import pytest

from annotation.reviewing import adjudication, discussion, exclusions
from annotation.sentences import dump
from corpus.base.errors import Refusal
from corpus.formats.transcript import Choices
from corpus.text import non_speech
from evaluation.models import Release
from evaluation.releases import reports
from evaluation.releases.contents import ReleaseOptions
from tests.scenes import (
    add_rows,
    answer,
    draft,
    field,
    interview,
    jsonl,
    load,
    release_of,
    review,
    screen,
    states,
    words,
)


def export(project):
    release = release_of(project)
    train, test = (json.loads((release.folder / name).read_bytes()) for name in ("train.json", "test.json"))
    return train, test, release


def documents(records):
    return {record["file_id"] for record in records}


def assert_no_leak(train, test):
    for targets, others in ((train, test), (test, train)):
        quoted = "".join(record["context"] for record in others)
        assert not [r for r in targets if r["written_text"] in quoted or r["spoken_text"] in quoted]


def test_a_record_has_the_coas2w_form_and_no_unreviewed_draft_in_its_context(project, reviewer):
    first, _second, third, *_rest = add_rows(project, interview("a", 6))
    review(project, reviewer, first, "定稿一。")
    review(project, reviewer, third, "定稿三。", 4, 1)
    train, _test, _release = export(project)
    assert list(train[1].items()) == [
        ("id", 3),
        ("file_id", "a"),
        ("spoken_text", "嗯a第3句。"),
        ("context", "定稿一。嗯a第2句。嗯a第3句。嗯a第4句。嗯a第5句。"),
        ("written_text", "定稿三。"),
        ("error_type", [1, 4]),
    ]


def test_an_imported_coas2w_record_comes_out_as_it_went_in(project):
    record = {
        "id": 12,
        "file_id": 59,
        "spoken_text": "嗯好",
        "context": "前。嗯好",
        "written_text": "好",
        "error_type": [4],
    }
    add_rows(project, [record], as_final=True)
    assert export(project)[0] == [record]


def test_only_finals_are_exported_and_the_rest_is_counted(project, reviewer, colleague, admin, signed_in):
    _drafted, flagged, agreed, clean = add_rows(project, interview("a", 4))
    with pytest.raises(Refusal, match=r"none yet \(drafted, not reviewed: 4\)"):
        release_of(project)
    review(project, reviewer, flagged, "有争议。")
    discussion.raise_flag(project, colleague, screen(flagged), "再看看")
    for user in (reviewer, colleague):
        review(project, user, agreed, "一致。", 4)
    review(project, reviewer, clean, "没有错。")
    train, test, _release = export(project)
    assert [(r["written_text"], r["error_type"]) for r in train + test] == [("一致。", [4]), ("没有错。", [])]
    assert "Left out 1 in discussion 1 drafted, not reviewed" in words(signed_in(admin).get("/projects/talks/export/"))


def test_a_sensitive_sentence_is_in_no_export_and_other_exclusions_stay_as_context(project, senior):
    filler, secret, _last = add_rows(project, interview("a", 3), as_final=True)
    exclusions.exclude(project, senior, filler.pk, "filler")
    exclusions.exclude(project, senior, secret.pk, "sensitive")
    assert [record["context"] for record in export(project)[0]] == ["嗯a第1句。嗯a第3句。"]
    assert "第2句" not in str(list(dump.rows(project)))


def test_documents_split_eight_to_two_and_stay_in_their_split(project):
    add_rows(project, [row for n in range(20) for row in interview(f"d{n}号", 10 + n)], as_final=True)
    train, test, _release = export(project)
    assert len(train + test) == 390 and 0.18 < len(test) / 390 < 0.22
    assert not documents(train) & documents(test)
    add_rows(project, [row for n in range(10) for row in interview(f"e{n}号", 15)], as_final=True)
    later_train, later_test, _release = export(project)
    assert documents(train) < documents(later_train) and documents(test) < documents(later_test)
    assert_no_leak(later_train, later_test)


def test_one_long_interview_is_cut_once_without_a_leak(project):
    add_rows(project, interview("a", 100), as_final=True)
    train, test, release = export(project)
    assert (len(train), len(test), reports.left_out(release)) == (
        77,
        19,
        [("with context in another split", 4)],
    )
    assert_no_leak(train, test)


@pytest.mark.parametrize("early", [1, 15])
def test_an_early_release_does_not_spoil_the_split_of_a_lone_interview(project, reviewer, early):
    sentences = add_rows(project, interview("a", 100))
    for state in sentences[:early]:
        review(project, reviewer, state, state.sentence.spoken_text[1:])
    first_train, first_test, _release = export(project)
    for state in sentences[early:]:
        review(project, reviewer, state, state.sentence.spoken_text[1:])
    train, test, _release = export(project)
    assert 0.17 < len(test) / len(train + test) < 0.23
    assert_no_leak(first_train + train, first_test + test)


def test_a_long_interview_is_cut_even_beside_a_tiny_one(project):
    add_rows(project, interview("a", 200) + interview("b", 1), as_final=True)
    train, test, _release = export(project)
    assert 0.18 < len(test) / len(train + test) < 0.22


def test_parts_of_one_file_id_imported_apart_share_a_split(project):
    for half in (slice(0, 5), slice(5, 10)):
        add_rows(project, [row for n in range(10) for row in interview(f"d{n}", 10)[half]], as_final=True)
        train, test, _release = export(project)
    assert len(test) == 20
    assert not {name[:2] for name in documents(train)} & {name[:2] for name in documents(test)}


def test_standalone_sentences_split_one_by_one_and_equal_ones_together(span_project):
    rows = [{"id": n, "content": f"句{n % 50:02}", "disfluency_label": "100", "ref": "句"} for n in range(100)]
    add_rows(span_project, rows, as_final=True)
    train, test, _release = export(span_project)
    assert (len(train), len(test), test[0]["error_type"]) == (80, 20, ["filler"])
    assert not {record["context"] for record in train} & {record["context"] for record in test}


def test_a_download_is_the_same_bytes_after_later_edits(project, senior, admin, signed_in):
    (state,) = add_rows(project, interview("a", 1), as_final=True)
    client = signed_in(admin)
    address = re.search(r'href="([^"]*train.json)"', client.post("/projects/talks/export/", follow=True).text)[1]
    adjudication.rule(project, senior, screen(state, state.final), answer("后来改的。"))
    data = client.get(address).getvalue()
    assert json.loads(data)[0]["written_text"] == "a第1句。"
    assert hashlib.sha256(data).hexdigest() == Release.objects.get().files[0]["sha256"]


def test_a_broken_release_is_never_offered(project, monkeypatch, settings):
    add_rows(project, interview("a", 3), as_final=True)
    monkeypatch.setattr("evaluation.releases.writers.base.JsonArrayWriter.finish", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        release_of(project)
    assert not Release.objects.exists() and not list(settings.RELEASES_DIR.iterdir())


def test_every_real_subtitle_file_goes_from_import_to_export_with_its_characters(project, reviewer, shared):
    facts = json.loads((shared / "expected.json").read_bytes())["files"]
    paths = sorted((shared / "elderly-srt").iterdir())
    everything = Choices(put_back=list(non_speech.KINDS))
    found = load(project, {path.name: path.read_bytes() for path in paths}, choose=lambda _name: everything)
    assert [(r.name, r.message) for r in found if r.status != "new"] == [("test317.srt", "The file is empty.")]
    assert draft(project).failed == 0
    for state in states(project):
        review(project, reviewer, state, state.draft.written_text)
    train, test, release = export(project)
    assert reports.left_out(release) == [] and 0.18 < len(test) / len(train + test) < 0.22
    assert len(paths) == 24
    for path in paths:
        spoken = "".join(record["spoken_text"] for record in train + test if record["file_id"] == path.stem)
        assert len(re.findall("[\u4e00-\u9fff]", spoken)) == facts[f"elderly-srt/{path.name}"]["cjk"], path.name


def test_a_release_is_withheld_while_a_sentence_in_it_is_marked_sensitive(project, admin, signed_in):
    first, _second = add_rows(project, interview("a", 2), as_final=True)
    address = f"/projects/talks/export/{release_of(project).pk}/train.json"
    exclusions.exclude(project, admin, first.pk, "sensitive")
    client = signed_in(admin)
    assert client.get(address).status_code == 403 and "is withheld" in client.get("/projects/talks/export/").text
    assert "第1句" not in client.get("/projects/talks/sentences/").text
    assert client.get(f"/projects/talks/export/{release_of(project).pk}/train.json").getvalue()


def distinct(name, size):
    """Sentences that are long enough to count as a leak, and that no other document has."""
    return [
        {"document": name, "spoken_text": f"嗯这是{name}讲的第{n}句话。", "written_text": f"这是{name}讲的第{n}句话。"}
        for n in range(size)
    ]


def documents_by_split(release):
    return {
        split: documents(json.loads((release.folder / f"{split}.json").read_bytes()))
        for split in release.report["records"]
    }


def test_shared_text_is_reported_and_stock_phrases_are_not(project):
    shared = [
        {"spoken_text": text, "written_text": text} for text in ("咱们下个视频不见不散。", "对对对对对对对。", "好的。")
    ]
    add_rows(
        project,
        [row | {"document": f"d{n}号"} for n in range(20) for row in distinct(f"d{n}号", 7) + shared],
        as_final=True,
    )
    train, test, release = export(project)
    assert not documents(train) & documents(test) and len(documents(test)) == 4
    assert release.report["leaks"]["test"]["first"] == [
        (r["file_id"], r["id"]) for r in test if "不见不散" in r["spoken_text"]
    ]
    assert "Leak: 4 of 40 test sentences (10.0%)" in (release.folder / "README.md").read_text("utf-8")


def test_any_ratio_gives_three_splits_that_the_seed_decides(project):
    add_rows(project, [row for n in range(40) for row in distinct(f"d{n}号", 5 + n % 9)], as_final=True)
    first = release_of(project, ratio="70/15/15")
    counts = first.report["records"]
    assert all(abs(counts[split] / sum(counts.values()) - 0.15) < 0.01 for split in ("dev", "test"))
    assert [clean for clean, _finding in reports.leaks(first)] == [True, True]
    kept = release_of(project, seed=7)
    assert documents_by_split(kept) == documents_by_split(first) and "keep it" in " ".join(reports.warnings(kept))
    assert documents_by_split(release_of(project, afresh=True)) != documents_by_split(first)
    assert documents_by_split(release_of(project, seed=0, afresh=True)) == documents_by_split(first)


def test_one_interview_is_cut_twice_for_three_splits(project):
    add_rows(project, distinct("甲", 200), as_final=True)
    release = release_of(project, ratio="8:1:1")
    assert all(16 <= release.report["records"][split] <= 21 for split in ("dev", "test"))
    assert release.report["left_out"]["at_cut"] == 8 and all(clean for clean, _finding in reports.leaks(release))


@pytest.mark.parametrize("ratio", ["8", "0:0", "8:-2", "a:b", "1:2:3:4"])
def test_a_bad_ratio_is_refused(project, ratio):
    with pytest.raises(Refusal, match="is not a ratio"):
        release_of(project, ratio=ratio)


def test_a_split_by_sentence_reports_its_leak_and_leaves_the_documents_splits_alone(project):
    add_rows(project, [row for n in range(10) for row in distinct(f"d{n}号", 20)], as_final=True)
    release = release_of(project, options=ReleaseOptions(by_sentence=True))
    assert release.report["records"] == {"train": 160, "test": 40} and release.report["leaks"]["test"]["count"] >= 39
    assert {state.sentence.split for state in states(project)} == {""}


def test_an_imported_split_by_sentence_is_kept_and_its_leak_reported(project):
    rows = distinct("甲", 10)
    rows = [
        {
            "id": n,
            "file_id": 1,
            "spoken_text": row["spoken_text"],
            "context": "".join(r["spoken_text"] for r in rows[max(n - 2, 0) : n + 3]),
            "written_text": row["written_text"],
            "error_type": [4],
        }
        for n, row in enumerate(rows)
    ]
    given = [row for row in rows if row["id"] not in (2, 7)], [rows[2], rows[7]]
    load(project, {"train.json": json.dumps(given[0]).encode(), "test.json": jsonl(given[1])}, as_final=True)
    release = release_of(project, afresh=True, seed=3)
    assert tuple(json.loads((release.folder / name).read_bytes()) for name in ("train.json", "test.json")) == given
    assert release.report["leaks"]["test"]["count"] == 2


def test_a_release_is_named_once_and_not_made_again_while_nothing_changes(project, reviewer):
    first, second = add_rows(project, interview("a", 2))
    review(project, reviewer, first, "一。")
    assert [release_of(project).name, release_of(project).name, release_of(project, name="终稿 1.0").name] == [
        "v1",
        "v1",
        "终稿 1.0",
    ]
    review(project, reviewer, second, "二。")
    assert release_of(project).name == "v3"
    for name, message in (("V1", "already exists"), ("../x", "up to 60 letters")):
        with pytest.raises(Refusal, match=message):
            release_of(project, name=name)


def test_the_zip_is_the_same_each_time_and_a_changed_file_is_never_handed_out(project, admin, signed_in):
    add_rows(project, interview("a", 3), as_final=True)
    release, client = release_of(project), signed_in(admin)
    address = f"/projects/talks/export/{release.pk}"
    first = client.get(f"{address}.zip").getvalue()
    (release.folder / ".release.zip").unlink()
    assert client.get(f"{address}.zip").getvalue() == first
    assert client.get(f"{address}/.documents.jsonl").status_code == 404
    (release.folder / "train.json").write_bytes(b"[]")
    assert "has been changed" in words(client.get(f"{address}/train.json", follow=True))


def test_an_older_tab_does_not_undo_a_newer_ratio_or_seed(project, admin, signed_in):
    add_rows(project, interview("a", 3), as_final=True)
    client, address = signed_in(admin), "/projects/talks/export/"
    page = client.get(address)
    untouched = {name: field(page, name) for name in ("ratio", "seed", "shown_ratio", "shown_seed")}
    client.post(address, untouched | {"ratio": "6:2:2", "seed": "7"})
    client.post(address, untouched | {"name": "later"})
    project.refresh_from_db()
    options = project.releases.get(name="later").options
    assert (project.split_ratio, project.split_seed) == (options["ratio"], options["seed"]) == ("6:2:2", 7)
