"""What opens a speaker's turn in a typed transcript: `问：`, `张三：`, `Speaker 1 00:01:23` and the like."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from corpus.text import timestamps
from corpus.text.characters import simplified
from corpus.text.chinese_names import TITLE, is_name

CLOCK = r"\d{1,3}[:：]\d\d(?:[:：]\d\d)?(?:[.,]\d{1,3})?"  # 01:23, 00:01:23.5
# 01:23, [01:23], (01:23-01:30)
STAMP = rf"[\[(（【]? ?(?P<start>{CLOCK})(?: ?(?:-->|[-–—~～]) ?(?P<end>{CLOCK}))?(?: ?[\])）】])?"
NAME = r"(?P<name>[^\W\d_](?:[\w·.#-]|[ \u3000]{1,2}(?=\w)){0,23}?)"  # 张三, 张　三, Speaker 1
ASIDE = r"(?P<aside>\s{0,3}[（(][^（()）:：]{1,30}[)）])?"  # （笑）, （女，78岁）
COLON = r"\s{0,3}[:：︰﹕](?!//)(?!(?<=\d.)\d\d)"  # but not that of http:// or 6:30
# The ways to open a turn, each with whether it is so clear that any name repeated in it counts as a speaker.
OPENING_FORMS = [
    # 张三 00:01:23
    (re.compile(rf"{NAME}{ASIDE}(?:\s{{1,8}}|(?=[\[(（【])){STAMP}(?:{COLON}|(?=\s|$)|(?<!\d))"), True),
    # [00:01:23] 张三：
    (re.compile(rf"{STAMP}\s{{0,8}}{NAME}{ASIDE}{COLON}"), True),
    # 张三：, also numbered, in Markdown's bold, or with a time in brackets after it
    (re.compile(rf"(?:\d{{1,4}}[.、．)）] ?)?\**{NAME}{ASIDE}\**{COLON}\**(?: ?(?=[\[(（【]){STAMP})?"), True),
    # 00:01:23 张三, on a line of its own
    (re.compile(rf"{STAMP}\s{{0,8}}{NAME}$"), False),
    # 【张三】
    (re.compile(rf"[\[【] ?{NAME} ?[\]】][:：]?(?: ?{STAMP}(?=\s|$))?"), False),
    # 张三 and a tab
    (re.compile(rf"{NAME}\t"), False),
]
ANY_OPENING = re.compile(r"[:：︰﹕\[【\t]")  # a cheap filter: each of those forms has one of these
BARE_HOUR = re.compile(r"\s\d\d?[:：]\d\d$")
BARE_STAMP = re.compile(rf"{STAMP}(?:(?<!\d)|(?=\s|$))")
# A speaker who is named by a role, perhaps with a number: 问, 受访者2, 奶奶, Speaker A.
ROLE = re.compile(
    r"(?:[问答甲乙丙丁男女访受]|[a-z]|(?:采访|访谈|访问|受访|被访|被采访|调查|被调查|研究|提问|回答|讲述|口述|说话|发言|讲话|主持)"
    r"(?:[者人员]|对象)|记者|嘉宾|主持|旁白|博主|老人|家属|女儿|儿子|老伴|孙子|孙女|爸爸|妈妈|外公|外婆|姥姥|姥爷|"
    rf"{TITLE}|speaker|spk|interviewer|interviewee|participant|respondent|host|guest|question|answer)"
    r"[ _#]?(?:\d{1,3}|[一二三四五甲乙丙]|(?<![a-z])[a-z])?",
    re.IGNORECASE,
)
NUMBERED = re.compile(r"(?P<role>[问問答QA]) ?\d+")
# What comes before a colon within speech.
DISCOURSE = re.compile(r".+[说道讲问答想喊叫是]|[比例]如|第.+|首先|其次|最后|另外|总之|原因|结果|问题|注意?|备注|说明")
# The name of a field in the heading of a transcript: 访谈时间, 整理人, Date.
FIELD = re.compile(
    r".*(?:时间|日期|地点|时长|主题|标题|题目|编号|姓名|年龄|性别|籍贯|地区|职业|整理人?|记录[人员]?|转[写录][人员]?"
    r"|校对|来源|摘要|关键[词字]|许可|授权)|date|time|place|location|title|topic|duration|age|gender|notes?|keywords|source",
    re.IGNORECASE,
)
UNLIKE_A_NAME = re.compile("[的了着这那就]|^[我你您他她].")
# An aside with one of these describes the speaker, and is no part of the speech.
DESCRIPTION = re.compile(r"[\d男女岁歲]")
QUESTION_AND_ANSWER = [{"问", "答"}, {"問", "答"}, {"Q", "A"}]
LONGEST_CHINESE_NAME = 8


@dataclass(frozen=True, slots=True)
class TurnStart:
    name: str
    text: str
    start_ms: int | None = None
    end_ms: int | None = None
    is_clear: bool = True  # see OPENING_FORMS


def opening_of(line: str) -> TurnStart | None:
    """What may open a turn. Whether the name is a speaker's depends on the whole file."""
    if not ANY_OPENING.search(line):
        return None
    for form, is_clear in OPENING_FORMS:
        match = form.match(line)
        if not match:
            continue
        name = match["name"]
        if not name.isascii():
            name = "".join(name.split())
        text, start_ms, end_ms = _text_and_times(match)
        # 早上 6:30 就出门 is speech, unless 早上 is known to be a speaker.
        if text and BARE_HOUR.search(match[0]):
            is_clear = False
        aside = match.groupdict().get("aside") or ""
        if not DESCRIPTION.search(aside):
            text = aside.strip() + text
        return TurnStart(name, text, start_ms, end_ms, is_clear)
    return None


def stamp_of(line: str) -> TurnStart | None:
    """A time alone before the words."""
    match = BARE_STAMP.match(line)
    return TurnStart("", *_text_and_times(match)) if match else None


def _text_and_times(match: re.Match[str]) -> tuple[str, int | None, int | None]:
    parts = match.groupdict()
    text = match.string[match.end() :].strip()
    return text, timestamps.milliseconds(parts.get("start")), timestamps.milliseconds(parts.get("end"))


def is_role(name: str) -> bool:
    return bool(ROLE.fullmatch(simplified(name)))


def is_field(name: str) -> bool:
    return bool(FIELD.fullmatch(simplified(name))) and not is_role(name)


def is_person(name: str) -> bool:
    return is_role(name) or is_name(simplified(name))


def is_discourse(name: str) -> bool:
    return bool(DISCOURSE.fullmatch(simplified(name))) and not is_person(name)


def speakers_among(lines: Sequence[str]) -> dict[str, str]:
    """The prefixes that name a speaker, each with that speaker."""
    names = _speaker_names(lines)
    speakers = {name: name for name in names}
    # In 问1, 答1, 问2, 答2 the number counts the questions. A1 and A2 alone are two people.
    numbered = {match[0]: match["role"] for match in map(NUMBERED.fullmatch, names) if match}
    if set(numbered.values()) & {"问", "問", "Q"}:
        speakers |= numbered
    # Where there is a 问, a 答 is a speaker too.
    implied = {name: name for pair in QUESTION_AND_ANSWER if pair & set(speakers.values()) for name in pair}
    return implied | speakers


def _speaker_names(lines: Sequence[str]) -> set[str]:
    prefixes = set()
    clear_uses: Counter[str] = Counter()
    answering = set()
    for previous, line in pairwise(["？", *lines]):  # the first line counts as an answer
        opening = opening_of(line)
        if not opening:
            continue
        prefixes.add(opening.name)
        if opening.is_clear:
            clear_uses[opening.name] += 1
            if previous.endswith(("？", "?")):
                answering.add(opening.name)
    candidates = set(filter(_may_be_speaker, prefixes))
    repeated = {name for name in candidates if clear_uses[name] > 1}
    certain = set(filter(is_person, candidates))
    certain |= {name for name in repeated if not UNLIKE_A_NAME.search(simplified(name))}
    if not certain:
        return set()
    # Beside a known speaker, whoever speaks twice or answers a question is one too.
    return certain | repeated | {name for name in candidates & answering if len(name) <= 4 or name.istitle()}


def _may_be_speaker(name: str) -> bool:
    if is_field(name) or is_discourse(name):
        return False
    if name.isascii():
        return len(name.split()) <= 3
    return len(name) <= LONGEST_CHINESE_NAME


def split_at_turns(line: str, inner_turn: re.Pattern[str]) -> Iterator[str]:
    """The line in pieces, cut where further turns begin in it."""
    if not inner_turn.search(line):
        yield line
        return
    search_from = 0
    if opening := opening_of(line) or stamp_of(line):
        search_from = max(len(line) - len(opening.text), 0) + 1
    start = 0
    for match in inner_turn.finditer(line, search_from):
        yield line[start : match.start()].strip()
        start = match.start()
    yield line[start:]


def inner_turn_pattern(speakers: Collection[str]) -> re.Pattern[str]:
    """Finds a known speaker's prefix after the end of a sentence."""
    longest_first = sorted(speakers, key=len, reverse=True)[:200]
    listed = "|".join(map(re.escape, longest_first)) or "(?!)"  # with no speakers, it never matches
    return re.compile(rf"(?<=[。？！?!…”」）)\s])(?:{listed})[:：]")
