import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.text.patch_lines import patched
from corpus.text.characters import content
from corpus.text.records import Record
from corpus.text.segmentation import segment


@pytest.mark.parametrize(
    ("sentences", "before", "old", "new", "wanted"),
    [
        (["我今年八十三岁，住在乡下。"], "", "我今年八十三岁", "我今年八十二岁", ["我今年八十二岁，住在乡下。"]),
        (["对，对，对。"], "对", "对", "队", ["对，队，对。"]),
        (["甲乙，台标，丙丁。"], "甲乙", "台标", "", ["甲乙，丙丁。"]),
        (["台标。"], "", "台标", "", [""]),
        (["好了。", "走吧。"], "", "好了。走吧", "好啦。走呀", ["好啦。", "走呀。"]),
        (["他来了 我走了。"], "", "他来了\n我走了", "她来了 我走了吗？", ["她来了 我走了吗？"]),
        (["“好”他说。"], "", "“好”他说", "好他说", ["好他说。"]),
        (["别的话。"], "", "原来的话", "新的话", None),
    ],
)
def test_a_corrected_line_changes_its_own_place_in_the_sentences(sentences, before, old, new, wanted):
    assert patched(sentences, before, old, new) == wanted


LINE = st.text("对我们好了吗a1，。“ ", min_size=1, max_size=8).map(str.strip).filter(lambda text: content(text))


@given(st.lists(LINE, min_size=1, max_size=6), st.integers(0, 5), LINE | st.just(""))
def test_the_sentences_still_say_what_the_lines_say(lines, index, new):
    index %= len(lines)
    sentences = [one.spoken_text for one in segment([Record(text) for text in lines])]
    result = patched(sentences, "".join(lines[:index]), lines[index], new)
    assert content("".join(result)) == content("".join([*lines[:index], new, *lines[index + 1 :]]))
