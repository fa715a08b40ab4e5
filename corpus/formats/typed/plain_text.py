"""Text as people type it: paragraphs, wrapped lines, one utterance to a line, or an interview under its title."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from corpus.base.i18n import _, excerpt
from corpus.formats.transcript import Choices, DetectedLayout, Shape, Transcript
from corpus.formats.typed import front_matter, speaker_turns
from corpus.formats.typed.front_matter import HEADING, STOPS, NumberedLine
from corpus.formats.typed.speaker_turns import TurnStart
from corpus.text.characters import clean
from corpus.text.records import Record

HORIZONTAL_RULE = re.compile(r"[-=*_—─～~]{3,}")


def read(text: str, choices: Choices) -> Transcript:
    lines = [
        NumberedLine(number, _unmark_heading_if_turn(line))
        for number, line in enumerate(map(clean, text.split("\n")), 1)
        if line and not HORIZONTAL_RULE.fullmatch(line)
    ]
    headings = [line for line in lines if HEADING.match(line.text)]
    not_speech = {*front_matter.header(lines), *front_matter.footer(lines), *headings}
    speech = [line for line in lines if line not in not_speech]
    note_lines = [HEADING.sub("", line.text, count=1) for line in sorted(not_speech)]
    notes = []
    if note_lines:
        notes.append(_("Kept as the document's note, not as speech: {text}", text=excerpt(" / ".join(note_lines), 200)))
    return Transcript(
        "Text",
        Shape.LINES,
        list(_records(speech, _speakers(speech, choices))),
        tuple(notes),
        about=front_matter.metadata(note_lines),
        offer=DetectedLayout(guessed_speakers=True),
    )


def _unmark_heading_if_turn(line: str) -> str:
    """Questions are often styled as headings."""
    if not HEADING.match(line):
        return line
    text = HEADING.sub("", line, count=1)
    opening = speaker_turns.opening_of(text)
    is_turn = opening and speaker_turns.is_role(opening.name) and not front_matter.is_field_line(text)
    return text if is_turn else line


def _speakers(lines: Sequence[NumberedLine], choices: Choices) -> dict[str, str]:
    """The speaker for each prefix: those that the user named and those detected, without those the user denied."""
    speakers = {name: name for name in choices.named_speakers}
    speakers |= speaker_turns.speakers_among([line.text for line in lines])
    return {prefix: name for prefix, name in speakers.items() if name not in choices.not_speakers}


def _records(lines: Sequence[NumberedLine], speakers: Mapping[str, str]) -> Iterator[Record]:
    """A record for each line, or for each run of lines that were wrapped within a turn."""
    inner_turn = speaker_turns.inner_turn_pattern(speakers)
    stamp_count = sum(1 for line in lines if speaker_turns.stamp_of(line.text))
    is_timed = stamp_count > 1 and 10 * stamp_count > len(lines)
    wrapped = _wrapped_line_numbers(lines) if speakers else set()

    turn = TurnStart(name="", text="")
    pieces: list[str] = []
    first_line = 0
    for number, line in lines:
        continues_line_above = number - 1 in wrapped
        for part in speaker_turns.split_at_turns(line, inner_turn):
            opening = _turn_start(part, speakers, turn.name, is_timed)
            if opening or not continues_line_above:
                if pieces:
                    yield _record(turn, pieces, first_line)
                elif opening and opening.start_ms is None and not turn.name:  # a time may stand on the line above
                    opening = replace(opening, start_ms=turn.start_ms, end_ms=turn.end_ms)
                turn = opening or turn
                pieces = []
                first_line = number
            words = opening.text if opening else part
            if words:
                pieces.append(words)
    if pieces:
        yield _record(turn, pieces, first_line)


def _wrapped_line_numbers(lines: Sequence[NumberedLine]) -> set[int]:
    """In punctuated text, a line that is nearly full and ends no sentence goes on in the next."""
    if not any(line.text.endswith(STOPS) for line in lines):
        return set()
    nearly_full = max(0.7 * max(len(line.text) for line in lines), 10)
    return {line.number for line in lines if len(line.text) >= nearly_full and not line.text.endswith(STOPS)}


def _turn_start(text: str, speakers: Mapping[str, str], current_speaker: str, is_timed: bool) -> TurnStart | None:
    """A speaker's prefix starts a turn. So does a time alone, in a transcript that has many."""
    opening = speaker_turns.opening_of(text)
    if opening and opening.name in speakers:
        name = speakers[opening.name]
        return opening if name == opening.name else replace(opening, name=name)
    if is_timed and (stamp := speaker_turns.stamp_of(text)):
        return replace(stamp, name=current_speaker)
    return None


def _record(turn: TurnStart, pieces: Sequence[str], line: int) -> Record:
    text = pieces[0]
    for before, after in pairwise(pieces):
        if before[-1].isascii() and after[0].isascii():
            text += " "
        text += after
    return Record(text, line, speaker=turn.name, start_ms=turn.start_ms, end_ms=turn.end_ms)


def line_of(cells: Sequence[str]) -> str:
    """A row of a table that is only a layout, such as speaker | time | words, as a line."""
    filled = [cell for cell in cells if cell]
    if not filled:
        return ""
    if len(filled) > 2 and filled[0].isdecimal():  # the row's number
        del filled[0]
    if _is_form_row(filled):
        fields = zip(filled[::2], filled[1::2], strict=True)
        return "  ".join(f"{name.rstrip(':：')}：{value}" for name, value in fields)
    *leading, spoken = filled
    stamps = [cell for cell in leading if speaker_turns.stamp_of(cell)]
    names = [cell.rstrip(":：") for cell in leading if cell not in stamps]
    if len(names) != 1 or not speaker_turns.opening_of(f"{names[0]}："):
        return " ".join(filled)
    return f"{' '.join([*names, *stamps])}： {spoken}"


def _is_form_row(cells: Sequence[str]) -> bool:
    """Whether the cells are name | value | name | value."""
    return len(cells) % 2 == 0 and (speaker_turns.is_field(cells[0]) or speaker_turns.is_field(cells[-2]))
