from itertools import groupby

import pytest

from annotation.text.backchannels import Utterance, find, wording


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("嗯。", "嗯"),
        ("嗯嗯，对对对。", "嗯对"),
        ("對啊", "对啊"),
        ("好的，好的。", "好的"),
        ("哦，那个……", "哦那个"),
        ("是不是？", "是不是"),
        ("哈哈哈！", "哈"),
        *((text, "") for text in ["不是。", "没有。", "不对。", "不错。", "嗯，蛮好。", "对象。", "好了。", "是3。"]),
        *((text, "") for text in ["行李。", "的。", "……", "呃逆。", "什么？", "嗯" * 5000 + "我"]),
    ],
    ids=lambda value: value[:8],
)
def test_only_an_utterance_that_says_nothing_else_has_a_wording(text, expected):
    assert wording(text) == expected


@pytest.mark.parametrize(
    ("turns", "answers"),
    [
        (["问:您是北京人吗？", "答:对。", "问:嗯。", "答:对。"], [True, False, False]),
        (["问:您是北京人吗", "答:嗯", "答:是"], [True, True]),
        (["问:您身体怎么样", "答:好"], [True]),
        (["问:去没去过上海", "答:嗯"], [True]),
        (["答:那时候苦啊。", "问:对。"], [False]),
        (["答:你说苦不苦？", "答:嗯。", "问:是。"], [False, True]),
        ([":您是北京人吗？", ":对。"], [True]),
        (["问:您多大了？", "答:八十。", "问:哦。"], [False]),
    ],
)
def test_what_follows_someone_elses_question_may_be_its_answer(turns, answers):
    conversation = [Utterance(n, *reversed(turn.split(":"))) for n, turn in enumerate(turns)]
    assert [found.may_answer for found in find(conversation)] == answers


def test_the_counts_that_the_manual_gives_for_seniortalk(shared):
    rows = [line.split(" ", 1) for line in (shared / "seniortalk/dev/text").read_text("utf-8").splitlines()]
    recordings = groupby(rows, lambda row: row[0].partition("W")[0])
    found = [item for _name, lines in recordings for item in find(Utterance(0, text) for _id, text in lines)]
    assert (len(rows), len(found), sum(item.may_answer for item in found)) == (6891, 1036, 97)
