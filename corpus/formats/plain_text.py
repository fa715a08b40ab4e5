"""Text as people type it: paragraphs, wrapped lines, one utterance to a line, or an interview under its title."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, islice, pairwise, takewhile
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import columns, metadata_parsing, speaker_turns
from corpus.formats.speaker_turns import TurnStart
from corpus.formats.transcript import Choices, DetectedLayout, Shape, Transcript
from corpus.text.characters import clean, simplified
from corpus.text.chinese_names import is_name
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import Record

MOST_HEAD_LINES = 20
LONGEST_FIELD = 300
LONGEST_TITLE = 50
HEADING = re.compile(r"#{1,6} ")
RULE = re.compile(r"[-=*_—─～~]{3,}")
TITLE_WORDS = re.compile(
    r"^《.*》$|(?:访谈|采访|专访|口述史?|记录|实录|转写|转录|录音|整理|稿|自述)(?:文本|[一二三四五\d\W]*)$|interview|transcript"
    r"|^\d{4}[-/.年]\d\d?[-/.月]\d\d?(?![^\W\d日])",
    re.IGNORECASE,
)
CLOSING = re.compile(
    r"[（(【\[—-]{1,3} ?(?:全文)?(?:完|结束|end) ?[)）】\]—-]{1,3}|第 ?\d+ ?[页頁].{0,8}", re.IGNORECASE
)
SIGNED = re.compile(r".{0,4}(?:整理|记录|转[写录]|校对|审核|时间|日期).?[:：]")
FIELD = re.compile(r"([\w ]{1,12}?) ?[:：](?!//|(?<=\d.)\d\d)\s*(.*?)(?=\s+[^\W\d]{1,12} ?[:：](?!//)|$)")
SPEECH_MARKS = re.compile("[，。？！?!]")
STOPS = tuple("。？！?!…”」")

Line = tuple[int, str]


def read(text: str, choices: Choices) -> Transcript:
    lines = [(number, line) for number, line in enumerate(map(clean, text.split("\n")), 1) if line]
    lines = [(number, line) for number, line in lines if not RULE.fullmatch(line)]
    lines = [(number, _unless_a_turn(line)) for number, line in lines]
    skipped = dict(sorted([*_head(lines), *_foot(lines), *(line for line in lines if HEADING.match(line[1]))]))
    spoken = [line for line in lines if line[0] not in skipped]
    named = {name: name for name in (*choices.speakers, *choices.context_only)}
    found = named | speaker_turns.speakers_among([line for _number, line in spoken])
    records = list(_turns(spoken, {prefix: name for prefix, name in found.items() if name not in choices.not_speakers}))
    head = [HEADING.sub("", line, 1) for line in skipped.values()]
    notes = (
        [_("Kept as the document's note, not as speech: {text}", text=excerpt(" / ".join(head), 200))] if head else []
    )
    return Transcript(
        "Text", Shape.LINES, records, tuple(notes), about=_about(head), offer=DetectedLayout(guessed_speakers=True)
    )


def _unless_a_turn(line: str) -> str:
    """Questions are often styled as headings."""
    opening = speaker_turns.opening_of(bare := HEADING.sub("", line, 1)) if HEADING.match(line) else None
    return bare if opening and speaker_turns.is_role(opening.name) and not _is_particular(bare) else line


def _head(lines: Sequence[Line]) -> list[Line]:
    """The title, and the particulars under it."""
    top = lines[: MOST_HEAD_LINES + 1]
    texts = [line for _number, line in lines[:500]]
    uses = Counter(opening.name for line in texts if (opening := speaker_turns.opening_of(line)))
    speakers = speaker_turns.speakers_among(texts)

    def is_particular(line: str) -> bool:
        return _is_particular(line, once=bool((opening := speaker_turns.opening_of(line)) and uses[opening.name] == 1))

    def is_turn(line: str) -> bool:
        return bool(
            (opening := speaker_turns.opening_of(line)) and opening.name in speakers and not is_particular(line)
        )

    above = list(takewhile(lambda line: not is_turn(line[1]), top))
    if len(above) < len(top):
        return [
            line
            for before, line in pairwise([(0, ""), *above])
            if is_particular(line[1])
            or _is_title(line[1], plainly=bool(before[1]) and not before[1].endswith((":", "：")))
        ]
    # With no turn to show where speech begins, only what is plainly a title counts as one.
    titled = len(top) > 1 and _is_title(top[0][1], plainly=True)
    titled = titled and (top[1][0] > top[0][0] + 1 or _is_particular(top[1][1]) or bool(SPEECH_MARKS.search(top[1][1])))
    titled |= bool(top and HEADING.match(top[0][1]))
    return [top[0], *takewhile(lambda line: _is_particular(line[1]), top[1:-1])] if titled else []


def _foot(lines: Sequence[Line]) -> list[Line]:
    """Who typed it, and that it ends."""
    last = takewhile(lambda line: CLOSING.fullmatch(line[1]) or _is_particular(line[1], once=True), lines[:0:-1])
    foot = list(islice(last, MOST_HEAD_LINES))[::-1]
    return list(dropwhile(lambda line: not (CLOSING.fullmatch(line[1]) or SIGNED.match(simplified(line[1]))), foot))


def _is_title(line: str, plainly: bool) -> bool:
    bare = simplified(re.sub("[（(][^（()）]*[)）]", "", line[: LONGEST_TITLE + 1]))
    if len(line) > LONGEST_TITLE or SPEECH_MARKS.search(bare) or speaker_turns.stamp_of(line):
        return False
    return bool(TITLE_WORDS.search(bare)) or not (plainly or re.search("[我你]|了", bare))


def _is_particular(line: str, once: bool = False) -> bool:
    """Such as 时间：五月 or 受访者：张三, which nobody said. A word that stands only `once` need not be a known one."""
    if not (field := FIELD.match(line[:LONGEST_FIELD])):
        return False
    name = "".join(field[1].split())
    if speaker_turns.is_field(name):
        return not re.match("[我你您他她]", name) and not line.endswith(("？", "！"))
    if line.endswith(STOPS) or speaker_turns.is_discourse(name):
        return False
    if not speaker_turns.is_person(name):
        return once and len(line) <= LONGEST_TITLE
    person = re.split(r"[（(，,、\s]", simplified(field[2]))[0]
    named = is_name(person) or (person.isascii() and field[2].istitle() and " " in field[2])
    return speaker_turns.is_role(name) and len(name) > 2 and named


def _about(head: Sequence[str]) -> DocumentMetadata:
    values: dict[str, Any] = {}
    particulars = dict(pair for line in head for pair in FIELD.findall(line[:LONGEST_FIELD]))
    for role, key in columns.find(particulars, metadata_parsing.NAMES).items():
        if role not in ("document", "note"):
            with suppress(Refusal):  # it stays in the note
                values |= metadata_parsing.parse({role: particulars[key]})
    return DocumentMetadata(**values, note="\n".join(head))


def _turns(lines: Sequence[Line], speakers: Mapping[str, str]) -> Iterator[Record]:
    """A record for each line, or for each run of lines that were wrapped within a turn."""
    within = speaker_turns.inner_turns(speakers)
    stamped = sum(bool(speaker_turns.stamp_of(line)) for _number, line in lines)
    timed = stamped > 1 and 10 * stamped > len(lines)
    punctuated = any(line.endswith(STOPS) for _number, line in lines)
    full = max(0.7 * max((len(line) for _number, line in lines), default=0), 10)
    turn, pieces, first, wrapped_at = TurnStart("", ""), list[str](), 0, 0
    for number, line in lines:
        for part in speaker_turns.parted(line, within):
            opening = speaker_turns.opening_of(part)
            if opening and opening.name in speakers:
                opening = replace(opening, name=speakers[opening.name])
            else:
                stamp = speaker_turns.stamp_of(part) if timed else None
                opening = stamp and replace(stamp, name=turn.name)
            if opening or wrapped_at != number - 1:
                yield from _record(turn, pieces, first)
                if opening and opening.start_ms is None and not pieces and not turn.name:
                    opening = replace(opening, start_ms=turn.start_ms, end_ms=turn.end_ms)  # a time on the line above
                turn, pieces, first = opening or turn, [], number
            pieces += filter(None, [opening.text if opening else part])
        wraps = speakers and punctuated and len(line) >= full and not line.endswith(STOPS)
        wrapped_at = number if wraps else -1
    yield from _record(turn, pieces, first)


def _record(turn: TurnStart, pieces: Sequence[str], line: int) -> Iterator[Record]:
    if pieces:
        joints = (" " * (a[-1].isascii() and b[0].isascii()) for a, b in zip(pieces, [*pieces[1:], "。"], strict=True))
        text = "".join(piece + joint for piece, joint in zip(pieces, joints, strict=True))
        yield Record(text, line, speaker=turn.name, start_ms=turn.start_ms, end_ms=turn.end_ms)


def line_of(cells: Sequence[str]) -> str:
    """A row of a table that is only a layout, such as speaker | time | words, as a line."""
    filled = [cell for cell in cells if cell]
    if len(filled) > 2 and filled[0].isdecimal():
        del filled[0]
    if (
        filled and len(filled) % 2 == 0 and (speaker_turns.is_field(filled[0]) or speaker_turns.is_field(filled[-2]))
    ):  # a form: name | value | …
        return "  ".join(
            f"{name.rstrip(':：')}：{value}" for name, value in zip(filled[::2], filled[1::2], strict=True)
        )
    *before, said = filled or [""]
    names = [cell.rstrip(":：") for cell in before if not speaker_turns.stamp_of(cell)]
    if len(names) != 1 or not speaker_turns.opening_of(f"{names[0]}："):
        return " ".join(filled)
    return f"{' '.join([*names, *filter(speaker_turns.stamp_of, before)])}： {said}"
