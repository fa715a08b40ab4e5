"""Files as real tools write them."""

import random

import pytest

from corpus.base.errors import Refusal
from corpus.formats.transcript import Shape
from corpus.text.segmentation import segment
from tests.files import read, said
from tests.scenes import jsonl, srt
from tests.tool_files import ASK, FILES, MILL, SHIFT, as_json, rewrite, task, timed_lines


def timed(transcript):
    return [(record.speaker, record.start_ms, record.spoken_text) for record in transcript.records]


def dialogue(asker, speaker):
    return [(asker, 2000, ASK), (speaker, 4200, MILL)]


# By file: its lines, and words from the note on what was changed.
EXPECTED = {
    "prefixes.srt": ([("SPEAKER_00", 50, ASK), ("SPEAKER_01", 1100, MILL), ("SPEAKER_01", 2150, SHIFT)], "speakers"),
    "dashes.srt": ([("", 50, f"{MILL}。"), ("", 50, SHIFT), ("", 1100, "-5度也得去")], "Dashes"),
    "rolling.srt": ([("", 50, ASK), ("", 1100, MILL), ("", 3200, SHIFT)], "rolling"),
    "layers.ass": ([("", 2000, MILL), ("", 4000, MILL)], "1 in all, on line 4"),
    "song.lrc": ([("", 2000, MILL), ("", 4000, SHIFT), ("", 9000, MILL)], "[ar:无名]"),
    "headings.txt": ([("张三", 2000, f"{ASK}？"), ("李四", 4000, f"{MILL}。")], ""),
    "magicdata.txt": (dialogue("G01", "G02"), "[LAUGHTER]"),
    "talk.cha": ([("INV", 2000, f"{ASK}？"), ("PAR", 4200, "呃我在我在纺纺织厂挡车。")], "on line 7"),
    "sensevoice.json": ([("", None, f"{MILL}。")], "<|SAD|>"),
    "paraformer.json": ([("", 900, "挡车"), ("", 2000, "ok吧")], "Spaces"),
    "funasr.json": (dialogue("0", "1") * 2, ""),
    "funasr-0.json": (dialogue("0", "1"), ""),
    "dashscope.json": (dialogue("0", "1"), ""),
    "wenet.json": (dialogue("0", "1") * 2, ""),
    "whisper.csv": (dialogue("", ""), "as milliseconds"),
    "project-1.json": ([("", None, f"呃{MILL}。")], "become reviews"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_tools_file_gives_its_speech_and_says_what_was_changed(name):
    lines, note = EXPECTED[name]
    transcript = read(name, FILES[name])
    assert timed(transcript) == lines
    assert note in " ".join(transcript.notes)
    assert timed(read(name, FILES[name].replace("\n", "\r\n").encode("utf-16"))) == lines


def test_a_dash_ends_the_sentence_before_it():
    lines = read("a.srt", srt("您坐", ">> 好", "- 喝水\n- 不渴")).records
    assert [sentence.spoken_text for sentence in segment(lines)] == ["您坐。", "好。", "喝水。", "不渴。"]


@pytest.mark.parametrize(
    "cues",
    [
        ["他说：走吧", "他说：不走", "第一：没钱"],
        ["奶奶：这是我孙子", MILL, SHIFT],
        ["早上 6:30 出门", "早上 6:30 到厂"],
        ["配料：盐", "配料：糖", "秘诀：火要大", "秘诀：油要热", MILL],
        ["记住：别熬夜", MILL, "记住：多喝水"],
        ["[老伴]走了", "[老伴]是工人", MILL],
        ["3.5, 4.5 都可以", MILL],
        [MILL, MILL, f"{MILL}\n{SHIFT}"],
        [f"国营商店\n{MILL}", f"国营商店\n{SHIFT}", f"国营商店\n{ASK}"],
    ],
)
def test_cues_that_only_resemble_a_convention_stay_as_they_are(cues):
    transcript = read("a.srt", srt(*cues))
    assert (said(transcript), transcript.notes) == ([("", cue) for cue in cues], ())


def test_the_only_named_speaker_does_not_get_the_other_cues():
    assert [speaker for speaker, _text in said(read("a.srt", srt("记者：多大了", "八十", "记者：真好")))] == [
        "记者",
        "",
        "记者",
    ]


def test_any_display_name_is_a_speaker_where_every_cue_has_one():
    transcript = read("a.srt", srt(f"张三: {ASK}", f"老李的iPad: {MILL}", "张三: 哦"))
    assert list(transcript.offer.speakers) == ["张三", "老李的iPad"]


def test_a_nickname_that_takes_turns_is_a_speaker():
    cues = [f"阿毛：{ASK}", f"豆豆：{MILL}", SHIFT, SHIFT + "多", "哦"] * 3
    assert list(read("a.srt", srt(*cues)).offer.speakers) == ["阿毛", "豆豆"]


def test_a_prefix_may_follow_a_mark_for_a_sound():
    transcript = read("a.srt", srt(f"张三：{ASK}", f"[音乐] 李四：{MILL}"))
    assert said(transcript) == [("张三", ASK), ("李四", f"[音乐] {MILL}")]


def test_a_typed_transcript_with_times_is_not_taken_for_lyrics_or_headings():
    turns = "".join(f"[00:{n:02}.20] {'问答'[n % 2]}：{MILL}\n" for n in range(20))
    assert said(read("a.txt", f"访谈记录\n{turns}")) == [("问", MILL), ("答", MILL)] * 10
    two_tapes = f"[00:01.20] {ASK}\n[00:09.20] {MILL}\n[00:01.50] {SHIFT}\n"
    assert said(read("a.txt", two_tapes)) == [("", ASK), ("", MILL), ("", SHIFT)]
    assert not read("a.txt", f"[00:01 听不清] {ASK}\n[00:05 听不清] {MILL}\n").offer.speakers


def test_a_plus_that_is_said_is_not_magicdatas_mark():
    assert said(read("a.txt", "[2.0,3.8]\tG01\t女\t学C++和1+1吧+\n")) == [("G01", "学C++和1+1吧")]


def test_the_user_can_overrule_a_prefix():
    assert said(read("a.srt", srt("问：好吗", "答：好"), not_speakers=["问", "答"])) == [
        ("", "问：好吗"),
        ("", "答：好"),
    ]
    assert said(read("a.srt", srt("奶奶：好", "走"), speakers={"奶奶": "甲"})) == [("甲", "好"), ("", "走")]


@pytest.mark.parametrize("seed", range(20))
def test_rolling_captions_give_back_every_line_even_one_said_twice(seed):
    generator = random.Random(seed)
    lines = [ASK, *generator.choices([MILL, SHIFT, "对", "后来呢"], k=generator.randint(3, 30))]
    cues = [lines[0]]
    for index in range(1, len(lines)):
        if generator.random() < 0.5:
            cues.append(lines[index - 1])
        cues.append("\n".join(lines[index - 1 : index + 1]))
    assert [record.spoken_text for record in read("a.srt", srt(*cues)).records] == lines


@pytest.mark.parametrize("seed", range(20))
def test_the_unit_of_times_follows_from_any_rate_of_speech(seed):
    generator = random.Random(seed)
    now = generator.randrange(20_000_000)
    lines = []
    for _index in range(generator.randint(1, 8)):
        text = "话" * generator.randint(2, 40)
        start = now + generator.randrange(3000)
        now = start + len(text) * generator.randint(100, 900)
        lines.append((text, start, now))
    for unit in (1, 1000):
        rows = [{"text": text, "start": start / unit, "end": end / unit} for text, start, end in lines]
        table = "text,start,end\n" + "".join(f'{row["text"]},"{row["start"]:,}","{row["end"]:,}"\n' for row in rows)
        files = {"a.jsonl": jsonl(rows), "a.json": as_json({"segments": rows}), "a.csv": table}
        for name, data in files.items():
            assert [(r.spoken_text, r.start_ms, r.end_ms) for r in read(name, data).records] == lines, (name, unit)


def test_times_that_fit_no_unit_are_reported():
    assert "neither as seconds nor as milliseconds" in read("a.csv", f"text,start,end\n{MILL},0,28000\n").notes[0]


@pytest.mark.parametrize("time", ["00:00:01,100.0000001", "00:00:01,1000000001", "00:00:01.100000"])
def test_a_time_may_have_a_long_fraction(time):
    assert read("a.srt", srt("一", "二").replace("00:00:01,100", time)).records[1].start_ms == 1100


@pytest.mark.parametrize(
    "line",
    [
        f'<p begin="1s" end="3s">{MILL}</p>',
        f"{{25}}{{75}}{MILL}",
        f"0:00:01.000,0:00:03.000\n{MILL}\n",
        f"[{{'key': 'a', 'text': '{MILL}'}}]",
        f'"[2.0,3.8]",G01,"男,普通话",{MILL}',
        f"rec1 1 0.52 0.31 {MILL}",
    ],
)
def test_unknown_markup_is_refused_with_its_cause(line):
    with pytest.raises(Refusal, match=r"Line \d: .* would be imported as speech"):
        read("a.txt", f"{line}\n{line}\n")


@pytest.mark.parametrize(
    ("name", "ending", "cause"),
    [
        ("talk.cha", "挡车\n", "Line 11: .* must begin with a speaker"),
        ("magicdata.txt", "[7.0,\t挡车\n", "Line 4: .* needs"),
    ],
)
def test_a_broken_line_is_named(name, ending, cause):
    with pytest.raises(Refusal, match=cause):
        read(name, FILES[name] + ending)


def test_several_text_areas_without_a_rewrite_are_refused_by_name():
    export = [task(1, MILL, [{"result": [rewrite("甲", "first"), rewrite("乙", "second")]}])]
    with pytest.raises(Refusal, match="several text areas: first, second"):
        read("a.json", as_json(export))


def test_an_export_without_rewrites_gives_its_texts_and_says_so():
    transcript = read("a.json", as_json([task(1, MILL, [{"result": []}])]))
    assert said(transcript) == [("", MILL)] and "extra column only" in transcript.notes[0]


def test_a_time_may_have_spaces_between_thousands_and_a_decimal_comma():
    assert read("a.csv", f"text;start;end\n{MILL};1 200,5;1 202,5\n").records[0].start_ms == 1_200_500


def test_a_space_in_magicdatas_description_does_not_start_the_words():
    assert said(read("a.txt", f"[2.0,3.8]\tG01\t女, 上海话\t{MILL}\n")) == [("G01", MILL)]


def test_recordings_are_documents_and_short_clips_are_sentences():
    assert [record.document for record in read("a.json", FILES["funasr.json"]).records] == ["甲", "甲", "乙", "乙"]
    clips = read("a.jsonl", jsonl([{"key": "u0", "text": ""}, *({"key": k, "text": f"<|zh|>{MILL}"} for k in "ab")]))
    assert (clips.shape, [(r.id, r.spoken_text) for r in clips.records]) == (Shape.ROWS, [("a", MILL), ("b", MILL)])


def test_channels_are_merged_by_time():
    channels = [{"sentences": [line]} for line in reversed(timed_lines("begin_time", "end_time", "sentence_id"))]
    assert timed(read("a.json", as_json({"transcripts": channels}))) == dialogue("channel 1", "channel 0")


def test_word_times_that_do_not_match_are_reported():
    transcript = read("a.json", as_json([{"key": "a", "text": MILL, "timestamp": [[0, 200]]}]))
    assert timed(transcript) == [("", None, MILL)] and "do not match" in transcript.notes[0]


def test_a_kaldi_id_without_its_space_must_be_built_like_the_others():
    lines = "A01_001 一\nA01_002 二\nA01_003 三\n"
    assert read("text", lines + "A01_004四\n").records[-1].id == "A01_004"
    with pytest.raises(Refusal, match="Line 4"):
        read("text", lines + "A01_00480岁\n")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("我們那時候一個月的房租是€30，現在漲了很多。", "cp950"), ("我们那时候住在ａ栋，现在房租涨了很多。", "gb18030")],
)
def test_the_bytes_of_cp950s_euro_sign_are_read_by_the_files_encoding(text, encoding):
    assert said(read("a.txt", text.encode(encoding))) == [("", text)]
