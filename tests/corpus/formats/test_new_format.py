"""A format is one `read` function and one line in READERS."""

import re

import pytest

from annotation.sentences import dump
from corpus import formats
from corpus.base.errors import Refusal
from corpus.formats.transcript import Shape, Transcript
from corpus.text.records import Record
from tests.files import read, zipped
from tests.scenes import load

TOY_FILE = "%toy\n甲|你好。\n乙|{F 呃}再见。".encode()


def read_toy(text, _choices):
    records = []
    for number, line in enumerate(text.split("\n")[1:], 2):
        speaker, _bar, spoken = line.partition("|")
        records.append(Record(spoken, number, speaker=speaker))
    return Transcript("Toy", Shape.ROWS, records, may_have_markup=True)


@pytest.fixture
def toy_format(monkeypatch):
    monkeypatch.setitem(formats.READERS, ".toy", formats.TextReader(read_toy, signature=re.compile(r"\A%toy")))


@pytest.mark.parametrize("name", ["talk.toy", "talk.zip", "talk.txt"], ids=["by suffix", "in a zip", "by signature"])
def test_a_registered_format_is_imported(toy_format, project, name):
    load(project, {name: zipped({"talk.toy": TOY_FILE}) if name.endswith(".zip") else TOY_FILE})
    sentences = [(row["speaker"], row["spoken_text"]) for row in dump.rows(project)]
    assert sentences == [("甲", "你好。"), ("乙", "{F 呃}再见。")]


def test_the_users_choices_apply_to_a_registered_format(toy_format):
    record = read("talk.toy", TOY_FILE, strip_markup=True, speakers={"乙": "受访者"}).records[1]
    assert (record.speaker, record.spoken_text) == ("受访者", "呃再见。")


def test_a_registered_format_is_listed_among_the_supported_ones(toy_format):
    with pytest.raises(Refusal, match=r"Use one of: .* \.toy "):
        read("talk.pdf", b"%PDF")


def test_a_binary_reader_gets_the_bytes_and_may_claim_a_refused_suffix(monkeypatch):
    def read_hex(data, _choices):
        return Transcript("Hex", Shape.ROWS, [Record(data.hex())])

    monkeypatch.setitem(formats.READERS, ".doc", formats.BinaryReader(read_hex))
    assert [record.spoken_text for record in read("talk.doc", b"\x00\xff").records] == ["00ff"]
