import random

import pytest

from annotation.text.differences import marked_against_each_other
from annotation.text.style import differ_only_in_style
from benchmarks import style_rule
from corpus.text.characters import content


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("那年我进了厂。", "那年我进了厂"),
        ("后来，我进了厂。", "后来我进了厂！"),
        ("天黑了，我们回家。", "天黑了。我们回家。"),
        ("他说：“走吧。”", "他说，「走吧」。"),
        ("日子苦，但是我不怕。", "日子苦，但我不怕。"),
        ("因为下雨，所以我没去。", "由于下雨，因此我没去。"),
        ("我上学的时候，家里很穷。", "我上学时家里很穷。"),
    ],
)
def test_pauses_and_listed_synonyms_are_style(first, second):
    assert differ_only_in_style(first, second) and differ_only_in_style(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("他来了。", "他来了？"),
        ("他来了？我走。", "他来了，我走？"),
        ("不，是他。", "不是他。"),
        ("对，他好。", "对他好。"),
        ("没有，去过。", "没有去过。"),
        ("我告诉他，妈妈病了。", "我告诉他妈妈病了。"),
        ("我姐姐、孩子都来了。", "我姐姐孩子都来了。"),
        ("他走了，以后我就回家。", "他走了以后，我就回家。"),
        ("他说：“我不去。”", "他说我不去。"),
        ("我不知道他来了。", "我不知道，他来了。"),
        ("我没想到他会来。", "我没想到，他会来。"),
        ("一共3.5元。", "一共35元。"),
        ("有七，八个。", "有七八个。"),
        ("涨了5%。", "涨了5。"),
        ("那天-5度。", "那天5度。"),
        ("我十七岁。", "我17岁。"),
        ("我想……", "我想。"),
        ("他来了。", "她来了。"),
        ("我去了。", "我去。"),
        ("跑得快。", "跑的快。"),
        ("你说什么？", "你说啥？"),
        ("我来了。", "我來了。"),
        ("因为下雨，我没去。", "虽然下雨，我没去。"),
    ],
)
def test_whatever_may_change_the_meaning_or_break_the_guideline_is_not_style(first, second):
    assert not differ_only_in_style(first, second) and not differ_only_in_style(second, first)


def test_no_real_correction_of_words_passes_for_style(shared):
    pairs = [pair for found in style_rule.sets_of_pairs(shared).values() for pair in found]
    reworded = [(first, second) for first, second in pairs if content(first) != content(second)]
    assert len(reworded) > 6000 and not [pair for pair in reworded if differ_only_in_style(*pair)]


def bracketed(*texts):
    marked = marked_against_each_other(texts)
    return ["".join(f"[{piece.text}]" if piece.marked else piece.text for piece in pieces) for pieces in marked]


def test_only_what_another_version_lacks_is_marked():
    assert bracketed("他明天来。", "她明天来。") == ["[他]明天来。", "[她]明天来。"]
    assert bracketed("𠮷明天来。", "𠮷来。") == ["𠮷[明天]来。", "𠮷[]来。"]
    assert bracketed("好。", "好。") == ["好。", "好。"]


def test_marking_keeps_each_text_whole_in_any_order_and_misses_no_difference():
    dice = random.Random(1)
    for _case in range(200):
        texts = ["".join(dice.choices("我他来了，𠮷 a", k=dice.randint(1, 8))) for _text in range(3)]
        marked = marked_against_each_other(texts)
        assert ["".join(piece.text for piece in pieces) for pieces in marked] == texts
        assert marked_against_each_other(texts[::-1]) == marked[::-1]
        assert all(any(piece.marked for piece in pieces) == (len(set(texts)) > 1) for pieces in marked)
