import pytest

from corpus import formats
from corpus.base.errors import Refusal
from tests.scenes import srt

ASS_HEAD = "[Script Info]\nTitle: t\n\n[Events]\nFormat: Layer, Start, End, Style, Name, ML, MR, MV, Effect, Text\n"


def read(name, text):
    return formats.read(name, text.encode()).records


def texts(name, text):
    return [record.spoken_text for record in read(name, text)]


def test_srt_keeps_times_and_two_line_cues():
    first, second = read("a.srt", srt("你好", (2000, "第一行\n第二行")))
    assert (first.spoken_text, first.start_ms, first.end_ms) == ("你好", 50, 1050)
    assert (second.spoken_text, second.start_ms, second.line) == ("第一行\n第二行", 3050, 6)


def test_speech_that_is_only_digits_is_not_a_cue_number():
    assert texts("a.srt", srt("您多大", "3", "对\n91", "高寿\n5")) == ["您多大", "3", "对\n91", "高寿\n5"]


def test_only_real_markup_is_removed():
    text = srt("<i>轻声</i>{\\an8}说", "a<b且c>d", "{笑}好", '<font color="red">红</font> & 绿')
    assert texts("a.srt", text) == ["轻声说", "a<b且c>d", "{笑}好", "红 & 绿"]


@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", " \r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", ".").replace("00:00:", "0:00:"),
        lambda text: "访谈记录\n\n" + text,
        lambda text: text.replace("你", "你\u200b"),
    ],
)
def test_untidy_srt_reads_as_the_clean_one(untidy):
    clean = srt("你好", "91", "再见")
    rows = [[(r.spoken_text, r.start_ms, r.end_ms) for r in read("A.SRT", text)] for text in (untidy(clean), clean)]
    assert rows[0] == rows[1]


def test_subtitles_saved_as_txt_are_still_subtitles():
    assert texts("a.srt.txt", srt("你好")) == ["你好"]


@pytest.mark.parametrize("broken", ["00:00:01,100 --> 00:0x:02,100", "00:00:01,100 00:00:02,100", "00:00:01,100 -->"])
def test_a_broken_time_line_is_named(broken):
    with pytest.raises(Refusal, match=r"Line 6: .* valid time line"):
        read("a.srt", srt("一", "二", "三").replace("00:00:01,100 --> 00:00:02,100", broken))


def test_a_cue_without_its_time_line_is_named():
    with pytest.raises(Refusal, match="Line 6: Cue 2 has no valid time line"):
        read("a.srt", srt("一", "二", "三").replace("00:00:01,100 --> 00:00:02,100\n", ""))


def test_vtt_notes_ids_and_tags_are_not_speech():
    records = read(
        "a.vtt",
        "WEBVTT - 标题\nKind: captions\n\nNOTE 备注\n还是备注\n\nSTYLE\n::cue { color: red }\n\n"
        "intro\n00:01.000 --> 00:02.500 line:15%\n<v 甲>你<00:01.500><c.x>好</c> &amp; R&notes &lt;b&gt;\n"
        "<v.loud 乙>在呢</v>\n\nNOTE 又一条\n\n01:00:03.000 --> 01:00:04.000\n再见\n",
    )
    assert [(r.speaker, r.spoken_text, r.start_ms) for r in records] == [
        ("甲", "你好 & R&notes <b>", 1000),
        ("乙", "在呢", 1000),
        ("", "再见", 3_603_000),
    ]


def test_ass_gives_dialogue_without_overrides_comments_or_drawings():
    records = read(
        "a.ass",
        ASS_HEAD + "Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,注释\n"
        "Dialogue: 0,0:00:01.00,0:00:02.50,Default,甲,0,0,0,,{\\an2}你好,朋友\\N再见\n"
        "Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9\n",
    )
    assert [(r.speaker, r.spoken_text, r.end_ms) for r in records] == [("甲", "你好,朋友\n再见", 2500)]


@pytest.mark.parametrize("line", ["0,bad,0:00:02.50,Default,,0,0,0,,你好", "0,0:00:01.00,0:00:02.50,Default,你好"])
def test_a_broken_ass_line_is_named(line):
    with pytest.raises(Refusal, match="Line 6: A Dialogue line"):
        read("a.ass", f"{ASS_HEAD}Dialogue: {line}\n")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", "1\n00:00:01 – 00:00:03\n十七岁\n\n" + srt("进厂")),
        ("a.srt", "1\n十七岁\n\n" + srt("进厂")),
        ("a.vtt", "WEBVTT\n\n00:01.000 -- 00:03.000\n十七岁\n\n00:04.000 --> 00:05.000\n进厂\n"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:03.000\n十七岁\n\n00:05.000 – 00:07.000\n进厂\n"),
    ],
)
def test_a_cue_with_broken_times_is_neither_dropped_nor_read_as_speech(name, text):
    with pytest.raises(Refusal, match=r"Line \d: .*time line"):
        read(name, text)


def test_cue_numbers_may_end_in_a_full_stop():
    assert texts("a.srt", srt("一", "二").replace("1\n", "1.\n").replace("2\n", "2.\n")) == ["一", "二"]
