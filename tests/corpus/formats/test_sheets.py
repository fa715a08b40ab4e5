import csv
import datetime
import io
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from corpus.base.errors import Refusal
from corpus.formats import metadata_parsing
from corpus.formats.tables import delimited, sheets
from corpus.formats.transcript import NeedsChoice, Shape
from corpus.text.records import AppliedLabel
from tests.files import read, said, workbook, zipped
from tests.scenes import jsonl

CLEAN = "编号,说话人,口语,书面语,错误类型,备注\n007,甲,嗯我去了,我去了。,4,NA\n008,乙,NA,好。,,\n"


def rows(transcript):
    return [(r.id, r.speaker, r.spoken_text, r.answer, r.extra.get("备注") or "") for r in transcript.records]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_csv_gives_the_same_text_in_every_usual_encoding(encoding):
    transcript = read("a.csv", "句子\r\n你好\r\n".encode(encoding))
    assert said(transcript) == [("", "你好")] and transcript.offer.header == ["句子"]


UNTIDY = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "Chinese commas": CLEAN.replace(",", "，"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "访谈标注表\n导出于五月,第一批\n\n" + CLEAN,
    "padded title": "句子,,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()),
    "spaces": CLEAN.replace(",", ", "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "short rows": CLEAN.replace(",,\n", ",\n"),
    "header again": CLEAN.replace("008", CLEAN.split()[0] + "\n008"),
    "traditional and remarks": CLEAN.replace(
        "编号,说话人,口语,书面语,错误类型", "編號,說話人,口語 ,書面語,錯誤類型（1-4）"
    ),
    "English": CLEAN.replace("编号,说话人,口语,书面语,错误类型", "ID,Speaker,Spoken Text,WRITTEN_TEXT,error-type"),
    "old line ends": CLEAN.replace("\n", "\r"),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_table_reads_as_the_clean_one(form):
    assert rows(read("a.csv", UNTIDY[form])) == rows(read("a.csv", CLEAN))


def test_ids_and_texts_stay_strings():
    first, second = read("a.csv", CLEAN).records
    assert (first.id, first.extra, second.spoken_text, second.answer.labelled) == ("007", {"备注": "NA"}, "NA", True)


def test_excels_unicode_text_is_a_table():
    assert rows(read("a.txt", UNTIDY["tabs"].encode("utf-16"))) == rows(read("a.csv", CLEAN))


def test_typed_rows_may_hold_commas_and_quotations():
    assert said(read("a.csv", '句子\n好,走吧\n"走"他说')) == [("", "好,走吧"), ("", '"走"他说')]
    assert said(read("a.tsv", 'speaker\ttext\n甲\t"走"他说')) == [("甲", '"走"他说')]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n1,好\n2,好,走吧\n", "Line 3: The row has 3 cells, and the header 2"),
        ('id,text\n1,"好\n2,"走"\n', "Line 2: .* do not pair up"),
        ("id,text\n1,好\n2\n", "Line 3: The row lacks the spoken"),
        ("text,Text\n好,走\n", "Line 1: Two columns are named"),
        ("text,ref\n好,#NAME?\n", "Line 2: .* spreadsheet error"),
        ("text," + ",".join(f"c{n}" for n in range(500)), "over 500 columns"),
        ('text,ref,spans\n好,好,"[[0,9,""4""]]"', "Line 2: A span lies outside"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_table_is_refused_with_its_line(text, message):
    with pytest.raises(Refusal, match=message):
        read("a.csv", text)


def test_unknown_columns_are_offered_and_can_be_named():
    text = "甲列;乙列\n嗯好;好。\n"
    with pytest.raises(NeedsChoice) as refusal:
        read("a.csv", text)
    assert refusal.value.offer.header == ["甲列", "乙列"]
    (record,) = read("a.csv", text, columns={"spoken_text": "甲列", "written_text": "乙列"}).records
    assert (record.spoken_text, record.answer.written_text) == ("嗯好", "好。")
    assert said(read("a.csv", text, columns={"spoken_text": "2"}, header=False)) == [("", "乙列"), ("", "好。")]
    with pytest.raises(NeedsChoice, match="No “丙列” column"):
        read("a.csv", text, columns={"spoken_text": "甲列", "speaker": "丙列"})


def test_columns_are_offered_again_after_a_choice_that_makes_a_row_faulty():
    with pytest.raises(NeedsChoice, match="Line 2: The row has a rewrite but no spoken text") as refusal:
        read("a.csv", "text,ref,备注\n嗯好,好,\n", columns={"spoken_text": "备注"})
    assert refusal.value.offer.header == ["text", "ref", "备注"]


def test_a_column_can_be_taken_out_of_its_role():
    (record,) = read("a.csv", "text,target\n好,儿童\n", columns={"written_text": ""}).records
    assert (record.answer, record.extra) == (None, {"target": "儿童"})


def test_times_are_read_by_their_unit_and_anything_else_is_kept():
    timed, untimed = read("a.csv", "text,start,end_ms\n好,1.5,2500\n走,五月,\n").records
    assert (timed.start_ms, timed.end_ms, timed.extra, untimed.start_ms, untimed.extra) == (
        1500,
        2500,
        {},
        None,
        {"start": "五月"},
    )
    whisper = read("a.tsv", "start\tend\ttext\n620\t2220\t各位观众\n")
    assert (whisper.shape, whisper.records[0].end_ms) == (Shape.LINES, 2220)


@pytest.mark.parametrize(
    ("text", "span"),
    [("你好\r\n那个", (4, 6)), ("你好  那个", (4, 6)), ("\u3000你好\u3000那个 ", (4, 6)), ("𠮷😀那个", (2, 4))],
)
def test_a_span_still_slices_to_its_words(text, span):
    (record,) = read("a.jsonl", jsonl([{"text": text, "ref": "你好", "label": [[*span, "filler"]]}])).records
    assert record.answer.labels == (AppliedLabel("filler", *span),) and record.spoken_text[slice(*span)] == "那个"


def test_a_workbook_reads_as_its_csv_whatever_size_it_declares():
    data = workbook(表=[["标注表"], [], *(line.split(",") for line in CLEAN.split())])
    assert rows(read("a.xlsx", data)) == rows(read("a.csv", CLEAN))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {
            name: re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1"', archive.read(name))
            for name in archive.namelist()
        }
    assert rows(read("a.xlsx", zipped(parts))) == rows(read("a.csv", CLEAN))


def test_a_workbooks_numbers_dates_and_merged_cells():
    sheet = [
        ["文档", "说话人", "id", "句子", "日期"],
        ["甲", "王", 1.0, 1958, datetime.date(2024, 5, 1)],
        [None, None, 2, "好"],
        [None, None, 3, "走"],
    ]
    records = read("a.xlsx", workbook(["B2:B3"], 表=sheet)).records
    assert [(r.document, r.speaker, r.id, r.spoken_text) for r in records] == [
        ("甲", "王", 1, "1958"),
        ("甲", "王", 2, "好"),
        ("甲", "", 3, "走"),
    ]
    assert records[0].extra == {"日期": "2024-05-01"}


def test_every_sheet_with_speech_is_read_and_the_others_are_named():
    data = workbook(说明=[["请看后两页"], ["谢谢"]], train=[["text"], ["一"]], 测试集=[["text"], ["二"]])
    transcript = read("a.xlsx", data)
    assert [(r.spoken_text, r.split) for r in transcript.records] == [("一", "train"), ("二", "test")]
    assert transcript.notes == ("Not read as speech: 说明.",)
    assert said(read("a.xlsx", data, tiers=["TRAIN"])) == [("", "一")]


@given(st.lists(st.text("=+-@＝'\",;\t\n 好1", max_size=6), min_size=1, max_size=4))
def test_no_csv_cell_starts_a_formula_and_each_comes_back_as_it_was(cells):
    text = delimited.to_csv([["text", "note"], *(["好", cell] for cell in cells)])
    assert not [row for row in csv.reader(io.StringIO(text, newline="")) if row[1].lstrip().startswith(tuple("=+-@＝"))]
    assert [record.extra["note"] for record in read("a.csv", text).records] == cells


@pytest.mark.parametrize(
    ("stored", "number_format", "seconds"),
    [
        (datetime.timedelta(hours=13, minutes=1), "h:mm", 781),  # typed as 13:01
        (datetime.timedelta(hours=13, minutes=1), "hh:mm;@", 781),
        (datetime.timedelta(hours=25, minutes=30), "[h]:mm:ss", 1530),  # typed as 25:30
        (datetime.timedelta(hours=25, minutes=30), "h:mm", 1530),
        (datetime.timedelta(0), "h:mm", 0),
        (datetime.timedelta(hours=1, minutes=2), "h:mm:ss", 3720),  # typed as 1:02:00
        (datetime.timedelta(hours=1, minutes=2, seconds=3), "h:mm", 3723),
        (datetime.timedelta(minutes=13), "mm:ss", 780),
        (datetime.timedelta(minutes=13, seconds=1.5), "mm:ss.0", 781.5),
        (datetime.timedelta(minutes=13, seconds=1), "[h]:mm:ss", 781),
    ],
)
def test_a_time_typed_in_excel_is_read_as_it_was_typed(stored, number_format, seconds):
    book, file = Workbook(), io.BytesIO()
    book.active.append(["text", "start", "end_ms"])
    book.active.append(["好", *[stored / datetime.timedelta(days=1)] * 2])
    book.active["B2"].number_format = book.active["C2"].number_format = number_format
    book.save(file)
    (record,) = read("a.xlsx", file.getvalue()).records
    assert record.start_ms == record.end_ms == 1000 * seconds
    ((_line, row),) = sheets.named_rows("a.xlsx", file.getvalue(), len)
    assert metadata_parsing.parse({"duration_s": str(row["start"])}) == {"duration_s": seconds}


def test_a_csv_saved_by_excel_keeps_its_minutes_and_its_labels():
    text = "text,ref,labels,start\n嗯好,好,4.0E+00,13:01\n嗯走,走,4.00,25:30:00\n"
    rows = [(record.start_ms, record.answer.labels) for record in read("a.csv", text).records]
    assert rows == [(781_000, (AppliedLabel("4"),)), (1_530_000, (AppliedLabel("4"),))]
