import json
import random
import re
from collections import Counter

import pytest

from corpus.text import non_speech
from corpus.text.records import Record
from corpus.text.segmentation import segment
from llm_jobs.text.word_stream import words
from tests.files import read

TALK = ["我在这条街上修鞋", "干了三十多年", "早上六点出摊", "天黑了才回家", "孩子都在外地", "过年才能见一面"]


def timed(texts):
    return [Record(text, start_ms=1000 * n, end_ms=1000 * n + 950) for n, text in enumerate(texts)]


def speech(texts, put_back=()):
    lines = timed(texts)
    return [line.spoken_text for line in non_speech.lines_without(lines, non_speech.find(lines), put_back)]


@pytest.mark.parametrize("layout", ["顺发五金店 {}", "{} 顺发五金店", "顺发五金店\n{}", "SPORT {}", "{}\nGood Luck"])
def test_lettering_in_every_cue_is_taken_out_and_can_be_put_back(layout):
    cues = [layout.format(text) for text in TALK]
    assert speech(cues) == TALK
    assert speech(cues, ["lettering"]) == cues


def test_misread_lettering_goes_and_the_speech_next_to_it_stays():
    cues = ["您好\nRIVERSIDE", "走吧\nRIVER5IDE\nCLB", "IVERSID 70 岁了", "RIVERSIDE CT 做过了", "RIVERSIDE", "OK"]
    assert speech(cues) == ["您好", "走吧", "70岁了", "CT 做过了", "OK"]


def test_a_number_plate_goes_also_where_its_letters_were_missed():
    cues = [*(f"{text}\nAB1357" for text in TALK), "1357 走吧", "357", "1957 年生的"]
    assert speech(cues) == [*TALK, "走吧", "1957年生的"]


def test_a_sign_that_someone_reads_out_stays_once():
    cues = [f"顺发五金店 {text}" for text in [*TALK, "顺发五金店", "这就是顺发五金店"]]
    assert speech(cues)[-2:] == ["顺发五金店", "这就是顺发五金店"]


@pytest.mark.parametrize(
    "cues",
    [
        [f"那时候 {text}" for text in TALK],
        [f"对对对 {text}" for text in TALK],
        [f"张师傅： {text}" for text in TALK],
        [f"iPhone {text}" for text in TALK],
        [*(f"NASA {text}" for text in TALK), "后来 NASA 又来了"],
        ["儿子给我买了\niPad", "天天看\niPad", "iPad 比电视好"],
        [f"退休金 {words}" for words in ("不 多", "够 花", "涨 了", "按 月 发", "我 存 着")],
        ["您好\nHow are you", "我很好\nI am fine thank you", "再见\nsee you later"],
        ["我一个月\n3000", "老伴是\n2000", "儿子挣\n8000", "房租要\n3000"],
        [TALK[0]] * 3,
        ["对"] * 6,
        ["哈" * 30, "是的" * 15, "1000000000000000000000000000"],
        ["调到兰(州)棉(纺厂)", "我喜欢音乐", "♪ 东方红 ♪"],
        ["住在701, 702", "有300, 400", "数到1, 2, 300", "1. 100个人来了", "一共20 三个人分"],
        [f"王阿姨 {text}" for text in TALK * 2],
        *([f"{words} {text}" for text in TALK] for words in ("年轻人", "基本上", "退休金", "常回家看看", "IBM")),
        [f"然后呢 {text}{n}" if n % 2 else text for n, text in enumerate(TALK * 4)],
        [f"{text} GPT-{model}" for text, model in zip(TALK, ["3", "4", "4o", "4", "5", "3"], strict=True)],
        ["我买了一个\niPhone 12", "他用的是\niPhone 13", "现在出了\niPhone 15"],
        ["我们那时候去\nNASA", "他后来进了\nNASA", "NASA\n是个好地方"],
        ["南无阿弥陀佛"] * 4,
        ["我们听（音乐）的时候", "那叫noise（噪音）", "噪音(noise)"],
    ],
)
def test_speech_that_looks_like_something_else_stays(cues):
    assert speech(cues) == cues


def test_a_loop_leaves_its_first_line():
    assert speech([TALK[0], *["感谢大家收看"] * 7, TALK[1]]) == [TALK[0], "感谢大家收看", TALK[1]]
    assert speech(["感谢大家收看，" * 8]) == ["感谢大家收看，"]
    chorus = [Record("祝您生日快乐", speaker=name) for name in "甲乙丙丁"]
    assert non_speech.find(chorus) == []


def test_a_short_word_is_a_loop_only_without_pauses():
    assert speech(["对"] * 12) == ["对"]
    assert non_speech.find([Record("对", start_ms=5000 * n, end_ms=5000 * n + 400) for n in range(12)]) == []
    assert non_speech.find([Record("对")] * 12) == []


def test_sounds_go_by_kind_or_one_by_one():
    cues = ["- [音乐]", "好啊（笑），走吧", "是啊，【掌聲】，谢谢", "♪♪", "17[Music]18"]
    assert speech(cues) == ["好啊，走吧", "是啊，谢谢", "17 18"]
    assert speech(cues, ["（笑）"])[0] == "好啊（笑），走吧"


def test_spaces_go_from_numbers():
    cues = ["涨到5, 000多", "她17 岁", "她 17 岁走了 3.5 公里", "1, 000, 000 块"]
    assert speech(cues) == ["涨到5,000多", "她17岁", "她17岁走了3.5公里", "1,000,000块"]
    assert speech(cues, ["spaces"]) == cues


def characters(texts):
    return Counter("".join("".join(texts).split()))


def reported(removals, put_back=()):
    findings = non_speech.findings_of(removals, put_back)
    return [item.text * item.count for item in findings if item.kind != "spaces" and not item.put_back]


def test_kept_and_reported_text_is_all_the_text():
    parts = [*TALK, "顺发五金店", "SPORT", "SP0RT", "[音乐]", "（笑）", "♪", "5, 000", "17 岁", "𠮷", "谢谢收看" * 7]
    kinds_seen = set()
    for seed in range(200):
        rng = random.Random(seed)
        cues = []
        for _ in range(rng.randint(1, 25)):
            cue = "".join(
                part + rng.choice(["", " ", " ", "\n", "，"]) for part in rng.sample(parts, rng.randint(1, 5))
            )
            cues += [cue.strip()] * rng.choice([1, 1, 1, 2, 5])
        lines = timed(cues)
        removals = non_speech.find(lines)
        kinds_seen |= {removal.kind for removal in removals}
        names = sorted({*non_speech.KINDS, *(removal.text for removal in removals)})
        put_back = rng.sample(names, rng.randint(0, 3))
        kept = non_speech.lines_without(lines, removals, put_back)
        texts = [line.spoken_text for line in kept]
        assert characters(texts) + characters(reported(removals, put_back)) == characters(cues), seed
        assert non_speech.lines_without(lines, removals, non_speech.KINDS) == lines, seed
        sentences = [sentence.spoken_text for sentence in segment(kept)]
        assert words("\n".join(sentences)) == words("\n".join(texts)), seed
    assert kinds_seen == set(non_speech.KINDS)


def test_real_subtitles_keep_their_known_counts_and_lose_the_shirt(shared):
    known = json.loads((shared / "expected.json").read_bytes())["files"]
    subtitles = {name: entry for name, entry in known.items() if entry["format"] in ("srt", "vtt") and entry["bytes"]}
    texts = {}
    for name, entry in subtitles.items():
        lines = read(name, (shared / name).read_bytes()).records
        removals = non_speech.find(lines)
        texts[name] = "".join(sentence.spoken_text for sentence in segment(non_speech.lines_without(lines, removals)))
        assert len(re.findall("[\u4e00-\u9fff]", texts[name] + "".join(reported(removals)))) == entry["cjk"], name
    assert not re.search("[a-z]|1893", texts["elderly-srt/test338.srt"])
