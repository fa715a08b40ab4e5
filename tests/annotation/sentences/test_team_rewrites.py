"""The look-up of how the team rewrote a word."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.documents import metadata
from annotation.reviewing import exclusions, gold
from annotation.reviewing.explanations import Explanation
from annotation.sentences import team_rewrites
from annotation.text.word_treatments import Change, Treatment, treatments, word_at
from tests.scenes import add_rows, add_texts, answer, set_process, states, words, work

OPEN = "嗯那会儿咱们都住在村子里"
FINALS = [
    ("咱们去赶集", "我们去赶集。"),
    ("咱们家有三头牛", "我们家有三头牛。"),
    ("后来咱们就不种地了", "后来就不种地了。"),
]


def add_finals(project, pairs, document="done"):
    rows = [{"document": document, "text": spoken, "ref": written, "labels": [1]} for spoken, written in pairs]
    add_rows(project, rows, as_final=True)
    return [state for state in states(project) if state.sentence.document.name == document]


@pytest.fixture
def look_up(project, reviewer, signed_in):
    (state,) = add_texts(project, OPEN)
    client, address = signed_in(reviewer), reverse("team-rewrites", args=["talks", state.pk])
    return lambda text, **fields: client.post(address, {"text": text} | fields)


@pytest.mark.parametrize(
    ("word", "spoken", "written", "expected"),
    [
        ("咱们", "咱们走吧", "我们走吧。", Treatment(Change.REPLACED, "我们")),
        ("那个", "那个我来了", "我来了。", Treatment(Change.DELETED)),
        ("学校", "他在学校", "他在学校。", Treatment(Change.KEPT)),
        ("没", "我没钱", "我没有钱。", Treatment(Change.REPLACED, "没有")),
        ("面对面", "说话都听不见面对面", "面对面说话都听不见。", Treatment(Change.MOVED)),
        ("后", "然后他走了", "他走了。", None),
    ],
)
def test_what_a_rewrite_did_with_a_word(word, spoken, written, expected):
    assert list(treatments(word, spoken, written)) == ([expected] if expected else [])


def test_the_word_at_the_cursor_is_never_a_mark():
    assert [word_at("我们，走。", offset) for offset in (0, 1, 3, 5, 99)] == ["我们", "我们", "我们", "走", "走"]
    assert word_at("。", 1) == word_at("", 0) == ""


def test_the_most_common_way_comes_first_with_its_sentences(project, look_up):
    add_finals(project, FINALS)
    for page in (look_up("咱们"), look_up("，咱们 "), look_up("咱们走", cursor=1)):
        assert [(way, count) for way, count, _examples in page.context["shown"]] == [
            (Treatment(Change.REPLACED, "我们"), 2),
            (Treatment(Change.DELETED), 1),
        ]
    assert "in 3 other finals" in words(page) and "我们去赶集。" in words(page)


@pytest.mark.parametrize("text", ["", "。。", "字" * 13, "\x00", "%", "_"])
def test_what_is_no_word_finds_nothing(project, look_up, text):
    add_finals(project, FINALS)
    page = look_up(text)
    assert page.status_code == 200 and "赶集" not in page.text


def test_text_stays_text_and_a_very_long_one_is_refused(project, look_up):
    add_finals(project, [("咱们<b>走", "我们<img src=x>走。")])
    assert "<img" not in look_up("咱们").text and "&lt;img" in look_up("咱们").text
    assert look_up("字" * 5001, cursor=1).status_code == 400


@pytest.mark.parametrize("hidden", ["sensitive", "withdrawn", "gold", "reopened for overlap"])
def test_what_the_reviewer_may_not_read_is_left_out(project, look_up, senior, hidden):
    (state,) = add_finals(project, FINALS[:1])
    assert "赶集" in look_up("咱们").text
    match hidden:
        case "sensitive":
            exclusions.exclude(project, senior, state.pk, "sensitive")
        case "withdrawn":
            metadata.describe(state.sentence.document, {"consent": "withdrawn"})
        case "gold":
            gold.choose(project, senior, state.pk, Explanation(""))
        case "reopened for overlap":
            type(state).unfiltered.filter(pk=state.pk).update(peers_revealed=False)
    assert "赶集" not in look_up("咱们").text


def test_a_colleagues_review_is_not_shown_before_the_others_are_in(project, colleague, look_up):
    set_process(project, overlap=100)
    add_texts(project, "咱们去赶集", document="other")
    work(project, colleague, lambda _state: answer("同事写的我们。"))
    assert "同事写的" not in look_up("咱们").text


@pytest.mark.parametrize("twin", [OPEN, "那会儿咱们都住在村子里头", f"{OPEN}，后来才搬到了县城，孩子也在那里上了学"])
def test_the_final_of_nearly_the_same_sentence_would_give_the_answer_away(project, look_up, twin):
    add_finals(project, [(twin, "那时我们都住在村里。"), *FINALS])
    page = look_up("咱们")
    assert "那时" not in page.text and "in 3 other finals" in words(page)


def test_it_reads_a_bounded_number_in_a_fixed_number_of_queries(project, look_up, monkeypatch):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            page = look_up("咱们")
        return len(queries), page

    add_finals(project, FINALS)
    count_queries()
    few, _page = count_queries()
    add_finals(project, [(f"咱们第{n}队", f"我们第{n}队。") for n in range(30)], document="more")
    monkeypatch.setattr(team_rewrites, "MOST_READ", 20)
    count_queries()
    many, page = count_queries()
    assert many == few and "in 20 other finals" in words(page) and "only the sentences added last" in words(page)
