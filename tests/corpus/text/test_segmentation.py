import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus import formats
from corpus.text.characters import clean
from corpus.text.records import Record
from corpus.text.segmentation import segment
from tests.scenes import srt


def sentences(text, name="a.srt"):
    return [record.spoken_text for record in segment(formats.read(name, text.encode()).records)]


def test_short_lines_merge_and_take_the_times_of_their_ends():
    (sentence,) = segment(formats.read("a.srt", srt("那年我十七", "进了纺织厂").encode()).records)
    assert (sentence.spoken_text, sentence.start_ms, sentence.end_ms) == ("那年我十七，进了纺织厂。", 50, 2100)


def test_a_long_pause_ends_a_sentence():
    assert sentences(srt("那年我十七", (2000, "进了纺织厂"))) == ["那年我十七。", "进了纺织厂。"]


def test_a_question_ends_a_sentence_and_gets_its_mark():
    assert sentences(srt("您是本地人吗", "我是浙江人")) == ["您是本地人吗？", "我是浙江人。"]


def test_a_final_particle_attracts_the_break_and_a_dangling_word_repels_it():
    lines = [
        "那时候我们家里条件不好",
        "兄弟姐妹又特别多",
        "日子过得挺难的啊",
        "我上到三年级的时候",
        "父亲得了一场大病",
        "学就上不成了",
    ]
    assert sentences(srt(*lines)) == ["，".join(lines[:3]) + "。", "，".join(lines[3:]) + "。"]


def test_unbroken_speech_comes_out_in_sentences_of_readable_length():
    assert all(15 < len(text) <= 65 for text in sentences(srt(*["我们一起去地里干活"] * 60)))
    assert max(map(len, sentences(srt("我们一起去地里干活然后回家吃饭" * 40)))) <= 65


def test_a_sentence_never_spans_two_speakers():
    lines = [Record("你好", speaker="甲"), Record("你好", speaker="乙")]
    assert [(s.speaker, s.spoken_text) for s in segment(lines)] == [("甲", "你好。"), ("乙", "你好。")]


def test_punctuated_text_splits_at_its_own_marks_only():
    text = "访谈记录\n他说：“走吧。天黑了。”我花了3.5元，买了一本很厚很厚的\n字典。真的吗？！\n"
    expected = ["他说：“走吧。天黑了。”", "我花了3.5元，买了一本很厚很厚的字典。", "真的吗？！"]
    assert sentences(text, "a.txt") == expected


def test_numbers_and_latin_words_on_two_lines_stay_apart():
    assert sentences(srt("今年91", "92了")) == ["今年91，92了。"]
    assert sentences(srt("we began", "the talk.")) == ["we began the talk."]


LINES = st.lists(
    st.tuples(
        st.text("我你吗了啊然后𠮷a1 \n，。？“”.…：", min_size=1, max_size=90).map(clean).filter(bool),
        st.integers(0, 3000),
    ),
    max_size=15,
)


@given(LINES, st.booleans())
def test_segmentation_adds_punctuation_and_changes_nothing_else(lines, timed):
    records = [Record(text, start_ms=ms if timed else None, end_ms=ms if timed else None) for text, ms in lines]
    result = segment(records)
    source = "".join("".join(record.spoken_text for record in records).split())
    segmented = "".join("".join(record.spoken_text for record in result).split())
    assert all(record.spoken_text.strip() for record in result)
    assert [char for char in segmented if char not in "，。？"] == [char for char in source if char not in "，。？"]
    rest = iter(segmented)
    assert all(char in rest for char in source)


def test_typed_utterances_that_lack_their_full_stop_are_not_glued_together():
    lines = ["我十六岁进了纺织厂那时候什么都不懂", "师傅对我要求很严天天五点就叫我起来", "后来就评上先进了。"]
    assert sentences("\n".join(lines), "a.txt") == [lines[0] + "。", lines[1] + "。", lines[2]]


def test_no_comma_or_break_goes_inside_a_word_that_a_cue_cut():
    assert sentences(srt("儿子送我到机", "场坐飞机")) == ["儿子送我到机场坐飞机。"]
    assert all(
        "机场" in text for text in sentences(srt(*["那天一大早儿子就开着车送我们老两口到机", "场去赶头一班飞机"] * 3))
    )
    assert sentences(srt("今年八十二", "三月的生日")) == ["今年八十二，三月的生日。"]
    assert sentences(srt("春节快过", "去年没回家")) == ["春节快过，去年没回家。"]
    assert sentences(srt("要注意身体", "健康最要紧")) == ["要注意身体，健康最要紧。"]


def test_running_text_breaks_between_statements():
    statements = ["我小时候住在河东的一个小村子里院子里有两棵枣树", "他每次从镇上的供销社回来都带几块水果糖给孩子"] * 6
    result = sentences("".join(statements), "a.txt")
    assert len(result) > 3 and all(text.startswith(("我小时候", "他每次")) for text in result)


@pytest.mark.parametrize("ending", ["", "。" + "好。" * 40])
@pytest.mark.parametrize("words", ["枣", "母亲把枣晒干", "花了5,000块买iPhone", "买 Apple Watch Series 和 "])
def test_running_text_gives_no_sentence_over_80_characters(words, ending):
    result = sentences(srt(words * 100 + ending))
    assert max(map(len, result)) <= 80
    for whole in ("母亲", "5,000", "iPhone", "Watch"):
        assert sum(text.count(whole) for text in result) == 100 * words.count(whole)
