import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.base.errors import Refusal
from corpus.pii import mentions
from corpus.pii.known_values import KnownValues
from llm_jobs.text.masking import PLACEHOLDER, Mask
from tests.dictating import dictations

NAMES = KnownValues({"王桂兰": "name", "liming": "name"})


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
    assert Mask(KnownValues({"li": "name"})).hide(text) == text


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
    mask = Mask(KnownValues())
    mask.hide("13812345678")
    with pytest.raises(Refusal):
        mask.restore(reply)


def test_an_address_with_a_chinese_name_is_hidden():
    assert Mask(KnownValues()).hide("邮箱：张三@163.com。") == "邮箱：[邮箱1]。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我叫王秀兰，住在杨浦区控江路一百二十号三零二室", "我叫[人名1]，住在[地址2]"),
        ("手机是138，然后是1234，后面是5678吧", "手机是[电话1]，然后是[电话2]，后面是[电话3]吧"),
        ("写wangxiulan at example点com", "写[邮箱1]"),
    ],
)
def test_what_is_certain_is_hidden_without_a_list(text, expected):
    mask = Mask(KnownValues())
    assert mask.hide(text) == expected
    assert mask.restore(expected) == text
    assert Mask(None).hide(text) == text


def test_what_other_sentences_gave_evidence_for_is_hidden():
    mask = Mask(KnownValues({"13812345678": "phone", "和平里#区#号楼": "address"}))
    assert (
        mask.hide("中间是一二三四没错，在和平里7区12栋办的，花了999块") == "中间是[电话1]没错，在[地址2]办的，花了999块"
    )
    assert mask.hide("五六，对。") == "[电话3]，对。"


def test_kept_values_are_left_alone():
    text = "我叫王秀兰，住控江路120号，电话400 812 3456"
    known = KnownValues({"王秀兰": "name", "13840012345": "phone"}, {"王秀兰", "控江路#号", "4008123456"})
    assert Mask(known).hide(text) == text


@given(dictations())
def test_no_digit_of_a_dictated_number_leaves(dictation):
    _number, turns = dictation
    mask = Mask(KnownValues(mentions.certain_values(turns, [], standalone=False)))
    for text in (*turns, "".join(turns)):
        assert not mentions.digits_of(PLACEHOLDER.sub("", mask.hide(text)))


FRAGMENTS = [
    "我叫",
    "王桂兰",
    "控江路",
    "120号",
    "地址",
    "电话",
    "1",
    "幺三八",
    "12345678",
    "[",
    "]",
    "（",
    "）",
    "\n",
    "@a.cn",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join))
def test_text_of_any_characters_comes_back_as_it_was(text):
    mask = Mask(KnownValues({"王桂兰": "name", "控江路#号": "address", "13812345678": "phone"}))
    assert mask.restore(mask.hide(text)) == text


def test_text_that_reads_like_a_damaged_placeholder_comes_back():
    mask = Mask(KnownValues())
    assert mask.restore(mask.hide("地址1是控江路120号")) == "地址1是控江路120号"
