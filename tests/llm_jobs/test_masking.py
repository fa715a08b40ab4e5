import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation import dump
from corpus import guidelines
from corpus.refusal import Refusal
from llm_jobs import briefs
from llm_jobs.masking import Mask
from tests.scenes import add_rows, add_texts, draft

NAMES = ("王桂兰", "Li Ming")


@pytest.mark.parametrize(
    ("secret", "word"),
    [
        ("13812345678", "电话"),
        ("138 1234 5678", "电话"),
        ("+86 138-1234-5678", "电话"),
        ("１３８　１２３４　５６７８", "电话"),
        ("138，1234，5678", "电话"),
        ("幺三八一二三四五六七八", "电话"),
        ("(010) 6512 3456", "电话"),
        ("65123456", "电话"),
        ("6234，5678", "电话"),
        ("六二三四 五六 七八", "电话"),
        ("139呃1234呃5678", "电话"),
        ("138……1234……5678", "电话"),
        ("136/1234/5678", "电话"),
        ("一三七，一两三四，五六七八", "电话"),
        ("110101，嗯，19480312，嗯，002X", "身份证"),
        ("lisi1948@163点com", "邮箱"),
        ("zhangsan@qq。com", "邮箱"),
        ("11010519491231002X", "身份证"),
        ("110105 19491231 002ｘ", "身份证"),
        ("6222 0212 3456 7890 123", "卡号"),
        ("13812345678 13912345678", "号码"),
        ("lao.wang+1@example.com", "邮箱"),
        ("ｗａｎｇ＠ｅｘａｍｐｌｅ．ｃｏｍ", "邮箱"),
        ("王桂兰", "人名"),
        ("li ming", "人名"),
    ],
)
def test_personal_data_is_hidden_whole_and_put_back(secret, word):
    mask = Mask(NAMES)
    assert mask.hide(f"就是{secret}，记住了") == f"就是[{word}1]，记住了"
    assert mask.restore(f"是【{word} 1】。") == f"是{secret}。"


@pytest.mark.parametrize(
    "text",
    [
        "1958年3月进厂，工资38.5元",
        "2026-12-31",
        "花了35000000元",
        "一九五八年",
        "Liming's",
        "14, 000",
        "一一一开始",
        "涨到38.5。",
        "住在302房间",
    ],
)
def test_ordinary_numbers_and_words_stay(text):
    assert Mask(("Li",)).hide(text) == text


@given(
    st.lists(
        st.sampled_from(["王桂兰", "138", "12345678", " ", "[电话1]", "(人名2)", "说", "a@b.cn", "，"]), max_size=12
    )
)
def test_any_text_comes_back_as_it_was(parts):
    mask = Mask(NAMES)
    hidden = mask.hide("".join(parts))
    assert mask.restore(hidden) == "".join(parts)
    assert "王桂兰" not in hidden and "13812345678" not in hidden


@pytest.mark.parametrize("reply", ["打[电话2]", "打[电话901]", "打电话1", "打[电话]"])
def test_a_placeholder_that_is_invented_or_damaged_is_no_draft(reply):
    mask = Mask(())
    mask.hide("13812345678")
    with pytest.raises(Refusal):
        mask.restore(reply)


def test_nothing_personal_leaves_in_sentence_context_guideline_or_examples(project, lead, signed_in, llm):
    signed_in(lead).post("/projects/talks/drafting/limits/", {"masking": "on", "names": "王桂兰 李建国，赵四"})
    guidelines.revise(project, lead, "有问题写信给 lead@example.com", 0)
    add_rows(
        project,
        [{"document": "x", "text": "嗯李建国139 8765 4321", "ref": "李建国139 8765 4321", "labels": 4}],
        as_final=True,
    )
    briefs.adopt(briefs.unsaved_prompt(project, lead, briefs.current_prompt(project).template, 1), 1)
    texts = ["我叫王桂兰。", "电话是１３８１２３４５６７８。"]
    add_texts(project, *texts)
    draft(project)
    sent = json.dumps([request["body"] for request in llm.requests], ensure_ascii=False)
    assert len(llm.requests[0]["body"]["messages"]) == 4
    assert not [secret for secret in ("王桂兰", "李建国", "8765", "５６７８", "example.com") if secret in sent]
    assert [row["draft"]["written_text"] for row in dump.rows(project) if row["draft"]] == ["改：" + t for t in texts]


def test_a_lead_can_turn_masking_off(project, lead, signed_in, llm):
    signed_in(lead).post("/projects/talks/drafting/limits/", {})
    add_texts(project, "13812345678")
    draft(project)
    assert llm.asked == ["13812345678"]


def test_an_address_with_a_chinese_name_is_hidden():
    assert Mask(()).hide("邮箱：张三@163.com。") == "邮箱：[邮箱1]。"


@pytest.mark.parametrize("mode", ["window", "none"])
def test_a_number_that_runs_over_sentences_leaves_in_no_piece(project, llm, mode):
    texts = ["我的手机号是138。", "嗯，1234。", "5678你记住了吗？", "110101。", "19480312。", "002X对的。"]
    add_texts(project, *texts)
    draft(project, context_mode=mode)
    assert not re.search(r"\d{3}", json.dumps(llm.questions, ensure_ascii=False))
    assert [row["draft"]["written_text"] for row in dump.rows(project)] == ["改：" + text for text in texts]
