"""Which edited sentences stand for which old ones, and for which source lines."""

import random

import pytest

from annotation.text.sentence_groups import groups
from corpus.text.line_alignment import line_spans


@pytest.mark.parametrize(
    ("old", "new", "sizes"),
    [
        ("我千活。|你千啥？", "我干活。|你干啥？", [(1, 1), (1, 1)]),
        ("我八十了，真棒。|还行。", "我八十了。|真棒。|还行吧。", [(1, 2), (1, 1)]),
        ("我八十了。|真棒，还行。", "我八十了，真棒。|还行。", [(2, 2)]),
        ("我千活。|欢迎订阅。|天黑了。", "我干活。|天黑了！", [(1, 1), (1, 0), (1, 1)]),
        ("对。|对。|走吧。", "对。|对。|走啦。", [(1, 1), (1, 1), (1, 1)]),
        ("走吧。", "嗯。|走吧。|好。", [(1, 3)]),
        ("恩。|……|走吧。", "嗯。|……|走吧。", [(1, 1), (1, 1), (1, 1)]),
    ],
)
def test_groups_are_as_small_as_the_edits(old, new, sizes):
    assert [(len(group.old), len(group.new)) for group in groups(old.split("|"), new.split("|"))] == sizes


def test_groups_cover_both_versions_in_order():
    chance = random.Random(1)

    def sentences(least):
        return ["".join(chance.choices("我你他，。", k=chance.randint(1, 4))) for _ in range(chance.randint(least, 5))]

    for _ in range(2000):
        old, new = sentences(1), sentences(0)
        found = groups(old, new)
        assert all(group.old for group in found)
        assert [index for group in found for index in group.old] == list(range(len(old)))
        assert [index for group in found for index in group.new] == list(range(len(new)))
        assert groups(old, old) == [(range(index, index + 1),) * 2 for index in range(len(old))]
        assert all(first <= last < len(old) for first, last in line_spans(old, new))


def test_corrected_sentences_find_their_lines():
    lines = ["您多大了", "八十了 真棒", "订阅频道", "我千了一辈子"]
    assert line_spans(lines, ["您多大岁数了？", "我八十了。", "真棒，我干了一辈子。"]) == [(0, 0), (1, 1), (1, 3)]
