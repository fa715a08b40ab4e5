import pytest

from corpus.formats import selection
from corpus.formats.transcript import Choices, Shape, Transcript
from corpus.text.records import Record
from tests.files import read

TABLE = "speaker,text\n甲,一\n乙,二\n丙,三\n"


@pytest.mark.parametrize(
    ("renames", "roles", "expected"),
    [
        ({}, {"甲": "subject"}, ["subject", "", ""]),
        ({"甲": "王"}, {"王": "subject"}, ["subject", "", ""]),
        ({"甲": "王", "乙": "王"}, {"乙": "narrator"}, ["narrator", "narrator", ""]),
        ({"甲": "乙"}, {"乙": "narrator"}, ["narrator", "narrator", ""]),
        ({"甲": "乙", "乙": "甲"}, {"甲": "subject"}, ["subject", "", ""]),
        ({"甲": ""}, {"甲": "subject"}, ["", "", ""]),
    ],
)
def test_a_role_follows_its_speaker_through_renaming(renames, roles, expected):
    transcript = read("a.csv", TABLE, speakers=renames, roles=roles)
    assert [record.role for record in transcript.records] == expected and not transcript.notes


def test_a_clash_of_roles_and_an_unknown_speaker_are_reported():
    transcript = read("a.csv", TABLE, speakers={"乙": "甲"}, roles={"乙": "narrator", "甲": "subject", "丁": "subject"})
    assert [record.role for record in transcript.records] == ["subject", "subject", ""]
    assert transcript.notes == (
        "“甲” was given several roles, and gets the first: subject.",
        "The file has no speaker “丁”.",
    )


def test_a_files_own_roles_give_way_to_a_choice_and_agree_after_a_rename():
    records = [
        Record("一", speaker="甲", role="narrator", guess="role"),
        Record("二", speaker="乙", role="subject"),
        Record("三", speaker="丙", role="subject", guess="role"),
        Record("四", speaker="丙", role="subject", guess="doubtful"),
    ]
    choices = Choices(speakers={"甲": "乙"}, roles={"丙": "interviewer"})
    selected = selection.select(Transcript("JSON", Shape.ROWS, records), choices)
    assert [(record.role, record.guess) for record in selected.records] == [
        ("subject", ""),
        ("subject", ""),
        ("interviewer", ""),
        ("interviewer", "doubtful"),
    ]


def test_a_word_with_a_role_is_a_speaker():
    (record,) = read("a.txt", "大槐树：那年发大水。\n", roles={"大槐树": "subject"}).records
    assert (record.speaker, record.role, record.spoken_text) == ("大槐树", "subject", "那年发大水。")
