import pytest

from annotation.sentences import dump
from annotation.text.checks import Case, alerts_for
from annotation.text.numbers import mentions
from benchmarks.review_checks import measure
from corpus.text.context import Context, Neighbour
from corpus.text.schemes import shipped
from tests.scenes import add_texts, answer, review


def check(spoken, written, *codes, before="", after="", names=()):
    near = [(Neighbour(0, text, False, ""),) if text else () for text in (before, after)]
    return alerts_for(Case(Context(spoken, *near), answer(written, *codes), shipped("coas2w"), names))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("五十", 50),
        ("一百零八", 108),
        ("1万4", 14000),
        ("8 千", 8000),
        ("两千五", 2500),
        ("14, 000", 14000),
        ("三点五", 3.5),
        ("一九五八年", 58),
    ],
)
def test_numbers_are_read_as_values(text, value):
    (mention,) = mentions(text)
    assert value in mention.readings


@pytest.mark.parametrize(
    ("kind", "spoken", "written", "codes", "pointed"),
    [
        ("number", "嗯我干了五十年", "我干了15年", [4], "15"),
        ("number", "嗯我干了五十年", "我干了很多年", [3, 4], "五十"),
        ("number", "我干了好些年", "我干了三十年", [3], "三十"),
        ("negation", "嗯我不喜欢吃面", "我喜欢吃面", [4], "不"),
        ("negation", "嗯我想去北京", "我不想去北京", [1, 4], "不"),
        ("negation", "嗯你莫去河边", "你去河边", [4], "莫"),
        ("name", "嗯他明天来", "她明天来", [4], "她"),
        ("name", "嗯我去了北京", "我去了南京", [4], "南京"),
        ("borrowed", "那年十七", "那年十七，后来进了纺织厂", [1], "后来进了纺织厂"),
        ("labels", "嗯我明天来", "我明天来", [], "嗯"),
        ("labels", "嗯明天下雨，俺不来", "明天下雨，我不来", [], "嗯"),
    ],
)
def test_a_check_points_at_the_characters(kind, spoken, written, codes, pointed):
    (alert,) = check(spoken, written, *codes, after="后来进了纺织厂，一干就是一辈子。")
    assert alert.kind == kind
    assert (written[slice(*alert.written)] if alert.written else spoken[slice(*alert.spoken)]) == pointed


def test_a_label_with_no_edit_is_pointed_out():
    assert [alert.kind for alert in check("我明天来", "我明天来。", 4)] == ["labels"]
    assert [alert.kind for alert in check("嗯我明天来", "我明天来。", 1, 4)] == ["labels"]


@pytest.mark.parametrize(
    ("spoken", "written", "codes"),
    [
        ("干了五十年", "干了50年。", []),
        ("六二年不对六三年进的厂", "六三年进的厂", [4]),
        ("他明天来", "她明天来", [3]),
        ("天天叫我起来练", "我的师傅天天叫我起来练", [1]),
        ("我不不想去", "我不想去", [4]),
        ("屋里没得米了", "屋里没有米了", [3]),
        ("你莫去河边", "你别去河边", [3]),
        ("你甭管他", "你不用管他", [3]),
        ("你去不去", "你是否去", [3]),
        ("你有没得时间", "你有没有时间", [3]),
        ("你有冇去过北京", "你是否去过北京", [3]),
        ("她走了", "她去世了。", []),
        ("一块儿干活十分累", "一起干活非常累", []),
        ("下雨了，俺没去成", "因为下雨了，我没去成", []),
    ],
)
def test_checks_are_silent_on_the_job_itself(spoken, written, codes):
    assert check(spoken, written, *codes, before="我的师傅，对我要求很严。") == []


def test_alerts_never_block_and_are_stored_with_the_review(project, reviewer):
    (state,) = add_texts(project, "嗯我干了五十年")
    review(project, reviewer, state, "我干了15年", 4)
    assert next(dump.rows(project))["final"]["checks"] == [{"kind": "number", "spoken": [4, 6], "written": [3, 5]}]


def test_false_alarms_stay_under_their_targets(shared):
    total, alarms, planted, caught = measure([shared / "cs2w/val.jsonl"])
    assert alarms["any"] / total < 0.05 and caught.total() / planted.total() > 0.9
    total, alarms, _planted, _caught = measure(sorted((shared / "elderly-pairs").iterdir()))
    assert alarms["any"] / total < 0.05
