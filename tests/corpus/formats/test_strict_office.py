import datetime

import openpyxl

from tests.files import read, said, saved, strict, word

QUOTED = '他念的是 xmlns="http://purl.oclc.org/ooxml/wordprocessingml/main" 这一串。'


def test_a_strict_word_file_is_read_and_its_text_is_left_alone():
    document = word("问：您哪年进的厂？", [["答", "00:01:23", "六三年。"]], f"问：{QUOTED}")
    document.paragraphs[0].insert_paragraph_before("进厂那一年", "Title")
    transcript = read("a.docx", strict(saved(document)))
    assert transcript.records == read("a.docx", saved(document)).records
    assert said(transcript)[:2] == [("问", "您哪年进的厂？"), ("答", "六三年。")]
    assert "purl.oclc.org" in said(transcript)[2][1] and transcript.about.note == "进厂那一年"


def test_a_strict_workbook_is_read_with_its_merged_cells_and_iso_dates():
    book = openpyxl.Workbook(iso_dates=True)
    for row in (["说话人", "口语", "核对于"], ["甲", "嗯好", datetime.date(2024, 5, 6)], [None, "对对"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    transcript = read("a.xlsx", strict(saved(book)))
    assert said(transcript) == [("甲", "嗯好"), ("甲", "对对")]
    assert transcript.records[0].extra["核对于"] == "2024-05-06"
