"""Text whose lines begin with times in brackets: LRC lyrics, MagicData's corpora, and `[00:01 Speaker 1]`."""

import re
from dataclasses import replace
from itertools import pairwise

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt, short_list
from corpus.formats.tables import table
from corpus.formats.transcript import Choices, Shape, Transcript
from corpus.formats.typed import plain_text, speaker_turns
from corpus.text import timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, Record, validate_text

LRC_TIME = re.compile(r"\[(\d{1,3}:\d\d(?:\.\d{1,3})?)\]")
LRC_LINE = re.compile(rf"(?P<times>(?:{LRC_TIME.pattern})+)(?P<words>.*)")
LRC_TAG = re.compile(r"\[(?P<name>[a-z#]{1,10}):(?P<value>.*)\]", re.IGNORECASE)  # [ti:title], [offset:+500]
LRC_WORD_TIME = re.compile(r"<\d{1,3}:\d\d(?:\.\d{1,3})?>")
# [1.000,2.100]  G0001  女,普通话  words
MAGICDATA_LINE = re.compile(
    r"\[(?P<start>\d+\.?\d*), ?(?P<end>\d+\.?\d*)\]\t(?P<speaker>[^\t]*)\t[^\t]*(?:\t(?P<words>[^\t]*))?"
)
# [*] for unintelligible, [LAUGHTER], and + for overlap, but not that of C++ or 1+1
MAGICDATA_MARK = re.compile(r"\[(?:[*+]|[A-Z]{2,20})\]|(?<![A-Za-z0-9+])\+")
SPEAKER_HEADING = re.compile(
    rf"^[ \t]*\[(?P<time>{speaker_turns.CLOCK}(?: ?- ?{speaker_turns.CLOCK})?) +{speaker_turns.NAME}\]", re.MULTILINE
)


def _numbered_lines(text: str) -> list[tuple[int, str]]:
    return [(number, line) for number, line in enumerate(map(clean, text.split("\n")), 1) if line]


def is_lrc(text: str) -> bool:
    """A typed transcript may also begin its lines with [01:23], but has no tags, and may have lines without a time."""
    lines = [line for _number, line in _numbered_lines(text[:5000])]
    timed = [match["times"] for match in map(LRC_LINE.match, lines) if match]
    tag_count = sum(1 for line in lines if LRC_TAG.fullmatch(line))
    if not timed or len(timed) + tag_count < 0.9 * len(lines):
        return False
    if tag_count:
        return True
    return all("." in times for times in timed) and all(LRC_LINE.match(line) for _number, line in _numbered_lines(text))


def read_lrc(text: str, _choices: Choices) -> Transcript:
    tags = []
    offset_ms = 0
    timed_lines = []
    for number, line in _numbered_lines(text):
        if tag := LRC_TAG.fullmatch(line):
            tags.append(line)
            if tag["name"].lower() == "offset" and re.fullmatch(r" ?[+-]?\d{1,7}", tag["value"]):
                offset_ms = int(tag["value"])
        elif timed := LRC_LINE.fullmatch(line):
            # A line that is repeated is written once, after all its times.
            for time in LRC_TIME.findall(timed["times"]):
                start_ms = max((timestamps.milliseconds(time) or 0) - offset_ms, 0)
                timed_lines.append(Record(clean(LRC_WORD_TIME.sub("", timed["words"])), number, start_ms=start_ms))
        else:
            raise Refusal(_("“{text}” does not begin with a time such as [01:23.45].", text=excerpt(line)), number)
    # Otherwise the file's order holds: the times start again where two recordings were typed into one file.
    if len({record.line for record in timed_lines}) < len(timed_lines):
        timed_lines.sort(key=lambda record: record.start_ms or 0)
    # A line lasts until the next, which may be an empty one that marks a pause.
    starts = [record.start_ms or 0 for record in timed_lines]
    ends = [next_start if next_start >= start else None for start, next_start in pairwise([*starts, -1])]
    records = [replace(record, end_ms=end) for record, end in zip(timed_lines, ends, strict=True) if record.spoken_text]
    notes = [_("Not read as speech: {tiers}.", tiers=excerpt(" ".join(tags), 300))] if tags else []
    return Transcript("LRC", Shape.LINES, records, tuple(notes), is_captions=True, may_have_loops=False)


def is_magicdata(text: str) -> bool:
    lines = _numbered_lines(text[:5000])
    return 2 * sum(1 for _number, line in lines if MAGICDATA_LINE.fullmatch(line)) > len(lines)


def read_magicdata(text: str, _choices: Choices) -> Transcript:
    records = []
    marks = []
    lines_without_speech = []
    for number, line in _numbered_lines(text):
        fields = MAGICDATA_LINE.fullmatch(line)
        if not fields:
            message = _("“{text}” needs [start,end], a speaker, a description and the words.", text=excerpt(line))
            raise Refusal(message, number)
        words = fields["words"] or ""
        marks += MAGICDATA_MARK.findall(words)
        spoken = clean(MAGICDATA_MARK.sub("", words))
        if not any(map(str.isalnum, spoken)):
            lines_without_speech.append(number)
            continue
        record = Record(
            spoken,
            number,
            speaker=validate_text(fields["speaker"], MAX_NAME, number),
            start_ms=timestamps.milliseconds(fields["start"]),
            end_ms=timestamps.milliseconds(fields["end"]),
        )
        records.append(record)
    unread = short_list([_("the speakers' gender and dialect"), *dict.fromkeys(marks)])
    notes = (_("Not read as speech: {tiers}.", tiers=unread), *table.unspoken_note(lines_without_speech))
    return Transcript("MagicData", Shape.LINES, records, notes, may_have_loops=False)


def has_speaker_headings(text: str) -> bool:
    names = [heading["name"] for heading in SPEAKER_HEADING.finditer(text[:20_000])]
    # One word alone is more likely a remark, such as [00:12 听不清].
    return any(map(speaker_turns.is_person, names)) or 1 < len(set(names)) < len(names)


def read_speaker_headings(text: str, choices: Choices) -> Transcript:
    """With its name outside the brackets, such a heading opens a turn as in any typed transcript."""
    return plain_text.read(SPEAKER_HEADING.sub(r"[\g<time>] \g<name>：", text), choices)
