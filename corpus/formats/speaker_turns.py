"""What opens a speaker's turn in a typed transcript: `问：`, `张三：`, `Speaker 1 00:01:23` and the like."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from corpus.text import timestamps
from corpus.text.characters import simplified
from corpus.text.chinese_names import TITLE, is_name

CLOCK = r"\d{1,3}[:：]\d\d(?:[:：]\d\d)?(?:[.,]\d{1,3})?"
STAMP = rf"[\[(（【]? ?(?P<start>{CLOCK})(?: ?(?:-->|[-–—~～]) ?(?P<end>{CLOCK}))?(?: ?[\])）】])?"
NAME = r"(?P<name>[^\W\d_](?:[\w·.#-]|[ \u3000]{1,2}(?=\w)){0,23}?)"
ASIDE = r"(?P<aside>\s{0,3}[（(][^（()）:：]{1,30}[)）])?"
COLON = r"\s{0,3}[:：︰﹕](?!//)(?!(?<=\d.)\d\d)"
# Each form, and whether it is so plainly a turn's opening that a repeated word in it counts as a speaker.
FORMS = [
    (re.compile(rf"{NAME}{ASIDE}(?:\s{{1,8}}|(?=[\[(（【])){STAMP}(?:{COLON}|(?=\s|$)|(?<!\d))"), True),
    (re.compile(rf"{STAMP}\s{{0,8}}{NAME}{ASIDE}{COLON}"), True),
    (re.compile(rf"(?:\d{{1,4}}[.、．)）] ?)?\**{NAME}{ASIDE}\**{COLON}\**(?: ?(?=[\[(（【]){STAMP})?"), True),
    (re.compile(rf"{STAMP}\s{{0,8}}{NAME}$"), False),
    (re.compile(rf"[\[【] ?{NAME} ?[\]】][:：]?(?: ?{STAMP}(?=\s|$))?"), False),
    (re.compile(rf"{NAME}\t"), False),
]
BARE_HOUR = re.compile(r"\s\d\d?[:：]\d\d$")
BARE_STAMP = re.compile(rf"{STAMP}(?:(?<!\d)|(?=\s|$))")
ROLE = re.compile(
    r"(?:[问答甲乙丙丁男女访受]|[a-z]|(?:采访|访谈|访问|受访|被访|被采访|调查|被调查|研究|提问|回答|讲述|口述|说话|发言|讲话|主持)"
    r"(?:[者人员]|对象)|记者|嘉宾|主持|旁白|博主|老人|家属|女儿|儿子|老伴|孙子|孙女|爸爸|妈妈|外公|外婆|姥姥|姥爷|"
    rf"{TITLE}|speaker|spk|interviewer|interviewee|participant|respondent|host|guest|question|answer)"
    r"[ _#]?(?:\d{1,3}|[一二三四五甲乙丙]|(?<![a-z])[a-z])?",
    re.IGNORECASE,
)
NUMBERED = re.compile(r"([问問答QA]) ?\d+")
# What comes before a colon within speech.
DISCOURSE = re.compile(r".+[说道讲问答想喊叫是]|[比例]如|第.+|首先|其次|最后|另外|总之|原因|结果|问题|注意?|备注|说明")
FIELD = re.compile(
    r".*(?:时间|日期|地点|时长|主题|标题|题目|编号|姓名|年龄|性别|籍贯|地区|职业|整理人?|记录[人员]?|转[写录][人员]?"
    r"|校对|来源|摘要|关键[词字]|许可|授权)|date|time|place|location|title|topic|duration|age|gender|notes?|keywords|source",
    re.IGNORECASE,
)
UNLIKE_A_NAME = re.compile("[的了着这那就]|^[我你您他她].")
DESCRIPTION = re.compile(r"[\d男女岁歲]")
PAIRS = [{"问", "答"}, {"問", "答"}, {"Q", "A"}]
LONGEST_CHINESE_NAME = 8


@dataclass(frozen=True, slots=True)
class TurnStart:
    name: str
    text: str
    start_ms: int | None = None
    end_ms: int | None = None
    plain: bool = True


def opening_of(line: str) -> TurnStart | None:
    """What may open a turn. Whether the name is a speaker's depends on the whole file."""
    for form, plain in FORMS:
        if found := form.match(line):
            name = found["name"] if found["name"].isascii() else "".join(found["name"].split())
            opening, aside = _timed(found), found.groupdict().get("aside") or ""
            # 早上 6:30 就出门 is speech, unless 早上 is known for a speaker.
            plain = plain and not (opening.text and BARE_HOUR.search(found[0]))
            text = opening.text if DESCRIPTION.search(aside) else aside.strip() + opening.text
            return replace(opening, name=name, text=text, plain=plain)
    return None


def stamp_of(line: str) -> TurnStart | None:
    """A time alone before the words."""
    found = BARE_STAMP.match(line)
    return _timed(found) if found else None


def _timed(found: re.Match[str]) -> TurnStart:
    start, end = (timestamps.milliseconds(found.groupdict().get(edge)) for edge in ("start", "end"))
    return TurnStart("", found.string[found.end() :].strip(), start, end)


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
    found = [(opening, before) for before, line in pairwise(["？", *lines]) if (opening := opening_of(line))]
    plain = Counter(opening.name for opening, _before in found if opening.plain)
    possible = {
        name
        for name in {opening.name for opening, _before in found}
        if not (is_field(name) or is_discourse(name))
        and (len(name.split()) <= 3 if name.isascii() else len(name) <= LONGEST_CHINESE_NAME)
    }
    sure = {n for n in possible if is_person(n) or (plain[n] > 1 and not UNLIKE_A_NAME.search(simplified(n)))}
    if sure:  # beside a known speaker, so is whoever speaks twice, or answers a question
        answering = {opening.name for opening, before in found if opening.plain and before.endswith(("？", "?"))}
        sure |= {
            name for name in possible if plain[name] > 1 or (name in answering and (len(name) <= 4 or name.istitle()))
        }
    # In 问1, 答1, 问2, 答2 the number counts the questions. A1 and A2 alone are two people.
    numbered = {name: own[1] for name in sure if (own := NUMBERED.fullmatch(name))}
    speakers = {name: name for name in sure} | (numbered if set(numbered.values()) & set("问問Q") else {})
    return {name: name for pair in PAIRS if pair & set(speakers.values()) for name in pair} | speakers


def parted(line: str, within: re.Pattern[str]) -> Iterator[str]:
    """A line in pieces, where further turns begin in it."""
    start, opening = 0, opening_of(line) or stamp_of(line)
    for found in within.finditer(line, max(len(line) - len(opening.text), 0) + 1 if opening else 0):
        yield line[start : found.start()].strip()
        start = found.start()
    yield line[start:]


def inner_turns(speakers: Collection[str]) -> re.Pattern[str]:
    """Finds a known speaker's prefix after the end of a sentence."""
    listed = "|".join(map(re.escape, sorted(speakers, key=len, reverse=True)[:200])) or "(?!)"
    return re.compile(rf"(?<=[。？！?!…”」）)\s])(?:{listed})[:：]")
