import pytest

from annotation.text.checks import CHECKS, Case
from annotation.text.word_replacements import Rewrite, habitual
from corpus.text.context import Context
from corpus.text.glossary import Glossary, Term
from corpus.text.records import AppliedLabel
from corpus.text.schemes import shipped
from tests.scenes import answer

STROLL = Term("溜达", "散步")
GLOSSARY = Glossary([STROLL, Term("老家", "故乡"), Term("王家屯", "王家屯")])


def alerts(spoken, written, *labels):
    case = Case(Context(spoken), answer(written, *labels), shipped("coas2w"), glossary=GLOSSARY)
    return list(CHECKS["glossary"].alerts(case))


@pytest.mark.parametrize(
    ("spoken", "written", "fixed"),
    [
        ("𠮷嗯我去溜达。", "𠮷我去溜达。", "𠮷我去散步。"),
        ("我去溜达。", "我去闲逛。", "我去散步。"),
        ("早上溜达，晚上也溜达。", "早上散步，晚上也溜达。", "早上散步，晚上也散步。"),
    ],
)
def test_a_word_that_is_left_or_replaced_otherwise_has_a_fix_that_ends_the_alert(spoken, written, fixed):
    (alert,) = alerts(spoken, written)
    start, end = alert.written
    assert written[:start] + alert.fix + written[end:] == fixed
    assert alerts(spoken, fixed) == []


@pytest.mark.parametrize("written", ["我住了十年。", "我在王家村住了十年。"])
def test_a_kept_name_that_is_lost_or_changed_raises_an_alert(written):
    (alert,) = alerts("我在王家屯住了十年。", written, 4)
    assert alert.spoken == (2, 5) and not alert.fix


@pytest.mark.parametrize(
    ("spoken", "written", "labels"),
    [
        ("我去溜达溜达。", "我去散步。", ()),
        ("我去溜达，去买菜。", "我去买菜。", ()),
        ("那个老家伙来了。", "那个老家伙来了。", ()),
        ("他说去溜达。", "他说：“去溜达。”", ()),
        ("我没事就瞎溜达一下子。", "我经常漫无目的地到处行走。", ()),
        ("王家屯，王家屯很远。", "王家屯很远。", ()),
        ("我在王家屯，不对，李庄住。", "我在李庄住。", ()),
        ("我在王家屯李庄住。", "我在李庄住。", (AppliedLabel("4", 2, 5),)),
    ],
)
def test_the_check_is_silent_where_the_rewrite_may_well_be_right(spoken, written, labels):
    assert alerts(spoken, written, *labels) == []


def rewrites(*written_words, spoken="溜达", draft="", first=0):
    return [
        Rewrite(n, f"第{n}天，我们{spoken}。", f"第{n}天，我们{word}。", draft and f"第{n}天，我们{draft}。")
        for n, word in enumerate(written_words, first)
    ]


def test_a_replacement_is_habitual_if_people_make_it_often_and_consistently():
    (found,) = habitual(rewrites("散步", "散步", "散步", "闲逛") + rewrites("散步", draft="散步", first=4))
    assert (found.term, found.by_hand, found.made, found.said) == (STROLL, [0, 1, 2], 4, 5)
    assert habitual(rewrites("散步", "散步")) == []
    assert habitual(rewrites("散步") * 3) == []
    assert habitual(rewrites(*["散步"] * 3, *["溜达"] * 4)) == []
    assert habitual(rewrites(*["散步"] * 5, draft="散步")) == []
    assert habitual(rewrites(*["50"] * 3, spoken="五十")) == []
    assert habitual(rewrites(*["看"] * 3, spoken="看看")) == []
    assert habitual(rewrites(*["喊她"] * 3, spoken="喊他")) == []


def test_a_word_that_only_gains_a_character_is_replaced_too():
    assert [found.term for found in habitual(rewrites(*["没有"] * 3, spoken="没"))] == [Term("没", "没有")]


def test_a_written_word_does_not_count_within_another():
    assert habitual(rewrites(*["后"] * 3, spoken="以后", draft="后")) == []
    (found,) = habitual(rewrites("后", "后", "后", "之后", spoken="以后"))
    assert (found.made, found.said) == (3, 4)
