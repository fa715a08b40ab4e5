import random

import pytest

from evaluation.study.finals import Final
from evaluation.study.lines import Occurrence, lines_of


def line(side, spoken, written, start, end):
    text = spoken if side == "spoken" else written
    (found,) = lines_of([Occurrence(Final(1, None, 1, spoken, written), text, start, end)], side)
    return found


@pytest.mark.parametrize(
    ("side", "spoken", "written", "keyword", "fate", "parts"),
    [
        ("spoken", "嗯，我去了北京。", "我去了北京。", "北京", "kept", ("我去了", "北京", "。")),
        ("spoken", "我去那个北京。", "我去北京。", "那个", "absent", ("我去", "", "北京。")),
        ("spoken", "俺去了北京。", "我去了北京。", "俺", "replaced", ("", "我", "去了北京。")),
        ("spoken", "去了北京。", "他去了北京。", "去", "kept", ("他", "去", "了北京。")),
        ("spoken", "我去了", "我去了北京", "了", "kept", ("我去", "了", "北京")),
        ("spoken", "我去了他没去", "我去了，他没去", "了他", "kept", ("我去", "了，他", "没去")),
        ("spoken", "他已经走了很久昨天", "昨天他已经走了很久", "昨天", "moved", ("", "昨天", "他已经走了很久")),
        ("spoken", "嗯，俺去了。", "我去了。", "嗯", "absent", ("", "", "我去了。")),
        ("written", "那个，俺啊去了。", "我去了。", "我", "replaced", ("那个，", "俺", "啊去了。")),
        ("written", "去了北京。", "他去了北京。", "他", "absent", ("", "", "去了北京。")),
        ("written", "嗯俺去了。", "我去了。", "去", "kept", ("嗯俺", "去", "了。")),
        ("written", "他已经走了很久昨天", "昨天他已经走了很久", "昨天", "moved", ("他已经走了很久", "昨天", "")),
    ],
)
def test_a_keyword_has_its_counterpart_in_the_other_text(side, spoken, written, keyword, fate, parts):
    start = (spoken if side == "spoken" else written).index(keyword)
    found = line(side, spoken, written, start, start + len(keyword))
    assert (found.fate, found.counterpart) == (fate, parts)


def test_whatever_the_texts_the_parts_make_them_up_and_what_is_kept_is_there():
    rng = random.Random(1)
    pieces = ["我们", "那个", "北京", "昨天下午", "去", "了", "嗯", "，", "𠮷", "OK"]
    fates = set()
    for _case in range(3000):
        spoken, written = ("".join(rng.choices(pieces, k=rng.randint(1, 7))) for _side in range(2))
        side, text, other = rng.choice([("spoken", spoken, written), ("written", written, spoken)])
        start = rng.randrange(len(text))
        found = line(side, spoken, written, start, rng.randint(start + 1, min(start + 3, len(text))))
        assert ("".join(found.keyword), "".join(found.counterpart)) == (text, other)
        keyword, counterpart = (parts.middle.replace("，", "") for parts in (found.keyword, found.counterpart))
        if found.fate == "kept":
            assert keyword == counterpart
        assert (found.fate == "absent") == (not found.counterpart.middle)
        fates.add(found.fate)
    assert len(fates) == 4
