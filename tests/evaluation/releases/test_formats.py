import csv
import io
import json
import subprocess
import sys

import docx
import openpyxl
import pytest

from annotation.importing import pipeline
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, exclusions
from corpus.base.errors import Refusal
from corpus.formats import containers
from corpus.projects import guidelines
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.records import AppliedLabel
from evaluation.releases import folders, reports
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.writers import FORMATS
from tests.files import read
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    draft,
    interview,
    load,
    person,
    release_of,
    review,
    screen,
    srt,
    states,
)

CS2W = {"id": 7, "content": "嗯我我去", "disfluency_label": "120000", "grammatical_error_label": "0002"}
CS2W |= {"colloquial_word_label": "0000", "asr_error_label": "0000", "disfluency_num": 5, "grammatical_error_num": 1}
CS2W |= {"colloquial_word_num": 0, "asr_error_num": 0, "ref": "我去学校"}


def release_in(project, *formats, **plan):
    return release_of(project, options=ReleaseOptions(formats), **plan)


def lines(release, name):
    return [json.loads(line) for line in (release.folder / name).read_bytes().splitlines()]


def test_cs2w_train_goes_in_and_out_unchanged(span_project, shared):
    files = {name: (shared / "cs2w" / name).read_bytes() for name in ("train.jsonl", "val.jsonl")}
    load(span_project, files, as_final=True)
    release = release_of(span_project, options=ReleaseOptions(["cs2w"], keep_personal=True))
    assert (release.folder / "train.jsonl").read_bytes() == files["train.jsonl"]
    assert (release.folder / "dev.jsonl").read_bytes() == files["val.jsonl"]
    assert release.report["lost"] == {}


@pytest.mark.parametrize("scheme", ["cs2w", "coas2w"])
def test_imported_strings_and_counts_stay_until_the_labels_are_edited(db, scheme):
    project = create_project("p", schemes.shipped(scheme))
    (state,) = add_rows(project, [CS2W | {"topic": "上学"}], as_final=True)
    assert lines(release_in(project, "cs2w"), "train.jsonl") == [CS2W | {"topic": "上学"}]
    adjudication.rule(project, person("sen", project, 2), screen(state, state.final), answer("我去学校"))
    (row,) = lines(release_in(project, "cs2w"), "train.jsonl")
    assert (row["disfluency_label"], row["disfluency_num"], row["topic"]) == ("0000", 0, "上学")


def test_a_repaired_sentence_drops_its_imported_strings(span_project):
    (state,) = add_rows(span_project, [CS2W], as_final=True)
    sentence_repairs.correct_or_split(span_project, person("sen", span_project, 2), state.pk, "嗯我去", "")
    assert "extra" not in (given := states(span_project)[0].sentence.imported_fields) or given["extra"] == {}


def test_spans_follow_cs2ws_conventions_and_the_rest_is_reported(span_project):
    (state,) = add_texts(span_project, "嗯啊我我画画很有兴趣")
    labels = [
        AppliedLabel("filler", 0, 1),
        AppliedLabel("filler", 1, 2),
        AppliedLabel("r_type", 2, 3),
        AppliedLabel("missing", 4, 4),
        AppliedLabel("word_order", 0, 10),
    ]
    review(span_project, person("rui", span_project, 1), state, "我对画画很有兴趣", *labels)
    release = release_in(span_project, "cs2w")
    (row,) = lines(release, "train.jsonl")
    assert (row["disfluency_label"], row["grammatical_error_label"]) == ("1120000000", "0002200000")
    assert (row["disfluency_num"], row["grammatical_error_num"]) == (3, 2)
    assert any("cannot hold" in warning and ": 2, in id 1" in warning for warning in reports.warnings(release))


def test_fine_tuning_files_hold_the_very_messages_that_drafting_sends(project, reviewer, lead, llm):
    guidelines.revise(project, lead, "数字照原样写。", 0)
    first, _second = add_texts(project, "嗯我去了。", "后来呢？")
    draft(project, concurrency=1)
    review(project, reviewer, first, "我去了。", 4)
    release = release_in(project, "chat", "alpaca")
    (chat,), (alpaca,) = (
        lines(release, "train.chat.jsonl"),
        json.loads((release.folder / "train.alpaca.json").read_bytes()),
    )
    assert chat["messages"][:2] == llm.requests[0]["body"]["messages"]
    assert json.loads(chat["messages"][2]["content"]) == {"written_text": "我去了。", "error_type": [4]}
    assert list(alpaca.values()) == [message["content"] for message in chat["messages"]]


def test_the_guideline_brings_no_test_or_sensitive_sentence_into_a_training_file(project, lead):
    texts = {"train": "这句话留着训练用。", "test": "这一句要拿去考模型。", "": "这件事不能告诉别人。"}
    rows = [
        {"document": text, "spoken_text": text, "written_text": text, "split": split} for split, text in texts.items()
    ]
    exclusions.exclude(project, lead, add_rows(project, rows, as_final=True)[2].pk, "sensitive")
    guidelines.revise(project, lead, "\n".join(f"- {text} → 好" for text in texts.values()), 0)
    system = lines(release_in(project, "chat"), "train.chat.jsonl")[0]["messages"][0]["content"]
    assert [text in system for text in texts.values()] == [True, False, False]


def test_m2_gives_character_edits(project):
    rows = [{"text": "嗯我去 学校", "ref": "我们到学校了"}, {"text": "好", "ref": "好"}]
    add_rows(project, rows, as_final=True)
    assert (release_in(project, "m2").folder / "train.m2").read_text("utf-8") == (
        "S 嗯 我 去 学 校\nA 0 1|||R|||-NONE-|||REQUIRED|||-NONE-|||0\nA 2 3|||S|||们 到|||REQUIRED|||-NONE-|||0\n"
        "A 5 5|||M|||了|||REQUIRED|||-NONE-|||0\n\nS 好\nA -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0\n\n"
    )


@pytest.mark.parametrize("name", ["train.csv", "corpus.xlsx", "train.json"])
def test_spreadsheets_show_text_and_import_as_it_was(project, name):
    texts = ["=1+1", "-5度", "你好𠮷", "'@甲\x0b乙_x000D_"]
    add_rows(
        project,
        [{"id": f"00{n}", "text": t, "ref": t, "labels": [1, 4], "备注": "+86"} for n, t in enumerate(texts)],
        as_final=True,
    )
    data = (release_in(project, "csv", "xlsx").folder / name).read_bytes()
    if name.endswith("csv"):
        cells = [cell for row in csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")) for cell in row]
        assert data.startswith(b"\xef\xbb\xbf") and not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    elif name.endswith("xlsx"):
        assert {
            cell.data_type for row in openpyxl.load_workbook(io.BytesIO(data)).active for cell in row if cell.value
        } == {"s"}
    else:
        assert data.startswith(b"[") and "你好𠮷".encode() in data
    again = create_project("again", schemes.shipped("coas2w"))
    load(again, {name: data})
    assert [
        (s.sentence.imported_fields["id"], s.sentence.spoken_text, s.draft.written_text, s.draft.labels.count())
        for s in states(again)
    ] == [(f"00{n}", text, text, 2) for n, text in enumerate(texts)]
    assert name.endswith("json") or states(again)[0].sentence.imported_fields["extra"] == {"备注": "+86"}


def test_spans_come_back_from_a_spreadsheet(span_project):
    add_rows(span_project, [{"text": " 你好\r\n那个", "ref": "你好", "spans": [[5, 7, "filler"]]}], as_final=True)
    release = release_in(span_project, "csv", "xlsx")
    for name in ("train.csv", "corpus.xlsx"):
        (record,) = read(name, (release.folder / name).read_bytes()).records
        (span,) = [applied for applied in record.answer.labels if applied.start is not None]
        assert record.spoken_text[span.start : span.end] == "那个", name


def test_a_documents_text_has_its_finals_and_else_what_was_spoken(project, reviewer, senior):
    load(
        project,
        {"con.srt": srt("嗯我去了。后来回来了。", (2000, "嗯。"), (2000, "这是秘密。"), (2000, "再说吧。")).encode()},
    )
    draft(project)
    one, two, filler, secret, _open = states(project)
    review(project, reviewer, one, "我去了。")
    review(project, reviewer, two, "回来了。")
    exclusions.exclude(project, senior, filler.pk, "filler")
    exclusions.exclude(project, senior, secret.pk, "sensitive")
    folder = release_in(project, "docx", "srt").folder / "documents"
    cues = read("a.srt", (folder / "_con.srt").read_bytes()).records
    assert [(c.start_ms, c.end_ms, c.spoken_text) for c in cues] == [
        (50, 550, "我去了。"),
        (550, 1050, "回来了。"),
        (9050, 10050, "再说吧。"),
    ]
    runs = docx.Document(folder / "_con.docx").paragraphs[1].runs
    assert [(run.text, bool(run.italic)) for run in runs] == [
        ("我去了。", False),
        ("回来了。", False),
        ("再说吧。", True),
    ]


def test_no_documents_name_leaves_the_folder_or_replaces_another(project):
    add_rows(project, [row for name in ("../../a", "a?", "a*") for row in interview(name, 1)], as_final=True)
    release = release_in(project, "docx", "srt")
    assert [f["name"] for f in release.files if f.get("format") == "docx"] == [
        f"documents/{n}.docx" for n in ("__.._a", "a_", "a_ (2)")
    ]
    assert release.report["lost"]["times"]["count"] == 3


def test_hugging_face_datasets_loads_every_json_format_of_a_release_folder(project, reviewer, tmp_path):
    rows = [
        {
            "id": n if n else "a-0",
            "document": split,
            "split": split,
            "text": f"嗯{n}",
            "ref": "好",
            "labels": [4] * (split == "test"),
            "x": [n, "甲", {"k": 1}][n],
        }
        for n, split in enumerate(["train", "dev", "test"])
    ]
    add_rows(project, rows, as_final=True)
    review(project, reviewer, add_texts(project, "再来", "没改", document="train 2")[3], "再来。")
    folders.copy_to(release_in(project, *FORMATS), tmp_path / "out")
    script = (
        "import datasets, json, sys\n"
        "loaded = "
        "{name: datasets.load_dataset(sys.argv[1], name) for name in [None, 'cs2w', 'chat', 'alpaca', 'full']}\n"
        "print(json.dumps([{str(name): own.num_rows for name, own in loaded.items()}, loaded[None]['test'][0]]))"
    )
    environment = {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    result = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "out"], env=environment, capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr.decode()[-2000:]
    sizes, record = json.loads(result.stdout)
    assert sizes == {name: {"train": 2, "validation": 1, "test": 1} for name in ("None", "cs2w", "chat", "alpaca")} | {
        "full": {"corpus": 5}
    }
    assert record == json.loads((tmp_path / "out/test.json").read_bytes())[0]


def test_every_format_has_the_same_bytes_when_it_is_made_again(project):
    add_rows(project, interview("a", 3), as_final=True)
    first, second = (release_in(project, *FORMATS, name=name) for name in "ab")
    assert first.files[:-3] == second.files[:-3] and len(first.files) == 18


def test_a_release_folder_is_imported_in_its_richest_format_alone(project, tmp_path):
    add_rows(project, interview("a", 3), as_final=True)
    folders.copy_to(release_in(project, *FORMATS), tmp_path / "out")
    again = create_project("again", schemes.shipped("coas2w"))
    reports = pipeline.import_files(again, containers.files_at([tmp_path / "out"]))
    assert [report.name for report in reports if report.status != "passed_over"] == ["out/full.jsonl"]


def test_writing_to_a_folder_replaces_an_earlier_release_and_no_other_file(project, tmp_path):
    add_rows(project, interview("a", 3), as_final=True)
    (tmp_path / "notes.txt").write_text("mine")
    folders.copy_to(release_in(project, "m2"), tmp_path)
    folders.copy_to(plain := release_in(project), tmp_path)
    assert {path.name for path in tmp_path.iterdir() if path.is_file()} == {
        "notes.txt",
        *(file["name"] for file in plain.files),
    }
    (tmp_path / "README.md").write_text("mine too")
    with pytest.raises(Refusal, match=r"already exists. Move it"):
        folders.copy_to(release_in(project, "csv"), tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine too" and not (tmp_path / "train.csv").exists()


def test_the_card_is_written_from_the_data(project, reviewer, colleague):
    sentences = add_rows(project, interview("a", 4))
    for state, text, label in zip(sentences, ["a第1句。", "a第2句。", "改了。"], [4, 1, 4], strict=False):
        for user in (reviewer, colleague):
            review(project, user, state, text, label)
    card = (release_of(project).folder / "README.md").read_text("utf-8")
    for fact in (
        "3 sentences from 1 document",
        "untouched drafts: 1 of 3 (33.33%)",
        "| import | 1 | 1 | 1 |",
        "Accounts that reviewed: 2",
    ):
        assert fact in card
    assert "Constituent Omission".lower() in card.lower() and "1 drafted, not reviewed" in card and "rui" not in card
