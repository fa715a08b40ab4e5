"""Folders, zips, imported splits, and the choices of an upload's preview."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.documents import context_speakers
from annotation.importing import pipeline
from corpus.formats import containers
from corpus.formats.transcript import Choices
from corpus.models import Document, Sentence
from tests.files import textgrid, workbook, zipped
from tests.scenes import answer, interview, jsonl, load, review, srt, states, words, work

TALK = "问：您哪年进的厂？\n答：六三年。那年我十七。\n问：后来呢？\n答：后来评上先进了。".encode()


def names(project):
    return list(Document.objects.of(project).order_by("pk").values_list("name", flat=True))


def upload(client, files):
    sent = [SimpleUploadedFile(name, data) for name, data in files.items()]
    return client.post("/projects/talks/documents/upload/", {"files": sent}).url


@pytest.mark.parametrize("encoding", [None, "gbk", "utf-8"])
def test_a_zips_names_stay_readable_and_its_clutter_is_passed_over(project, encoding):
    files = {
        "访谈\\第10次.txt": "十。",
        "访谈/第2次.txt": "二。",
        "__MACOSX/访谈/._第2次.txt": b"\0",
        "访谈/~$稿.docx": b"\0",
    }
    files |= {
        "访谈/照片.jpg": b"\xff\xd8",
        "README.txt": "说明。",
        "旧/里面.zip": zipped({"王奶奶.srt": srt("你好")}, encoding),
    }
    reports = load(project, {"全部.zip": zipped(files, encoding)})
    assert names(project) == ["王奶奶", "第2次", "第10次"]
    assert [r.name for r in reports if r.status == "passed_over"] == ["全部.zip/README.txt", "全部.zip/访谈/照片.jpg"]


def test_a_folder_is_read_through_and_one_bad_file_stops_no_other(project, tmp_path):
    for name, text in {"王/访谈.txt": "一。", "李/访谈.txt": "二。", "坏.srt": "", ".git/a.txt": "三。"}.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    reports = pipeline.import_files(project, containers.files_at([tmp_path / "in"]))
    assert [(r.name, r.message) for r in reports if r.status != "new"] == [("in/坏.srt", "The file is empty.")]
    assert names(project) == ["李 访谈", "王 访谈"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK\x03\x04", "damaged"),
        (zipped({"a.jpg": b"x"}), "No transcript was found"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.txt": "一"})})})}), "zips are nested"),
        (
            zipped({"a.txt": "一"}).replace(b"PK\x01\x02\x14\x03\x14\x00\x00", b"PK\x01\x02\x14\x03\x14\x00\x01"),
            "password",
        ),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_zip_that_cannot_be_used_says_why(project, data, message):
    (report,) = load(project, {"a.zip": data})
    assert report.status == "failed" and message in report.message


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('57,"没有结束,好,4', "Line 58"),
        ("57,好,好,9", "Line 58: “9” contains an unknown label"),
        ("57,好\0,好,4", "Line 58: The character U+0000"),
    ],
)
def test_one_broken_row_is_named_and_nothing_is_stored(project, row, message):
    lines = ["id,text,ref,labels", *(row if n == 57 else f'{n},"第{n}句",好,4' for n in range(1, 101))]
    (report,) = load(project, {"a.csv": "\n".join(lines).encode()})
    assert report.message.startswith(message) and not Sentence.unfiltered.exists()


def test_the_same_rows_in_another_kind_of_file_add_nothing(project, reviewer):
    load(project, {"a.csv": "句子\n对\n好\n对\n".encode()})
    review(project, reviewer, states(project)[0], "对。")
    (report,) = load(project, {"b.xlsx": workbook(表=[["text"], ["对"], ["好"], ["对"]])})
    assert (report.status, report.message) == ("duplicate", "Already there, from a.csv. Nothing was added.")
    assert [(s.sentence.spoken_text, s.status) for s in states(project)] == [
        ("对", "final"),
        ("好", "open"),
        ("对", "open"),
    ]


@pytest.mark.parametrize(
    "typed", ["1,4", "1、4", "4；1", "1 4", "1|4", "[1, 4]", "成分缺失/成分冗餘", "1，Constituent Redundancy"]
)
def test_labels_are_codes_or_names_with_any_usual_separator(project, typed):
    load(project, {"a.xlsx": workbook(表=[["口语", "书面语", "标签"], ["嗯好", "好", typed]])})
    assert sorted(mark.label.code for mark in states(project)[0].draft.labels.all()) == ["1", "4"]


def test_each_sheet_is_a_document(project):
    load(project, {"访谈.xlsx": workbook(王=[["句子"], ["一"]], 李=[["句子"], ["二"]])})
    assert names(project) == ["访谈 王", "访谈 李"]


@pytest.mark.parametrize(
    ("files", "splits"),
    [
        (["train.jsonl", "语料验证集.jsonl", "my_test.jsonl"], ["train", "dev", "test"]),
        (["test.jsonl"], [""]),
        (["test10.jsonl", "train_station.jsonl"], ["", ""]),
        (["train/a.jsonl", "test/b.jsonl"], ["train", "test"]),
        (["dev/a.jsonl"], [""]),
    ],
)
def test_a_files_name_gives_its_split_only_where_it_plainly_means_one(project, files, splits):
    load(project, {name: jsonl(interview(f"d{n}", 1)) for n, name in enumerate(files)})
    assert [state.sentence.split for state in states(project)] == splits


def test_a_context_speaker_is_seen_and_never_offered(project, reviewer, signed_in):
    load(project, {"a.txt": TALK}, choose=lambda _name: Choices(context_only=["问"]))
    assert "您哪年进的厂" in words(signed_in(reviewer).get("/projects/talks/review/"))
    done = work(project, reviewer, lambda state: answer("好。"))
    assert [state.sentence.speaker for state in done] == ["答"] * 3


def test_context_speakers_can_change_later_and_their_finals_come_back(project, reviewer, lead):
    load(project, {"a.txt": TALK})
    review(project, reviewer, states(project)[0], "您哪一年进厂？")
    document = Document.objects.get()
    assert context_speakers.choose(document, ["问"], [], lead) == (2, 0)
    assert [state.status for state in states(project)] == ["excluded", "open", "open", "excluded", "open"]
    assert context_speakers.choose(document, [], ["问"], lead) == (0, 2)
    assert states(project)[0].final.written_text == "您哪一年进厂？"
    assert len(work(project, reviewer, lambda state: answer("好。"))) == 4


def test_the_preview_lets_a_lead_choose_columns_for_all_files_alike(project, lead, signed_in):
    client = signed_in(lead)
    address = upload(
        client, {"a.csv": "甲,乙\n嗯好,好。".encode(), "b.csv": "甲,乙\n嗯走,走。".encode(), "c.txt": TALK}
    )
    assert "No “spoken_text” column was found among: 甲, 乙" in words(client.get(address))
    chosen = {"action": "choose-all", "file": "a.csv", "column:spoken_text": "甲", "column:written_text": "乙"}
    page = words(client.post(address, chosen, follow=True))
    assert "3 of 3" in page and "甲 → Spoken text" in page
    client.post(address)
    assert [(s.sentence.spoken_text, s.draft.written_text) for s in states(project)[:2]] == [
        ("嗯好", "好。"),
        ("嗯走", "走。"),
    ]


def test_the_preview_lets_a_lead_choose_tiers_and_speakers(project, lead, signed_in):
    client = signed_in(lead)
    grid = textgrid(A=[(0, 1, "您好吗")], B=[(1, 2, "我很好")], 备注=[(2, 3, "有杂音")])
    address = upload(client, {"a.TextGrid": grid.encode()})
    chosen = {
        "tier": ["A", "B"],
        "speaker": ["A", "B"],
        "stored": ["记者", "王奶奶"],
        "part": ["context", ""],
        "split": "test",
    }
    client.post(address, chosen | {"action": "choose", "file": "a.TextGrid"})
    client.post(address)
    assert [(s.sentence.speaker, s.status, s.sentence.split) for s in states(project)] == [
        ("记者", "excluded", "test"),
        ("王奶奶", "open", "test"),
    ]
