"""Undoes the conventions of subtitles: layers, rolling captions, speakers' prefixes and dialogue dashes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from corpus.base.i18n import _, short_list
from corpus.formats.tables import table
from corpus.formats.transcript import Choices, Transcript
from corpus.formats.typed import speaker_turns
from corpus.formats.typed.speaker_turns import TurnStart
from corpus.text.characters import has_han
from corpus.text.non_speech import BRACKETED_SOUND
from corpus.text.records import Record
from corpus.text.segmentation import segment

# "- 好" or ">> 好" marks a change of speaker. "-5度" and "——" do not.
DIALOGUE_DASH = re.compile(r"(?:[-–－](?![-–－\d])|>>+) *(?=\S)")
INNER_DASH = re.compile(r"\s(?=[-–－] ?[^\W\d])")  # the second in "-走吗 -走"
OPENING_SOUNDS = re.compile(rf"(?:{BRACKETED_SOUND} ?)+", re.IGNORECASE)
LONGEST_HOLD_GAP_MS = 200  # a rolling caption that stays on screen follows its cue at once


def interpret(transcript: Transcript, choices: Choices) -> Transcript:
    notes = list(transcript.notes)
    records = _without_layers(transcript.records, notes)
    if _is_rolling(records):
        records = list(_unrolled(records))
        notes.append(_("These are rolling captions: a line that stays on screen for the next cue was read once."))

    offer = transcript.offer
    speakers: Mapping[str, str] = {}
    if not any(record.speaker for record in records):
        speakers = _speakers(records, choices)
        offer = replace(offer, guessed_speakers=True)
    records = _split_into_turns(records, speakers, notes)

    literal = transcript.literal_records
    if not literal and records != transcript.records:
        literal = transcript.records
    return replace(transcript, records=records, notes=tuple(notes), offer=offer, literal_records=literal)


def _without_layers(records: Sequence[Record], notes: list[str]) -> list[Record]:
    """An outline or a shadow is drawn by showing the same text twice at the same time."""
    shown = set()
    unique = []
    repeated_lines = []
    for record in records:
        key = (record.spoken_text, record.speaker, record.start_ms, record.end_ms)
        has_duration = (record.end_ms or 0) > (record.start_ms or 0)
        if has_duration and key in shown:
            repeated_lines.append(record.line)
        else:
            shown.add(key)
            unique.append(record)
    if repeated_lines:
        lines = table.list_lines(repeated_lines, most=10)
        notes.append(_("Cues that repeat another's text at the same time were skipped: {lines}.", lines=lines))
    return unique


def _lines_carried_over(before: Record, after: Record) -> int:
    """How many lines at the top of a cue were at the bottom of the cue before, with a new line below them."""
    earlier = before.spoken_text.split("\n")
    later = after.spoken_text.split("\n")
    for count in reversed(range(1, min(len(earlier) + 1, len(later)))):
        if earlier[-count:] == later[:count]:
            return count
    return 0


def _is_rolling(records: Sequence[Record]) -> bool:
    """Judged on the whole file, since people do repeat a line now and then."""
    scrolls = sum(1 for before, after in pairwise(records) if _lines_carried_over(before, after))
    return scrolls >= 2 and 4 * scrolls >= len(records)


def _unrolled(records: Sequence[Record]) -> Iterator[Record]:
    yield records[0]
    for before, after in pairwise(records):
        if carried := _lines_carried_over(before, after):
            new_lines = after.spoken_text.split("\n")[carried:]
            yield replace(after, spoken_text="\n".join(new_lines))
        elif not _only_holds(before, after):
            yield after


def _only_holds(before: Record, after: Record) -> bool:
    """Whether a cue just keeps the last lines of the cue before on screen, as every second one does on YouTube."""
    gap_ms = (after.start_ms or 0) - (before.end_ms or 0)
    return gap_ms <= LONGEST_HOLD_GAP_MS and f"\n{before.spoken_text}".endswith(f"\n{after.spoken_text}")


def _lines_of(record: Record) -> Iterator[str]:
    for line in record.spoken_text.split("\n"):
        if DIALOGUE_DASH.match(line):
            yield from (part.strip() for part in INNER_DASH.split(line))
        else:
            yield line


def _without_dash(line: str) -> str:
    dash = DIALOGUE_DASH.match(line)
    return line[dash.end() :] if dash else line


def _opening_sounds(line: str) -> str:
    sounds = OPENING_SOUNDS.match(line)
    return sounds[0] if sounds else ""


def _prefix_of(line: str) -> TurnStart | None:
    """A cue has its own times, so a time in its text is speech. A mark for a sound may come before the prefix."""
    sounds = _opening_sounds(line)
    opening = speaker_turns.opening_of(line.removeprefix(sounds))
    if not opening or opening.start_ms is not None:
        return None
    return replace(opening, text=(sounds + opening.text).strip())


def _speakers(records: Sequence[Record], choices: Choices) -> dict[str, str]:
    """The speaker for each prefix. A rare prefix is more likely a quotation or a caption than a speaker."""
    lines = [_without_dash(line) for record in records for line in _lines_of(record)]
    prefixes = [prefix for prefix in map(_prefix_of, lines) if prefix]
    speakers = speaker_turns.speakers_among([line.removeprefix(_opening_sounds(line)) for line in lines])
    # Meeting software puts a display name, which can be anything, before every cue.
    names = [prefix.name for prefix in prefixes if prefix.is_clear]
    if speakers and len(names) >= 0.9 * len(records):
        speakers = {name: name for name in names if not speaker_turns.is_discourse(name)} | speakers
    else:
        unlikely = _unlikely_speakers([prefix for prefix in prefixes if prefix.name in speakers])
        speakers = {prefix: name for prefix, name in speakers.items() if prefix not in unlikely}
    uses = Counter(prefix.name for prefix in prefixes if prefix.name in speakers)
    is_regular = uses.total() >= min(2, len(records)) and 50 * uses.total() >= len(records)
    is_dialogue = sum(1 for name, count in uses.items() if count > 1 or speaker_turns.is_person(name)) > 1
    if not (is_regular or is_dialogue):
        speakers = {}
    speakers = {name: name for name in choices.named_speakers} | speakers
    return {prefix: name for prefix, name in speakers.items() if name not in choices.not_speakers}


def _unlikely_speakers(prefixes: Sequence[TurnStart]) -> set[str]:
    """Speakers take turns. 记住： and 配料： do not, nor does a word that a subtitler added: [老伴]走了."""
    turns = Counter(name for name, _series in groupby(prefix.name for prefix in prefixes))
    if len(turns) == 1 and not any(prefix.is_clear or prefix.name.isascii() for prefix in prefixes):
        return set(turns)
    return {name for name, count in turns.items() if count == 1 and not speaker_turns.is_person(name)}


def _split_into_turns(records: Sequence[Record], speakers: Mapping[str, str], notes: list[str]) -> list[Record]:
    """A record for each turn in a cue, without the prefix or dash that opens it."""
    prefixes = (_prefix_of(_without_dash(line)) for record in records for line in _lines_of(record))
    names = list(dict.fromkeys(speakers[prefix.name] for prefix in prefixes if prefix and prefix.name in speakers))
    turns: list[Record] = []
    dash_lines = []
    speaker = ""
    for record in records:
        # Where only one person is ever named, the cues without a name may be anyone's.
        if len(names) < 2:
            speaker = record.speaker
        continues_turn = False
        for line in _lines_of(record):
            text = _without_dash(line)
            has_dash = text != line
            if has_dash:
                dash_lines.append(record.line)
                speaker = record.speaker
                continues_turn = False
                if turns:
                    turns[-1] = _with_sentence_end(turns[-1])
            prefix = _prefix_of(text)
            if prefix and prefix.name in speakers:
                speaker = speakers[prefix.name]
                text = prefix.text
                continues_turn = False
            if continues_turn:
                turns[-1] = replace(turns[-1], spoken_text=f"{turns[-1].spoken_text}\n{text}")
            elif text:
                turns.append(replace(record, spoken_text=text, speaker=speaker, opens_turn=has_dash))
                continues_turn = True
    if names:
        notes.append(_("Names before the words were read as speakers: {names}.", names=short_list(names)))
    if dash_lines:
        lines = table.list_lines(sorted(set(dash_lines)), most=10)
        notes.append(_("Dashes that mark a change of speaker were read as sentence breaks: {lines}.", lines=lines))
    return turns


def _with_sentence_end(record: Record) -> Record:
    """A dash names no speaker, so the break before it is kept as the mark that segmentation would put there."""
    text = record.spoken_text
    if not text[-1].isalnum():
        return record
    mark = segment([record])[-1].spoken_text[-1]
    if mark.isalnum():
        mark = "。" if has_han(text) else "."
    return replace(record, spoken_text=text + mark)
