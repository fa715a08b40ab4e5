import json

import pytest

from corpus import formats
from corpus.base.errors import Refusal
from corpus.formats.transcript import Shape
from corpus.text.records import AppliedLabel
from tests.scenes import jsonl, srt

CS2W = {
    "id": 7,
    "content": "嗯我我去",
    "disfluency_label": "1200",
    "grammatical_error_label": "0002",
    "colloquial_word_label": "0000",
    "asr_error_label": "0000",
    "disfluency_num": 2,
    "ref": "我去学校",
}


def read(data, name="a.jsonl"):
    return formats.read(name, data if isinstance(data, bytes) else data.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.jsonl", '{"句子": "你好"}\r\n'), ("a.srt", srt("你好")), ("a.txt", "你好")]
)
def test_every_usual_encoding_gives_the_same_text(encoding, name, text):
    assert [record.spoken_text for record in read(text.encode(encoding), name).records] == ["你好"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.srt", b"", "The file is empty"),
        ("a.txt", b" \n\n", "The file is empty"),
        ("a.txt", "你好，今天天气很好".encode()[:-1] + b"\xff\xff", "Save it as UTF-8"),
        ("a.jsonl", b'{"text": "a", "ref": "b", "labels": [1, NaN]}', "Line 1: .* label that is null"),
        ("a.pdf", b"%PDF", "not supported"),
        ("a.srt", "只是一段话".encode(), "No subtitle times"),
        ("a.json", b"[]", "no spoken text"),
        ("a.json", b'[{"text": "a"},\n{"text": "b"}', "Line 2: The file ends before its closing"),
        ("a.jsonl", b'{"text": "a"}\n"b"', "Line 2: Each row must be a JSON object"),
        ("a.jsonl", b'{"words": "a"}', "Line 1: No “spoken_text” column was found among: words"),
        ("a.jsonl", b'{"text": "a", "text": "b"}', "Line 1: .* a key appears twice"),
        ("a.jsonl", b'{"text": ["a"]}', "Line 1: “spoken_text” must be text"),
        ("a.jsonl", b'{"text": "", "ref": "a"}', "Line 1: The row has a rewrite but no spoken text"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "\\ud83d"}', "Line 2: The character U.D83D"),
        ("a.jsonl", b'{"text": "a", "note": {"x": "\\u0000"}}', "Line 1: The character U.0000"),
        ("a.jsonl", b'{"text": "' + b"a" * 5001 + b'"}', "Line 1: .* over the limit of 5,000"),
        ("a.jsonl", b'{"text": "a", "x": ' + b"[" * 30 + b"]" * 30 + b"}", "nested over 20"),
        ("a.json", b"[" * 100_000, "nested over 20"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_cause(name, data, message):
    with pytest.raises(Refusal, match=message):
        read(data, name)


def test_a_file_over_the_size_limit_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr("corpus.text.decoding.MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(Refusal, match="over the limit of 1 MB"):
        read(b"\xff" * (2 << 20), "a.txt")


def test_columns_are_found_in_any_case_and_the_rest_is_kept():
    row = {"ID": "a-1", "File ID": 3, "说话人": "甲", " Spoken-Text ": " 嗯好 ", "改写": "好", "标签": "4", "mood": [1]}
    (record,) = read(jsonl([row])).records
    assert (record.id, record.document, record.speaker, record.spoken_text) == ("a-1", 3, "甲", "嗯好")
    assert (record.answer.written_text, record.answer.labels, record.extra) == (
        "好",
        (AppliedLabel("4"),),
        {"mood": [1]},
    )


def test_a_rewrite_without_labels_is_not_a_claim_of_no_errors():
    bare, clean = read(jsonl([{"text": "嗯好", "ref": "好"}, {"text": "好", "ref": "好", "error_type": []}])).records
    assert (bare.answer.labelled, clean.answer.labelled) == (False, True)


def test_an_array_and_json_lines_give_the_same_rows_with_their_own_lines():
    rows = [{"text": "一\u2028二"}, {}, {"text": "三"}]
    lines, array = read(b"\n" + jsonl(rows)).records, read(json.dumps(rows, indent=2), "a.json").records
    assert [(r.spoken_text, r.line) for r in lines] == [("一\u2028二", 2), ("三", 4)]
    assert [(r.spoken_text, r.line) for r in array] == [("一\u2028二", 2), ("三", 6)]


def test_cs2w_digits_become_spans():
    transcript = read(jsonl([CS2W]))
    assert transcript.shape is Shape.STANDALONE
    assert transcript.records[0].answer.labels == (
        AppliedLabel("filler", 0, 1),
        AppliedLabel("r_type", 1, 2),
        AppliedLabel("missing", 3, 4),
    )
    assert transcript.notes == ()


def test_a_cs2w_string_that_does_not_fit_loses_only_its_spans_and_is_reported():
    transcript = read(jsonl([CS2W, CS2W | {"disfluency_label": "12000"}]))
    record = transcript.records[1]
    assert record.spoken_text == "嗯我我去"
    assert record.answer.labels == (AppliedLabel("filler"), AppliedLabel("r_type"), AppliedLabel("missing", 3, 4))
    assert record.extra["disfluency_label"] == "12000"
    misfits, repeats = transcript.notes
    assert "do not fit" in misfits and "line 2" in misfits
    assert "repeat an earlier id" in repeats
