"""What opens a speaker's turn in a typed transcript: `问：`, `张三：`, `Speaker 1 00:01:23` and the like."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from corpus import clock
from corpus.names import TITLE, is_name
from corpus.script import simplified

CLOCK = r"\d{1,3}[:：]\d\d(?:[:：]\d\d)?(?:[.,]\d{1,3})?"
STAMP = rf"[\[(（【]? ?(?P<start>{CLOCK})(?: ?(?:-->|[-–—~～]) ?(?P<end>{CLOCK}))?(?: ?[\])）】])?"
NAME = r"(?P<name>[^\W\d_](?:[\w·.#-]|[ \u3000]{1,2}(?=\w)){0,23}?)"
ASIDE = r"(?:\s{0,3}[（(][^（()）:：]{1,30}[)）])?"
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
BARE_STAMP = re.compile(rf"{STAMP}(?:(?<!\d)|(?=\s|$))")
ROLE = re.compile(
    r"(?:[问答甲乙丙丁男女访受]|[a-z]|(?:采访|访谈|访问|受访|被访|被采访|调查|被调查|研究|提问|回答|讲述|口述|说话|发言|讲话|主持)"
    r"[者人员]|记者|嘉宾|主持|旁白|博主|老人|家属|女儿|儿子|老伴|孙子|孙女|爸爸|妈妈|外公|外婆|姥姥|姥爷|"
    rf"{TITLE}|speaker|spk|interviewer|interviewee|participant|respondent|host|guest|question|answer)"
    r"[ _#]?(?:\d{1,3}|[一二三四五甲乙丙]|(?<![a-z])[a-z])?",
    re.IGNORECASE,
)
# In 问1, 问2 and Q1, Q2 the number counts the questions.
NUMBERED = re.compile(r"([问問答QA]) ?\d+")
NEVER = re.compile(
    r".+[说道讲问答想喊叫是如]|.*[的了着这那就].*|[我你您他她].+|第.+|首先|其次|最后|另外|总之|原因|结果|问题|注意?|备注|说明"
    r"|.*(?:时间|日期|地点|时长|主题|标题|题目|编号|对象|姓名|年龄|性别|籍贯|地区|职业|整理人?|记录[人员]?|转[写录][人员]?"
    r"|校对|来源|摘要|关键[词字]|许可|授权)|date|time|place|location|title|topic|duration|age|gender|notes?|keywords|source",
    re.IGNORECASE,
)
PAIRS = [{"问", "答"}, {"問", "答"}, {"Q", "A"}]
LONGEST_CHINESE_NAME = 8


@dataclass(frozen=True, slots=True)
class Opening:
    name: str
    text: str
    start_ms: int | None = None
    end_ms: int | None = None
    plain: bool = True


def opening_of(line: str) -> Opening | None:
    """What may open a turn. Whether the name is a speaker's depends on the whole file."""
    for form, plain in FORMS:
        if found := form.match(line):
            name = found["name"] if found["name"].isascii() else "".join(found["name"].split())
            numbered = NUMBERED.fullmatch(name)
            return replace(_timed(found), name=numbered[1] if numbered else name, plain=plain)
    return None


def stamp_of(line: str) -> Opening | None:
    """A time alone before the words."""
    found = BARE_STAMP.match(line)
    return _timed(found) if found else None


def _timed(found: re.Match[str]) -> Opening:
    start, end = (clock.milliseconds(found.groupdict().get(edge)) for edge in ("start", "end"))
    return Opening("", found.string[found.end() :].strip(), start, end)


def is_role(name: str) -> bool:
    return bool(ROLE.fullmatch(simplified(name)))


def is_field(name: str) -> bool:
    return bool(NEVER.fullmatch(simplified(name))) and not is_role(name)


def speakers_among(openings: Sequence[Opening]) -> set[str]:
    plain = Counter(opening.name for opening in openings if opening.plain)
    possible = {
        name
        for name in {opening.name for opening in openings}
        if not is_field(name) and (len(name.split()) <= 3 if name.isascii() else len(name) <= LONGEST_CHINESE_NAME)
    }
    sure = {name for name in possible if is_role(name) or is_name(simplified(name)) or plain[name] > 1}
    sure = sure.union(*(pair for pair in PAIRS if pair & sure))
    # Among speakers, one who has a single short-named turn is one too.
    return sure | {name for name in possible if sure and plain[name] and (len(name) <= 4 or name.istitle())}


def parted(line: str, within: re.Pattern[str]) -> Iterator[str]:
    """A line in pieces, where further turns begin in it."""
    start, opening = 0, opening_of(line) or stamp_of(line)
    for found in within.finditer(line, len(line) - len(opening.text) + 1 if opening else 0):
        yield line[start : found.start()].strip()
        start = found.start()
    yield line[start:]


def inner_turns(speakers: Collection[str]) -> re.Pattern[str]:
    """Finds a known speaker's prefix after the end of a sentence."""
    listed = "|".join(map(re.escape, sorted(speakers, key=len, reverse=True)[:200])) or "(?!)"
    return re.compile(rf"(?<=[。？！?!…”」）)\s])(?:{listed})[:：]")
