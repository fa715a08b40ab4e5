"""Text as people type it: paragraphs, wrapped lines, one utterance to a line, or an interview under its title."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from corpus import about
from corpus.dossier import About
from corpus.formats import columns, turns
from corpus.formats.transcript import Choices, Offer, Shape, Transcript
from corpus.formats.turns import Opening
from corpus.language import _, excerpt
from corpus.names import is_name
from corpus.records import MAX_SENTENCE, Record
from corpus.refusal import Refusal
from corpus.script import clean, simplified

MOST_HEAD_LINES = 20
MOST_TITLE_LINES = 6
LONGEST_TITLE = 50
HEADING = re.compile(r"#{1,6} ")
RULE = re.compile(r"[-=*_—─～~]{3,}")
TITLE_WORDS = re.compile(
    r"^《.*》$|(?:访谈|采访|专访|口述史?|记录|实录|转写|转录|录音|整理|稿|自述)(?:文本|[一二三四五\d\W]*)$|interview|transcript",
    re.IGNORECASE,
)
FIELD = re.compile(r"([\w ]{1,12}?) ?[:：](?!//|(?<=\d.)\d\d)\s*(.*?)(?=\s+[^\W\d]{1,12} ?[:：](?!//)|$)")
SPEECH_MARKS = re.compile("[，。？！?!]")
STOPS = tuple("。？！?!…”」")

Line = tuple[int, str]


def read(text: str, choices: Choices) -> Transcript:
    lines = [(number, line) for number, line in enumerate(map(clean, text.split("\n")), 1) if line]
    lines = [(number, line) for number, line in lines if not RULE.fullmatch(line)]
    aside = _head(lines) + [line for line in lines if HEADING.match(line[1])]
    skipped = dict(sorted(aside))
    spoken = [line for line in lines if line[0] not in skipped]
    openings = [opening for _number, line in spoken if (opening := turns.opening_of(line))]
    speakers = turns.speakers_among(openings) - set(choices.not_speakers)
    records = list(_turns(spoken, speakers))
    head = [HEADING.sub("", line, 1) for line in skipped.values()]
    notes = (
        [_("Kept as the document's note, not as speech: {text}", text=excerpt(" / ".join(head), 200))] if head else []
    )
    return Transcript(
        "Text", Shape.LINES, records, tuple(notes), about=_about(head), offer=Offer(guessed_speakers=True)
    )


def _head(lines: Sequence[Line]) -> list[Line]:
    """The title, and the particulars under it."""
    top = lines[: MOST_HEAD_LINES + 1]
    speakers = turns.speakers_among([opening for _n, line in lines[:500] if (opening := turns.opening_of(line))])

    def is_turn(line: str) -> bool:
        opening = turns.opening_of(line)
        return bool(opening and opening.name in speakers and not _is_particular(line))

    above = list(takewhile(lambda line: not is_turn(line[1]), top))
    titles = [line for line in above if _could_be_title(line[1]) and not _is_particular(line[1])]
    if len(above) < len(top) and len(titles) <= MOST_TITLE_LINES:
        return [line for line in above if line in titles or _is_particular(line[1])]
    # With no turn to show where speech begins, only what is plainly a title counts as one.
    titled = len(top) > 1 and top[0] in titles and bool(TITLE_WORDS.search(simplified(top[0][1])))
    titled = titled and (top[1][0] > top[0][0] + 1 or _is_particular(top[1][1]) or bool(SPEECH_MARKS.search(top[1][1])))
    titled |= bool(top and HEADING.match(top[0][1]))
    return [top[0], *takewhile(lambda line: _is_particular(line[1]), top[1:-1])] if titled else []


def _could_be_title(line: str) -> bool:
    bare = re.sub("[（(][^（()）]*[)）]", "", line)
    return len(line) <= LONGEST_TITLE and not SPEECH_MARKS.search(bare) and not turns.stamp_of(line)


def _is_particular(line: str) -> bool:
    """Such as 时间：五月 or 受访者：张三, which nobody said."""
    if not (field := FIELD.match(line)):
        return False
    name = simplified("".join(field[1].split()))
    if turns.is_field(name):
        return not re.search("^[我你您他她]|[说道讲问想是]$", name) and not line.endswith(("？", "！"))
    person = re.split(r"[（(，,、\s]", simplified(field[2]))[0]
    named = is_name(person) or (person.isascii() and field[2].istitle() and " " in field[2])
    return turns.is_role(name) and len(name) > 2 and named and not line.endswith(STOPS)


def _about(head: Sequence[str]) -> About:
    values: dict[str, Any] = {}
    particulars = dict(pair for line in head if len(line) < MAX_SENTENCE for pair in FIELD.findall(line))
    for role, key in columns.find(particulars, about.NAMES).items():
        if role not in ("document", "note"):
            with suppress(Refusal):  # it stays in the note
                values |= about.parse({role: particulars[key]})
    return About(**values, note="\n".join(head))


def _turns(lines: Sequence[Line], speakers: set[str]) -> Iterator[Record]:
    """A record for each line, or for each run of lines that were wrapped within a turn."""
    within = turns.inner_turns(speakers)
    stamped = sum(bool(turns.stamp_of(line)) for _number, line in lines)
    timed = stamped > 1 and 10 * stamped > len(lines)
    punctuated = any(line.endswith(STOPS) for _number, line in lines)
    full = max(0.7 * max((len(line) for _number, line in lines), default=0), 10)
    turn, pieces, first, wrapped_at = Opening("", ""), list[str](), 0, 0
    for number, line in lines:
        for part in turns.parted(line, within):
            opening = turns.opening_of(part)
            if not (opening and opening.name in speakers):
                stamp = turns.stamp_of(part) if timed else None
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


def _record(turn: Opening, pieces: Sequence[str], line: int) -> Iterator[Record]:
    if pieces:
        joints = (" " * (a[-1].isascii() and b[0].isascii()) for a, b in zip(pieces, [*pieces[1:], "。"], strict=True))
        text = "".join(piece + joint for piece, joint in zip(pieces, joints, strict=True))
        yield Record(text, line, speaker=turn.name, start_ms=turn.start_ms, end_ms=turn.end_ms)


def line_of(cells: Sequence[str]) -> str:
    """A row of a table that is only a layout, such as speaker | time | words, as a line."""
    filled = [cell for cell in cells if cell]
    if len(filled) > 2 and filled[0].isdecimal():
        del filled[0]
    *before, said = filled or [""]
    names = [cell.rstrip(":：") for cell in before if not turns.stamp_of(cell)]
    if len(names) != 1 or not turns.opening_of(f"{names[0]}："):
        return " ".join(filled)
    return f"{' '.join([*names, *filter(turns.stamp_of, before)])}： {said}"
