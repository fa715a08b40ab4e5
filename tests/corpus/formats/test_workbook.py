import pytest

from corpus.formats.transcript import NeedsChoice, SheetChoices
from tests.files import field_workbook, read, said, saved, word, workbook

UNKNOWN = [["谁", "说了啥"], ["记者", "您住哪儿？"]]


def test_by_default_the_visible_sheets_with_known_columns_are_read_and_all_are_offered():
    transcript = read("a.xlsx", field_workbook())
    assert [(sheet.name, sheet.chosen) for sheet in transcript.offer.sheets] == [
        ("封面", False),
        ("代码表", True),
        ("王奶奶", True),
        ("李爷爷", False),
        ("赵奶奶", False),
        ("旧稿", False),
    ]
    assert transcript.notes == ("Not read as speech: 封面, 李爷爷, 赵奶奶, 旧稿.",)


def test_any_sheet_can_be_read_with_columns_of_its_own():
    sheets = {
        "李爷爷": SheetChoices({"spoken_text": "说了啥", "speaker": "谁"}),
        "赵奶奶": SheetChoices({"spoken_text": "2", "speaker": "1"}, header=False),
    }
    assert said(read("a.xlsx", field_workbook(), tiers=["旧稿", *sheets], sheets=sheets)) == [
        ("记者", "您住哪儿？"),
        ("李爷爷", "住李爷爷胡同。"),
        ("记者", "您高寿？"),
        ("赵奶奶", "八十二啦。"),
        ("", "早先的一句。"),
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("李爷爷", "Sheet “李爷爷”: Line 2: No “spoken_text” column"),
        ("Sheet3", "Sheet “Sheet3”: The sheet contains no spoken text"),
        ("没有", "There is no sheet “没有”"),
    ],
)
def test_a_chosen_sheet_that_cannot_be_read_is_never_left_out_in_silence(name, message):
    with pytest.raises(NeedsChoice, match=message) as refusal:
        read("a.xlsx", field_workbook(), tiers=["王奶奶", name])
    assert "赵奶奶" in [sheet.name for sheet in refusal.value.offer.sheets]


def test_a_faulty_sheet_stops_the_file_only_while_it_is_read():
    sheets = {"访谈": [["text"], ["好。"]], "统计": [["内容"], ["#REF!"]]}
    with pytest.raises(NeedsChoice, match=r"Sheet “统计”: Line 2: .* spreadsheet error"):
        read("a.xlsx", workbook(**sheets))
    assert said(read("a.xlsx", workbook(**sheets), tiers=["访谈"])) == [("", "好。")]
    assert said(read("a.xlsx", workbook(hidden=["统计"], **sheets))) == [("", "好。")]


def test_where_no_sheet_is_recognised_each_offers_its_columns():
    with pytest.raises(NeedsChoice) as refusal:
        read("a.xlsx", workbook(封面=[["访谈"], ["五月"]], 一=UNKNOWN))
    assert [sheet.header for sheet in refusal.value.offer.sheets] == [["访谈"], ["谁", "说了啥"]]
    assert [sheet.name for sheet in refusal.value.offer.sheets if sheet.failed] == ["一"]
    with pytest.raises(NeedsChoice, match="hidden sheet") as refusal:
        read("a.xlsx", workbook(hidden=["一"], Sheet1=[], 一=[["text"], ["好。"]]))
    assert refusal.value.offer.has_choice_of_sheets


def test_a_word_table_is_chosen_like_a_sheet_and_other_files_say_that_they_have_none():
    chosen = {"tiers": ["table 2"], "sheets": {"table 2": SheetChoices({"spoken_text": "说了啥"})}}
    assert said(read("a.docx", saved(word([["整理", "小李"]], "", UNKNOWN)), **chosen)) == [("", "您住哪儿？")]
    assert read("a.csv", "text\n好\n", **chosen).notes == ("The file has no sheet “table 2”.",)
