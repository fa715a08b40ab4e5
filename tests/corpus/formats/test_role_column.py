"""Speakers' roles in a table."""

import pytest

from corpus.base.errors import Refusal
from tests.files import read, workbook
from tests.scenes import jsonl


def speakers(transcript):
    return [(record.speaker, record.role, record.guess, dict(record.extra)) for record in transcript.records]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", "speaker,Role,text\n小李,INTERVIEWER,您多大了？\n王奶奶, Subject ,八十了。\n"),
        ("a.csv", "说话人,角色,口语\n小李,採訪者,您多大了？\n王奶奶,受访者,八十了。\n"),
        (
            "a.jsonl",
            jsonl(
                [
                    {"speaker": "小李", "role": "访员", "text": "您多大了？"},
                    {"speaker": "王奶奶", "role": "subject", "text": "八十了。"},
                ]
            ),
        ),
        (
            "a.xlsx",
            workbook(
                一=[
                    ["speaker", "role", "role_guessed", "text"],
                    ["小李", "采访者", False, "您多大了？"],
                    ["王奶奶", "受访者", None, "八十了。"],
                ]
            ),
        ),
    ],
    ids=["english", "chinese", "json", "excel"],
)
def test_roles_are_read_in_any_case_and_in_chinese(name, data):
    assert speakers(read(name, data)) == [("小李", "interviewer", "", {}), ("王奶奶", "subject", "", {})]


def test_a_role_without_a_speaker_names_one_and_a_guess_stays_a_guess():
    transcript = read("a.csv", "role,role_guessed,text\nnarrator,TRUE,老人今年八十。\nsubject,false,是啊。\n,,嗯。\n")
    assert speakers(transcript) == [
        ("旁白", "narrator", "speaker", {}),
        ("受访者", "subject", "", {}),
        ("", "", "", {}),
    ]


def test_a_lone_chinese_role_column_still_names_the_speakers():
    assert [record.speaker for record in read("a.csv", "角色,口语\n访员,您多大了？\n").records] == ["访员"]


@pytest.mark.parametrize("values", [("user", "assistant"), ("", ""), (1, ["subject"])])
def test_a_column_of_other_things_stays_an_extra_column(values):
    transcript = read("a.jsonl", jsonl([{"role": value, "text": "你好。"} for value in values]))
    assert speakers(transcript) == [("", "", "", {"role": value}) for value in values]
    assert transcript.notes == ()


def test_one_misspelt_role_is_named_with_its_line():
    transcript = read("a.csv", "role,text\nsubject,八十了。\nintervewer,真棒。\n")
    assert [record.extra["role"] for record in transcript.records] == ["subject", "intervewer"]
    assert "“intervewer” on line 3" in transcript.notes[0]


def test_an_unreadable_guess_is_not_taken_for_a_confirmation():
    with pytest.raises(Refusal, match=r"2.*true or false"):
        read("a.csv", "role,role_guessed,text\nsubject,maybe,八十了。\n")
