"""What stands around the speech in a typed transcript: a title and fields above it, and signatures below."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

from corpus.base.errors import Refusal
from corpus.formats import metadata_parsing
from corpus.formats.tables import columns
from corpus.formats.typed import speaker_turns
from corpus.text.characters import simplified
from corpus.text.chinese_names import is_name
from corpus.text.history_schema import DocumentMetadata

MOST_LINES = 20  # in a header, and in a footer
LONGEST_FIELD = 300
LONGEST_TITLE = 50
HEADING = re.compile(r"#{1,6} ")  # as in Markdown
TITLE_WORDS = re.compile(
    r"^《.*》$"
    r"|(?:访谈|采访|专访|口述史?|记录|实录|转写|转录|录音|整理|稿|自述)(?:文本|[一二三四五\d\W]*)$"  # 访谈记录二
    r"|interview|transcript"
    r"|^\d{4}[-/.年]\d\d?[-/.月]\d\d?(?![^\W\d日])",  # 2024年5月1日
    re.IGNORECASE,
)
# （全文完）, —end—, 第 3 页
CLOSING = re.compile(
    r"[（(【\[—-]{1,3} ?(?:全文)?(?:完|结束|end) ?[)）】\]—-]{1,3}|第 ?\d+ ?[页頁].{0,8}", re.IGNORECASE
)
SIGNATURE = re.compile(r".{0,4}(?:整理|记录|转[写录]|校对|审核|时间|日期).?[:：]")  # 整理人：
# Each name and value in 时间：五月  地点：上海
FIELD = re.compile(
    r"([\w ]{1,12}?)"  # the name
    r" ?[:：](?!//|(?<=\d.)\d\d)\s*"  # a colon, but not that of http:// or 6:30
    r"(.*?)(?=\s+[^\W\d]{1,12} ?[:：](?!//)|$)"  # the value, up to the next name
)
SPEECH_MARKS = re.compile("[，。？！?!]")
STOPS = tuple("。？！?!…”」")


class NumberedLine(NamedTuple):
    number: int
    text: str


def header(lines: Sequence[NumberedLine]) -> list[NumberedLine]:
    """The title, and the fields under it."""
    top = lines[: MOST_LINES + 1]
    sample = [line.text for line in lines[:500]]
    prefix_uses = Counter(opening.name for opening in map(speaker_turns.opening_of, sample) if opening)
    speakers = speaker_turns.speakers_among(sample)
    header_lines: list[NumberedLine] = []
    previous = ""
    for line in top:
        opening = speaker_turns.opening_of(line.text)
        is_field = is_field_line(line.text, used_once=opening is not None and prefix_uses[opening.name] == 1)
        if opening and opening.name in speakers and not is_field:
            return header_lines  # the first turn
        # The first line, or one that a colon leads up to, needs no word such as 访谈 to count as a title.
        needs_title_word = bool(previous) and not previous.endswith((":", "："))
        if is_field or _is_title(line.text, needs_title_word):
            header_lines.append(line)
        previous = line.text
    # With no turn to show where speech begins, only what is plainly a title counts as one.
    if not _begins_with_title(top):
        return []
    return [top[0], *takewhile(lambda line: is_field_line(line.text), top[1:-1])]


def _begins_with_title(lines: Sequence[NumberedLine]) -> bool:
    if lines and HEADING.match(lines[0].text):
        return True
    if len(lines) < 2:
        return False
    first, second = lines[:2]
    if not _is_title(first.text, needs_title_word=True):
        return False
    has_gap = second.number > first.number + 1
    return has_gap or is_field_line(second.text) or bool(SPEECH_MARKS.search(second.text))


def footer(lines: Sequence[NumberedLine]) -> list[NumberedLine]:
    """The last lines, from the one that says who typed the transcript or that it ends."""
    candidates: list[NumberedLine] = []
    for line in reversed(lines[1:][-MOST_LINES:]):
        if not (CLOSING.fullmatch(line.text) or is_field_line(line.text, used_once=True)):
            break
        candidates.insert(0, line)
    return list(dropwhile(lambda line: not _opens_footer(line.text), candidates))


def _opens_footer(line: str) -> bool:
    return bool(CLOSING.fullmatch(line) or SIGNATURE.match(simplified(line)))


def _is_title(line: str, needs_title_word: bool) -> bool:
    if len(line) > LONGEST_TITLE:
        return False
    outside_brackets = simplified(re.sub("[（(][^（()）]*[)）]", "", line))
    if SPEECH_MARKS.search(outside_brackets) or speaker_turns.stamp_of(line):
        return False
    if TITLE_WORDS.search(outside_brackets):
        return True
    return not needs_title_word and not re.search("[我你了]", outside_brackets)


def is_field_line(line: str, used_once: bool = False) -> bool:
    """Such as 时间：五月 or 受访者：张三, which nobody said. A name that is `used_once` need not be a known field."""
    field = FIELD.match(line[:LONGEST_FIELD])
    if not field:
        return False
    name, value = field.groups()
    name = "".join(name.split())
    if speaker_turns.is_field(name):
        return not re.match("[我你您他她]", name) and not line.endswith(("？", "！"))
    if line.endswith(STOPS) or speaker_turns.is_discourse(name):
        return False
    if not speaker_turns.is_person(name):
        return used_once and len(line) <= LONGEST_TITLE
    first_word = re.split(r"[（(，,、\s]", simplified(value))[0]
    is_latin_name = first_word.isascii() and value.istitle() and " " in value
    return speaker_turns.is_role(name) and len(name) > 2 and (is_name(first_word) or is_latin_name)


def metadata(lines: Sequence[str]) -> DocumentMetadata:
    """What the known fields say. All the lines also become the document's note."""
    values: dict[str, Any] = {}
    fields = {name: value for line in lines for name, value in FIELD.findall(line[:LONGEST_FIELD])}
    for role, name in columns.find(fields, metadata_parsing.NAMES).items():
        if role not in ("document", "note"):
            with suppress(Refusal):  # a value that cannot be parsed is still in the note
                values |= metadata_parsing.parse({role: fields[name]})
    return DocumentMetadata(**values, note="\n".join(lines))
