import json

import pytest

from corpus.base.errors import Refusal
from tests.files import EAF, read, said, textgrid
from tests.scenes import srt

TIERS = {
    "words": [(0, 1, "你"), (1, 2, "好")],
    "奶奶": [(0, 2, "你好"), (2, 5, ""), (5, 6.5, '他说"走"\nitem [2]')],
    "记者": [(2.5, 4, "{F 呃 } 您 ( 想 + 说 ) <laughter/> ok 吗 ..")],
    "pinyin": [(0, 2, "ni hao")],
}


def timed(transcript):
    return [(r.speaker, r.start_ms, r.end_ms, r.spoken_text) for r in transcript.records]


@pytest.mark.parametrize("short", [False, True])
def test_a_textgrids_speech_tiers_are_merged_by_time(short):
    transcript = read("a.TextGrid", textgrid(short, **TIERS))
    assert timed(transcript) == [
        ("奶奶", 0, 2000, "你好"),
        ("记者", 2500, 4000, TIERS["记者"][0][2]),
        ("奶奶", 5000, 6500, '他说"走"\nitem [2]'),
    ]
    assert transcript.notes == ("Not read as speech: words (2), pinyin (1).",)


def test_markup_goes_only_when_asked():
    assert said(read("a.TextGrid", textgrid(**TIERS), tiers=["记者"], strip_markup=True)) == [("记者", "呃您想说ok吗")]


def test_two_tiers_of_one_name_stay_apart():
    text = textgrid(甲=[(0, 1, "来了")], 乙=[(1, 2, "走了")]).replace('"乙"', '"甲"')
    assert said(read("a.TextGrid", text)) == [("甲", "来了"), ("甲 2", "走了")]


def test_an_elan_tier_takes_its_times_from_the_tier_that_it_refers_to():
    assert timed(read("a.eaf", EAF)) == [("奶奶", 500, 2000, "那时候我们家里很穷")]
    assert said(read("a.eaf", EAF, tiers=["译文"])) == [("奶奶", "当时家境贫寒")]


@pytest.mark.parametrize(
    "data",
    [
        {"body": [{"from": 0.62, "to": 2.22, "content": "各位观众"}, {"from": 3, "to": 4, "content": " "}]},
        {"text": "各位观众", "segments": [{"id": 0, "start": 0.62, "end": 2.22, "text": " 各位观众"}]},
        {"transcription": [{"offsets": {"from": 620, "to": 2220}, "text": "各位观众"}]},
        {"text": "各位观众", "chunks": [{"timestamp": [0.62, 2.22], "text": "各位观众"}]},
        [{"text": "各位观众", "sentence_info": [{"start": 620, "end": 2220, "text": "各位观众"}]}],
    ],
)
def test_recognisers_json_gives_each_line_once_with_its_times(data):
    assert timed(read("a.json", json.dumps(data))) == [("", 620, 2220, "各位观众")]


@pytest.mark.parametrize(
    ("data", "documents"),
    [
        (["一", "二"], [None, None]),
        ([{"text": "标题", "utterances": [{"text": "一"}, {"text": "二"}]}], [None, None]),
        ({"version": 1, "data": [{"text": "一"}, {"text": "二"}]}, [None, None]),
        ({"u1": {"text": "一"}, "u2": {"text": "二"}}, [None, None]),
        ([{"id": 1, "data": {"text": "一"}}, {"id": 2, "data": {"text": "二"}}], [None, None]),
        ([{"title": "甲", "content": [{"text": "一"}]}, {"title": "乙", "turns": [{"句子": "二"}]}], ["甲", "乙"]),
    ],
)
def test_json_gives_its_sentences_wherever_they_lie(data, documents):
    assert [(r.document, r.spoken_text) for r in read("a.json", json.dumps(data)).records] == list(
        zip(documents, "一二", strict=True)
    )


def test_a_second_line_in_english_is_a_translation():
    text = srt("你好\nHello", "再见\nBye", "OK\nAll right", "好的\nFine")
    assert [words for _speaker, words in said(read("a.srt", text))] == ["你好", "再见", "OK", "好的"]
    assert len(read("a.srt", text, tiers=["translation"]).records) == 4


def test_kaldi_utterances_are_sentences_of_their_recordings():
    text = "recA_0001 你 好\nrecA_0002\nrecA_0003\t再见\nrecB_0001 好的\n"
    for name in ("text", "dev.txt"):
        transcript = read(name, text)
        assert [(r.document, r.id, r.spoken_text) for r in transcript.records] == [
            ("recA", "recA_0001", "你 好"),
            ("recA", "recA_0003", "再见"),
            ("recB", "recB_0001", "好的"),
        ]
        assert "line 2" in transcript.notes[0]
    assert said(read("a.txt", "93 还开车呢\n99 走了")) == [("", "93 还开车呢"), ("", "99 走了")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.TextGrid", textgrid(**TIERS)[:-40], r"Line \d+: The file ends before"),
        ("a.TextGrid", textgrid(**TIERS).replace("xmax = 6.5", "xmax = abc"), "Line 40: .* not a valid TextGrid"),
        ("a.json", '{"body": [{"from": null, "to": 1, "content": "一"}]}', "Line 1: .* valid times"),
        ("a.eaf", EAF[:-30], r"Line \d+: This is not valid XML"),
        ("a.eaf", EAF.replace('ANNOTATION_REF="a1"', 'ANNOTATION_REF="a2"'), "refers to no timed annotation"),
        ("a.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "XML entities"),
        ("text", "u001 你好\nu002 再见\n没有编号\n", "Line 3: .* does not begin with an utterance's id"),
        (
            "a.json",
            '{"body": [\n{"from": 0, "to": 1, "content": "{"},\n{"from": "x", "to": 2, "content": "二"}]}',
            "Line 3: .* valid times",
        ),
        ("a.json", '{"data": [\n{"text": "一"},\n{"txet": "二"}]}', "Line 3: The row lacks the spoken"),
    ],
    ids=lambda value: value[:12],
)
def test_a_broken_file_is_refused_with_its_line(name, text, message):
    with pytest.raises(Refusal, match=message):
        read(name, text)


def test_a_tier_that_is_not_there_is_refused_with_those_that_are():
    with pytest.raises(Refusal, match="no tier “爷爷” among: words, 奶奶"):
        read("a.TextGrid", textgrid(**TIERS), tiers=["爷爷"])
