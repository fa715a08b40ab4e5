import json

import pytest

from corpus.base.errors import Refusal
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.records import AppliedLabel

COAS2W = schemes.shipped("coas2w")


@pytest.mark.parametrize(
    "text", ["1,4", "１，４", "1、4", "[1, 4]", "成分缺失；4", "1 (成分缺失) 和 4", "1. Constituent Omission, 4"]
)
def test_labels_are_read_as_codes_or_names(text):
    assert COAS2W.parse(text) == ["1", "4"]


@pytest.mark.parametrize("text", ["", "无", "None.", "[]", "0"])
def test_ways_to_say_no_label(text):
    assert COAS2W.parse(text) == []


@pytest.mark.parametrize("text", ["5", "14", "1,5", "-1", "1.4", "1-3", "不是 1", "typo", "？", "n/a"])
def test_an_unknown_label_is_never_guessed(text):
    with pytest.raises(Refusal, match="unknown label"):
        COAS2W.parse(text)


def test_cs2w_has_two_levels_on_spans(span_project):
    scheme = span_project.scheme
    assert scheme.on_spans
    assert [label.code for label in scheme.labels if not label.parent] == ["disfluency", "asr", "grammar", "colloquial"]
    assert len(scheme.leaves) == 7
    assert scheme.error_type([AppliedLabel("asr", 0, 1), AppliedLabel("filler", 2, 3), AppliedLabel("asr", 4, 5)]) == [
        "filler",
        "asr",
    ]


def test_a_lab_can_bring_its_own_scheme(db, tmp_path):
    path = tmp_path / "ours.json"
    path.write_text(
        '{"labels": [{"code": "F", "name_zh": "废话", "edit": "delete"}, {"code": 2, "name_en": "x"}]}', "gbk"
    )
    scheme = create_project("p", schemes.load(str(path))).scheme
    assert (scheme.name, scheme.for_edit("filler").name_zh, scheme.for_edit("move")) == ("ours", "废话", None)


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ([], "is a JSON object"),
        ({"labels": []}, "1 to 100 labels"),
        ({"labels": ["a"]}, "are JSON objects"),
        ({"labels": [{"code": "a b", "name_en": "x"}]}, "needs a “code”"),
        ({"labels": [{"code": "a", "name_en": "x"}, {"code": "A", "name_en": "y"}]}, "repeats"),
        ({"labels": [{"code": "a", "name_en": "x", "parent": "b"}]}, "parent"),
        ({"labels": [{"code": "a", "name_en": "x", "edit": "fix"}]}, "“edit”"),
    ],
)
def test_a_bad_scheme_is_refused_with_its_cause(raw, message):
    with pytest.raises(Refusal, match=message):
        schemes.read_scheme(json.dumps(raw).encode(), "bad")
