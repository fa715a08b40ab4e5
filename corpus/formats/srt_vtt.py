"""SRT and WebVTT.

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
from corpus.formats.transcript import Transcript
from corpus.text import timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, Record, check_text

TIME = r"(?:(\d{1,3})[:：])?(\d{1,2})[:：](\d{1,2})(?:[,.，:](\d{1,3}))?"
TIME_LINE = re.compile(rf"{TIME}\s*-{{1,2}}>\s*{TIME}(?:\s+[\w-]+:\S+)*")
BROKEN_TIME_LINE = re.compile(
    r"\d[:：]\d.{0,12}-->|-->\s?\d+[:：]\d|^\d+:\d+:\d+[,.]\d+|^\d+:\d[\d:,.]{3,}\W{1,6}\d+:\d[\d:,.]{3,}$"
)
SRT_SIGNATURE = re.compile(rf"\A\s*(?:\d+ *\n\s*)?{TIME} *--> *\d")
VTT_SIGNATURE = re.compile(r"\A\s*WEBVTT", re.IGNORECASE)

CUE_NUMBER = re.compile(r"\d+[.、]?")
SRT_MARKUP = re.compile(r"</?[bius]>|<font\s[^<>]*>|</font>|\{\\[^{}]*\}", re.IGNORECASE)
VTT_MARKUP = re.compile(
    r"</?(?:[biuc]|ruby)(?:\.[\w.-]+)?>|<(?:v|lang)[ .\t][^<>]*>|</?(?:v|lang)>|<[\d:]+\.\d{3}>|<rt>[^<]*(?:</rt>)?"
)
VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]([^<>]*)>")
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


def read_srt(text: str) -> Transcript:
    records = [cue.record(SRT_MARKUP.sub("", "\n".join(cue.lines))) for cue in _cues(text, vtt=False)]
    return tiers.subtitles("SRT", [record for record in records if record.spoken_text])


def read_vtt(text: str) -> Transcript:
    records = []
    for cue in _cues(text, vtt=True):
        parts = ["", *VOICE.split("\n".join(cue.lines))]
        for voice, said in zip(parts[::2], parts[1::2], strict=True):
            speaker = check_text(_unescape(voice).strip(" -"), MAX_NAME, cue.line)
            records.append(cue.record(_unescape(VTT_MARKUP.sub("", said)), speaker))
    return tiers.subtitles("WebVTT", [record for record in records if record.spoken_text])


def write_srt(records: Sequence[Record]) -> str:
    """A cue for each timed sentence. Sentences that were cut from one line share out its time by their lengths."""
    timed = [record for record in records if record.start_ms is not None]
    lines = [list(group) for _start, group in groupby(timed, lambda record: record.start_ms)]
    blocks: list[str] = []
    for line, following in zip_longest(lines, lines[1:]):
        texts = [clean(r.answer.written_text if r.answer else r.spoken_text).replace("-->", "→") for r in line]
        start, length = line[0].start_ms or 0, sum(map(len, texts)) or 1
        end = max(record.end_ms or 0 for record in line)
        next_start = (following[0].start_ms or 0) if following else 0
        if end <= start:
            end = start + length * MS_PER_CHARACTER
        if start < next_start < end and following[0].speaker == line[0].speaker:
            end = next_start
        edges = [start + (end - start) * done // length for done in accumulate(map(len, texts), initial=0)]
        for text, (begins, ends) in zip(texts, pairwise(edges), strict=True):
            blocks.append(f"{len(blocks) + 1}\n{_srt_time(begins)} --> {_srt_time(ends)}\n{text}\n")
    return "\n".join(blocks)


def _srt_time(ms: int) -> str:
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"


def _unescape(text: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _cues(text: str, vtt: bool) -> Iterator[Cue]:
    lines = [line.strip() for line in text.split("\n")]
    filled = [(number, line) for number, line in enumerate(lines, 1) if line]
    times = [TIME_LINE.fullmatch(line) for _number, line in filled] + [None]
    cue: Cue | None = None
    name = ""
    in_comment = False
    for index, (number, line) in enumerate(filled):
        opens_block = number == 1 or not lines[number - 2]
        if opens_block:
            in_comment = vtt and bool(VTT_BLOCK.match(line))
        if time := times[index]:
            if cue:
                yield cue
            cue = Cue(number, timestamps.from_parts(*time.groups()[:4]), timestamps.from_parts(*time.groups()[4:]))
            in_comment = False
        elif in_comment:
            continue
        elif BROKEN_TIME_LINE.search(line):
            raise Refusal(_("“{text}” is not a valid time line.", text=excerpt(line)), number)
        elif times[index + 1] and _is_cue_name(line, name, opens_block, vtt and bool(lines[number])):
            name = line
        elif cue is None and not CUE_NUMBER.fullmatch(line) and not vtt:
            continue  # a title above the first cue
        elif cue is None or (opens_block and cue.lines and _follows(line, name)):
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
    return _follows(line, previous) or (not previous and line == "1")


def _follows(line: str, previous: str) -> bool:
    number = re.match(r"\d{1,9}", previous)
    return bool(number and re.fullmatch(rf"0*{int(number[0]) + 1}(?:-[a-z]+|[.、])?", line))
