"""Reads SRT and WebVTT subtitles, and writes SRT.

The usual libraries name no line, fold a cue with a broken time line into the one before, and drop
speech that is only digits or looks like a tag. Here every line is speech, known structure, or an error.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise, zip_longest

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import tiers
from corpus.formats.transcript import Choices, Transcript
from corpus.text import timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, Record, validate_text

# Hours, minutes, seconds and fraction: 00:01:02,345, also as typed with full-width punctuation. A script that
# formats a float may write more digits, as in 00:01:02,345.00000001.
TIME = r"(?:(\d{1,3})[:：])?(\d{1,2})[:：](\d{1,2})(?:[,.，:](\d{1,20})(?:(?<=[,，]\d{3})\.\d{1,20})?)?"
# 00:01.000 --> 00:02.000 align:start
TIME_LINE = re.compile(rf"{TIME}\s*-{{1,2}}>\s*{TIME}(?:\s+[\w-]+:\S+)*")
BROKEN_TIME_LINE = re.compile(
    r"\d[:：]\d.{0,12}-->"  # a time before an arrow
    r"|-->\s?\d+[:：]\d"  # a time after an arrow
    r"|^\d+:\d+:\d+[,.]\d+"  # a whole time at the start
    r"|^\d+:\d[\d:,.]{3,}\W{1,6}\d+:\d[\d:,.]{3,}$"  # two times without an arrow
)
SRT_SIGNATURE = re.compile(rf"\A\s*(?:\d+ *\n\s*)?{TIME} *--> *\d")
VTT_SIGNATURE = re.compile(r"\A\s*WEBVTT", re.IGNORECASE)

CUE_NUMBER = re.compile(r"\d+[.、]?")
# <i>, <font color="red">, {\an8}
SRT_MARKUP = re.compile(r"</?[bius]>|<font\s[^<>]*>|</font>|\{\\[^{}]*\}", re.IGNORECASE)
VTT_MARKUP = re.compile(
    r"</?(?:[biuc]|ruby)(?:\.[\w.-]+)?>"  # <i>, <c.yellow>
    r"|<(?:v|lang)[ .\t][^<>]*>|</?(?:v|lang)>"  # <v 张三>, <lang en>
    r"|<[\d:]+\.\d{3}>"  # <00:01.500>
    r"|<rt>[^<]*(?:</rt>)?"  # a pronunciation above the text
)
VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]([^<>]*)>")  # <v 张三>
VTT_BLOCK = re.compile(r"(?i:WEBVTT)|(?:NOTE|STYLE|REGION)(?:\s|$)")
# Only a name and its semicolon: html.unescape alone would also turn "R&notes" into "R¬es".
ENTITY = re.compile(r"&#?\w{1,10};")
MS_PER_CHARACTER = 250  # for a typed turn, which has no end


@dataclass(slots=True)
class Cue:
    line: int
    start_ms: int
    end_ms: int
    lines: list[str] = field(default_factory=list)

    def record(self, text: str, speaker: str = "") -> Record:
        return Record(clean(text), self.line, speaker=speaker, start_ms=self.start_ms, end_ms=self.end_ms)


def read_srt(text: str, _choices: Choices) -> Transcript:
    records = [cue.record(SRT_MARKUP.sub("", "\n".join(cue.lines))) for cue in _cues(text, vtt=False)]
    return tiers.from_subtitles("SRT", [record for record in records if record.spoken_text])


def read_vtt(text: str, _choices: Choices) -> Transcript:
    records = []
    for cue in _cues(text, vtt=True):
        parts = ["", *VOICE.split("\n".join(cue.lines))]  # speakers and their words alternate
        for voice, spoken in zip(parts[::2], parts[1::2], strict=True):
            speaker = validate_text(_unescape(voice).strip(" -"), MAX_NAME, cue.line)
            records.append(cue.record(_unescape(VTT_MARKUP.sub("", spoken)), speaker))
    return tiers.from_subtitles("WebVTT", [record for record in records if record.spoken_text])


def write_srt(records: Sequence[Record]) -> str:
    """A cue for each timed sentence. Sentences that were cut from one line share its time by their lengths."""
    timed = [record for record in records if record.start_ms is not None]
    lines = [list(sentences) for _start, sentences in groupby(timed, lambda record: record.start_ms)]
    cues: list[str] = []
    for line, next_line in zip_longest(lines, lines[1:]):
        texts = [_cue_text(record) for record in line]
        length = sum(map(len, texts)) or 1
        start, end = _time_range(line, next_line, length)
        edges = [start + (end - start) * offset // length for offset in accumulate(map(len, texts), initial=0)]
        for text, (cue_start, cue_end) in zip(texts, pairwise(edges), strict=True):
            cues.append(f"{len(cues) + 1}\n{_srt_time(cue_start)} --> {_srt_time(cue_end)}\n{text}\n")
    return "\n".join(cues)


def _cue_text(record: Record) -> str:
    text = record.answer.written_text if record.answer else record.spoken_text
    return clean(text).replace("-->", "→")


def _time_range(line: Sequence[Record], next_line: Sequence[Record] | None, length: int) -> tuple[int, int]:
    """The start and end of a line, which may overlap another speaker's next line but not its own speaker's."""
    start = line[0].start_ms or 0
    end = max(record.end_ms or 0 for record in line)
    if end <= start:
        end = start + length * MS_PER_CHARACTER
    if next_line and next_line[0].speaker == line[0].speaker:
        next_start = next_line[0].start_ms or 0
        if start < next_start < end:
            end = next_start
    return start, end


def _srt_time(time_ms: int) -> str:
    seconds, milliseconds = divmod(time_ms, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02},{milliseconds:03}"


def _unescape(text: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _cues(text: str, vtt: bool) -> Iterator[Cue]:
    lines = [line.strip() for line in text.split("\n")]
    nonblank = [(number, line) for number, line in enumerate(lines, 1) if line]
    time_lines = [TIME_LINE.fullmatch(line) for _number, line in nonblank] + [None]
    cue: Cue | None = None
    cue_name = ""
    in_comment = False
    for index, (number, line) in enumerate(nonblank):
        opens_block = number == 1 or not lines[number - 2]  # numbers start at 1, so this is the line above
        if opens_block:
            in_comment = vtt and bool(VTT_BLOCK.match(line))
        if time := time_lines[index]:
            if cue:
                yield cue
            cue = Cue(number, timestamps.from_parts(*time.groups()[:4]), timestamps.from_parts(*time.groups()[4:]))
            in_comment = False
        elif in_comment:
            continue
        elif BROKEN_TIME_LINE.search(line):
            raise Refusal(_("“{text}” is not a valid time line.", text=excerpt(line)), number)
        elif time_lines[index + 1] and _is_cue_name(line, cue_name, opens_block, any_name=vtt and bool(lines[number])):
            cue_name = line
        elif cue is None and not CUE_NUMBER.fullmatch(line) and not vtt:
            continue  # a title above the first cue
        elif cue is None or (opens_block and cue.lines and _is_next_number(line, cue_name)):
            raise Refusal(_("Cue {name} has no valid time line.", name=excerpt(line)), number + 1)
        else:
            cue.lines.append(line)
    if cue is None:
        raise Refusal(_("No subtitle times were found. If this is plain text, name the file .txt."))
    yield cue


def _is_cue_name(line: str, previous: str, opens_block: bool, any_name: bool) -> bool:
    """Whether the line before a time line names that cue, or is the last words of the cue before."""
    if opens_block:
        return any_name or bool(CUE_NUMBER.fullmatch(line))
    return _is_next_number(line, previous) or (not previous and line == "1")


def _is_next_number(line: str, previous: str) -> bool:
    number = re.match(r"\d{1,9}", previous)
    return bool(number and re.fullmatch(rf"0*{int(number[0]) + 1}(?:-[a-z]+|[.、])?", line))
