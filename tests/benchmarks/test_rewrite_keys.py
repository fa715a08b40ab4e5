import shutil

import pytest

from benchmarks.rewrite_keys.__main__ import Pair, measure, word_keys_in
from benchmarks.rewrite_keys.keyboard import Typing


def test_typing_costs_its_pinyin_and_a_key_to_confirm_it():
    assert Typing("我妈，ok了").keystrokes == len("woma " + "," + "ok" + "le ")


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_keys_before_include_the_browsers_own_and_both_plans_work_in_the_editor():
    pairs = [Pair("我们明天下午", "我们明天", "a"), Pair("他明天下午来。", "她明天下午来。", "a")]
    (deleting, same), (retyping, swapping) = measure(pairs)
    assert [step.key for step in deleting.steps] == ["Control+Backspace"] and same == deleting
    assert (retyping.keystrokes, swapping.keystrokes, word_keys_in(swapping)) == (5, 1, ["swap-pronoun"])
