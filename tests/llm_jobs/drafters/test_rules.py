from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tagger import examples_in
from corpus.text.context import Context
from corpus.text.records import AppliedLabel
from corpus.text.schemes import shipped
from evaluation.metrics.rouge import rouge_l
from llm_jobs.drafters.rules import RulesDrafter


def draft(text, scheme="coas2w"):
    return RulesDrafter().draft([Context(text)], shipped(scheme))[0]


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("嗯，那个，我我觉得，呃，挺好的，嗯。", "我觉得，挺好的。"),
        ("那年冬天冬天特别冷", "那年冬天特别冷"),
        ("但是后来，但是后来他回来了", "但是后来他回来了"),
        ("他就是他不愿意去", "他不愿意去"),
        ("我们的村村长来了", "我们的村长来了"),
        ("我妈妈妈妈不识字", "我妈妈不识字"),
    ],
)
def test_fillers_repeats_and_restarts_are_removed_and_labelled(spoken, written):
    assert (draft(spoken).written_text, draft(spoken).labels) == (written, (AppliedLabel("4"),))


@pytest.mark.parametrize(
    "text",
    [
        *[
            "妈妈",
            "看看",
            "高高兴兴",
            "研究研究",
            "2000",
            "妈妈让我看看书。",
            "大家高高兴兴地回家。",
            "我们研究研究再说。",
        ],
        *[
            "2000年花了1010元",
            "一九九九年",
            "二零二零年",
            "每天散散步，聊聊天。",
            "咱们商量商量。",
            "雪白雪白的",
            "绿油油的麦子",
        ],
        *[
            "我现在在家。",
            "一个一个地数",
            "你喜欢不喜欢？",
            "我去了北京，北京很大。",
            "谢谢爷爷奶奶。",
            "金额很大",
            "好好学习",
        ],
        *["我们班班长姓王", "有的的确不行", "我在在职期间", "他是是非不分的人"],
        *["我喜欢猫我喜欢狗", "他哈哈大笑。", "你去干嘛了", "QQ和AAA", "嗯。"],
    ],
)
def test_right_speech_is_left_alone_with_no_label(text):
    assert (draft(text).written_text, draft(text).labels) == (text, ())


def test_in_a_span_scheme_each_deletion_gets_its_own_kind():
    assert draft("𠮷呃说我我不去", "cs2w").labels == (AppliedLabel("filler", 1, 2), AppliedLabel("r_type", 3, 4))


@given(st.text("嗯啊我就是那个妈看一10，。 a", min_size=1, max_size=40))
def test_the_spans_are_exactly_what_was_deleted(spoken):
    result = draft(spoken, "cs2w")
    gone = {index for applied in result.labels for index in range(applied.start, applied.end)}
    assert result.written_text == "".join(char for index, char in enumerate(spoken) if index not in gone) != ""


def test_rules_reach_their_target_on_cs2w_val(shared):
    examples = examples_in(shared / "cs2w/val.jsonl")
    assert fmean(rouge_l(draft(one.spoken).written_text, [one.answer.written_text]) for one in examples) >= 0.865
