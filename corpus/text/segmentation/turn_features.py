"""What the words and times of speech say about who is speaking, as named features."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from operator import add
from statistics import median
from sys import intern

from corpus.text.characters import NOT_ALPHANUMERIC
from corpus.text.records import Record
from corpus.text.segmentation.marks import CONTINUING, DANGLING
from corpus.text.segmentation.pieces import Piece, pause_ms

Features = tuple[str, ...]

# Words that count anywhere in a piece. Of two that start alike, the longer one counts.
WORDS = {
    "polite you": "您",
    "you": "你 侬 恁",
    "rhetorical you": "你看 你说 你想 你讲 你知道 你像 你就 你要 你不 侬讲 知道吧 晓得伐",
    "I": "我 俺 阿拉",
    "hedge": "我看 我听说 听说 我感觉 我觉得 我以为 我还以为 我估计 感觉 看着 看起来 看上去 看得出",
    "reported speech": "我说 他说 她说 我讲 他讲 我跟你",
    "they": "他 她 人家",
    "address": "大爷 大妈 阿姨 叔叔 大叔 爷叔 大哥 大姐 老爷子 老人家 奶奶 爷爷 老先生 老伯 阿婆 阿哥 大娘 老师傅",
    "question word": "什么 啥 怎么 咋 哪 谁 为什么 为啥",
    "asks how": "多少 多大 多久 多长时间 几个 几岁 几年 几点 几间 怎么样 咋样 是不是 有没有 高寿 贵庚 请问",
    "no question": "没什么 没啥 什么的 啥的 什么都 啥都 什么也 啥也 那什么 哪都 不怎么 没怎么 怎么说 没多少 好几个",
    "topic": "退休金 养老金 工龄 年纪 岁数 身体 待遇 保养 秘诀 从事 平时 年轻时 年轻的时候 今年 老伴 子女",
    "praise": "真棒 真好 真是 厉害 不容易 不简单 不错 挺好 蛮好 精神 硬朗 福气 幸福 孝顺 心态 气色 了不起 不像 看不出 "
    "这么 够棒 太好了 太棒了 难得 羡慕",
    "wish": "祝您 祝你 保重 长寿 健康 谢谢您 再见 打扰 注意",
    "restating": "等于 属于 相当于 也就是说 就是说 意思 应该 肯定 确实 也算",
    "story": "后来 完了 然后 那会 那时 那个时候 原来 以后 结果 反正 因为 所以 辰光",
    "negation": "不 没",
    "laughter": "哈哈 呵呵",
    "narration": "朋友们 大家好 个视频 期视频 网友 粉丝们 观众 关注 留言 评论区 分享到 不见不散 下期 本期 听听 这位 "
    "一位 如果是您 各位 屏幕前 我们来到 我来到 偶遇 大家看 大家觉得",
}
FEATURE_OF_WORD = {word: feature for feature, words in WORDS.items() for word in words.split()}
WORD = re.compile("|".join(sorted(FEATURE_OF_WORD, key=len, reverse=True)))
NUMBER = re.compile(r"\d|[二三四五六七八九]十|十[一二三四五六七八九几多]|[两三四五六七八九][百千万个年]")
# The first pattern that fits counts.
OPENINGS = {
    "opens with then you": "[哦噢啊嗯好对是哎]{0,2}那么?[您你侬]",
    "opens with oh": "[哦噢喔]",
    "opens with wow": "哎[呦哟]|[呦哟嚯哇嘿]",
    "opens with yes": "对|是[的啊是呀]|没错",
    "opens with ah": "啊",
    "opens with a filler": "[嗯哎唉呃嗨]",
    "opens with then": "那(?![个时会边里些年])",
    "opens with you": "[您你]",
    "opens with I": "[我俺]",
    "opens with no": "[不没]",
    "goes on": CONTINUING.pattern,
}
ENDINGS = {
    "ends with a tag": "(?:[是对]吧|是吗|是不是?|对不对|对伐|呗|等于是)$",
    "ends with ma": "[吗伐]$",
    "ends with ba": "吧$",
    "ends with ne": "呢$",
    "ends with a": "啊$",
    "ends with ya": "呀$",
    "ends with le": "了$",
    "ends with de": "的$",
    "ends with of course": "嘛$",
    "ends with a response": "[哦噢嗯哎对]$",
    "dangles": DANGLING.pattern,
}
OPENING = re.compile("|".join(f"({pattern})" for pattern in OPENINGS.values()))
ENDING = re.compile("|".join(f"({pattern})" for pattern in ENDINGS.values()))
OPENING_NAMES = tuple(OPENINGS)
ENDING_NAMES = tuple(ENDINGS)
LONGEST_ENDING = 3
BACKCHANNEL = re.compile("(?![的个吗吧])(?:[嗯哦噢啊哎唉呦哟呀哈呵对是好]|[那这]?倒是|这样|没错|[的个吗吧])+")
# By its first character.
BACKCHANNEL_KINDS = {"哈": "only laughter", "呵": "only laughter", "哦": "only oh", "噢": "only oh", "好": "only okay"}
QUESTIONS = frozenset(["question", "question mark", "asks how", "ends with ma"])
GREETING = re.compile("(?:朋友们|大家)好")
COMMON_CHARACTERS = frozenset("的了啊是我你您这那")  # two pieces share these by chance
# Each list of limits, with the name of what lies below, between and above them.
LENGTHS = (4, 7, 11, 15), ("very short", "short", "", "long", "very long")
DURATIONS_MS = (700, 1400, 2100, 2800), ("very brief", "brief", "", "lasting", "very lasting")
PAUSES_MS = (40, 500, 1000), ("no pause", "short pause", "pause", "long pause")
# The time for each character, against the document's median. Older speakers are slower than their interviewers.
PACES = (0.88, 1.15), ("fast", "", "slow")
PACE_RATIOS = (1.13, 1.35), ("same pace", "", "other pace")  # of the slower of two pieces to the faster
# In pieces:
LONGEST_INTRODUCTION = 40
LONGEST_SUMMARY = 12
NARRATION_REACH = 8
TEASER_REACH = 1000
ECHO_REACH = 30  # characters on either side of a boundary


def features_of(pieces: Sequence[Piece]) -> tuple[list[Features], list[Features]]:
    """Those of each piece, and those of each boundary between two pieces."""
    texts = [piece.plain if piece.plain.isalnum() else NOT_ALPHANUMERIC.sub("", piece.plain) for piece in pieces]
    names = [_wording(piece, text) for piece, text in zip(pieces, texts, strict=True)]
    _add_manner_of_address(names)
    _add_places(names, texts)
    boundaries = [_boundary(*pair) for pair in zip(pieces, pieces[1:], texts, texts[1:], strict=False)]
    _add_exchanges(names, boundaries)
    _add_paces(names, boundaries, pieces)
    return _as_features(names), _as_features(boundaries)


def _as_features(names: list[list[str]]) -> list[Features]:
    """Equal ones share a tuple, since a long document has few combinations. It empties the list, to free it early."""
    without_blanks = cache(lambda found: tuple(filter(None, found)))
    features = [without_blanks(tuple(found)) for found in names]
    names.clear()
    return features


def _wording(piece: Piece, text: str) -> list[str]:
    if BACKCHANNEL.fullmatch(text):
        return ["backchannel", BACKCHANNEL_KINDS.get(text[0], "")]
    names = sorted({FEATURE_OF_WORD[word] for word in WORD.findall(text)})
    if (opening := OPENING.match(text)) and opening.lastindex:
        names.append(OPENING_NAMES[opening.lastindex - 1])
    if (ending := ENDING.search(text[-LONGEST_ENDING:])) and ending.lastindex:
        names.append(ENDING_NAMES[ending.lastindex - 1])
    if piece.text.endswith(("？", "?")):
        names.append("question mark")
    elif piece.is_question:
        names.append("question")
    if NUMBER.search(text):
        names.append("number")
    names.append(_band(LENGTHS, len(text)))
    line = piece.source
    if line.start_ms is not None and line.end_ms is not None:
        names.append(_band(DURATIONS_MS, (line.end_ms - line.start_ms) * len(piece.text) / len(line.spoken_text)))
    return names


def _band(bands: tuple[Sequence[float], Sequence[str]], value: float) -> str:
    limits, names = bands
    return names[bisect(limits, value)]


def _add_manner_of_address(names: list[list[str]]) -> None:
    """Where the interviewer says 您, it is mostly the subject who says 你."""
    with_you = [piece_names for piece_names in names if "you" in piece_names]
    if sum("polite you" in piece_names for piece_names in names) > len(with_you):
        for piece_names in with_you:
            piece_names[piece_names.index("you")] = "you beside polite you"


def _add_places(names: list[list[str]], texts: Sequence[str]) -> None:
    """A narrator introduces an interview and sums it up, so a formula counts for all that lies beyond it.

    Above the narrator's greeting there is often a teaser, which is a few lines from later on."""
    formulas = [index for index, piece_names in enumerate(names) if "narration" in piece_names]
    introduction = [index for index in formulas if index < min(LONGEST_INTRODUCTION, len(names) / 3)]
    summary = [index for index in formulas if index >= max(len(names) - LONGEST_SUMMARY, 2 * len(names) / 3)]
    body_start = introduction[-1] + 1 if introduction else 0
    body_end = summary[0] if summary else len(names)
    greeting = next((index for index in introduction if GREETING.search(texts[index])), 0)
    body = "".join(texts[body_start : body_start + TEASER_REACH])
    for index, piece_names in enumerate(names):
        if index < body_start:
            is_teaser = index < greeting or _is_quoted(texts[index], body)
            piece_names.append("teaser" if is_teaser else "in the introduction")
        elif index >= body_end:
            piece_names.append("in the summary")
        elif (introduction and index < body_start + NARRATION_REACH) or (
            summary and index >= body_end - NARRATION_REACH
        ):
            piece_names.append("near narration")
        else:
            piece_names.append("in the body")


def _is_quoted(text: str, body: str) -> bool:
    triples = [text[start : start + 3] for start in range(min(len(text), ECHO_REACH) - 2)]
    return 2 * sum(triple in body for triple in triples) > len(triples)


def _add_exchanges(names: list[list[str]], boundaries: list[list[str]]) -> None:
    """What follows what. A backchannel is an answer after a question, and the listener's after anything else."""
    kinds = [_kind(piece_names) for piece_names in names]
    for piece_names, boundary, before, kind in zip(names[1:], boundaries, kinds, kinds[1:], strict=False):
        boundary.append(intern(f"{before} then {kind}"))
        if kind == "backchannel":
            piece_names.append("answering backchannel" if before in ("question", "you") else "listening backchannel")


def _kind(names: list[str]) -> str:
    if "backchannel" in names:
        return "backchannel"
    if not QUESTIONS.isdisjoint(names) or "ends with a tag" in names:
        return "question"
    if "polite you" in names or "you" in names:
        return "you"
    return "I" if "I" in names else "remark"


def _add_paces(names: list[list[str]], boundaries: list[list[str]], pieces: Sequence[Piece]) -> None:
    paces = [_pace(piece.source) for piece in pieces]
    if not all(paces):
        return
    usual = median(paces)
    for piece_names, pace in zip(names, paces, strict=True):
        piece_names.append(_band(PACES, pace / usual))
    for boundary, before, after in zip(boundaries, paces, paces[1:], strict=False):
        boundary.append(_band(PACE_RATIOS, max(before / after, after / before)))


def _pace(line: Record) -> float:
    """Milliseconds for each character, or 0 without times. One usual character more steadies a short line's."""
    if line.start_ms is None or line.end_ms is None:
        return 0.0
    return (abs(line.end_ms - line.start_ms) + 200) / (len(line.spoken_text) + 1)


def _boundary(before: Piece, after: Piece, left: str, right: str) -> list[str]:
    names = ["boundary"]
    if before.source is after.source:
        names.append("within a line")
    elif after.source.opens_turn:
        names.append("dash")
    elif before.source.end_ms is not None and after.source.start_ms is not None:
        names.append(_band(PAUSES_MS, pause_ms(before, after)))
    if before.ends_within_word:
        names.append("within a word")
    left, right = left[-ECHO_REACH:], right[:ECHO_REACH]
    left_characters, right_characters = set(left), set(right)
    if shared := left_characters & right_characters:
        names.append(_echo(left, right))
        if count := len(shared - COMMON_CHARACTERS):
            fewest = min(len(left_characters), len(right_characters))
            names.append("same characters" if 2 * count >= fewest else "shared character")
    return names


def _echo(left: str, right: str) -> str:
    """A listener repeats what they heard, and an answer repeats the question's words."""
    shared = len([pair for pair in map(add, right, right[1:]) if pair in left])
    if not shared:
        return ""
    if 2 * shared >= len(right) - 1:
        return "echo"
    return "partial echo" if shared > 1 or right[:2] in left else "shared word"
