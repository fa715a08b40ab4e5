import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.base.errors import Refusal
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import shipped
from llm_jobs.text.replies import read_reply

GOOD = '{"written_text": "他明天来。", "error_type": [4, 1]}'


def read(reply):
    return read_reply(reply, "那个明天来", shipped("coas2w"))


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f'<think>也许是 {{"written_text": "错的", "error_type": []}}</think>\n{GOOD}',
        f"先想一想</think>{GOOD}",
        f"好的，结果如下：\n```json\n{GOOD}\n```\n希望有帮助。",
        '{"Written_Text": "他明天来。", "error_types": "1、4"}',
        "翻译结果：他明天来。\n错误类型：1,4",
        "**翻译结果：** 他明天来。\n\n**错误类型：** 成分缺失、成分冗余\n\n说明：删去了 2 个字。",
        "```\nTranslation Result:\n他明天来。\nError Type: 1, 4\n```",
        "1. 翻译结果：他明天来。\n2. 错误类型：1,4",
        "翻译结果：他明天来。\n（注：删去了语气词）\n错误类型：1,4\n解释：见上",
        "翻译结果：他明天来。；错误类型：\n- 1\n- 4",
        "Error Types: 1,4\nTranslation result: 他明天来。",
    ],
)
def test_json_and_two_line_replies_are_read(reply):
    assert read(reply) == Answer("他明天来。", (AppliedLabel("1"), AppliedLabel("4")))


@pytest.mark.parametrize(
    "reply", ['{"written_text": "好", "error_type": []}', "翻译结果：好\n错误类型：无", "翻译结果：好\n错误类型："]
)
def test_a_reply_can_say_that_there_are_no_errors(reply):
    assert read(reply) == Answer("好")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("   ", "was empty"),
        (GOOD[:-5], "cut-off or broken JSON"),
        ("<think>让我想想", "cut off while"),
        ("他明天来。", "no known form"),
        ('{"written_text": "他明天来。"}', "gives no labels"),
        ("翻译结果：他明天来。", "gives no labels"),
        ('{"written_text": "……", "error_type": [4]}', "empty rewrite"),
        ('{"written_text": "好", "error_type": [7]}', "unknown label"),
        ('{"written_text": "好", "error_type": [true]}', "cannot be read"),
        ('{"written_text": "好\\ud83d", "error_type": []}', "U.D83D"),
        ("翻译结果：甲\n错误类型：1\n翻译结果：乙\n错误类型：2", "more than one"),
        (f'[{GOOD}, {{"written_text": "下一句。", "error_type": []}}]', "more than one"),
        ("翻译结果：他明天\n来。\n错误类型：4", "no known form"),
        ('{"a":' * 5000, "broken JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_fails_with_a_reason(reply, reason):
    with pytest.raises(Refusal, match=reason):
        read(reply)


@given(st.text(max_size=20), st.recursive(st.none() | st.integers() | st.text("14无，"), lambda inner: st.lists(inner)))
def test_no_reply_crashes_the_reader_or_gives_an_empty_rewrite(written, labels):
    with suppress(Refusal):
        assert read(json.dumps({"written_text": written, "error_type": labels})).written_text.strip()
