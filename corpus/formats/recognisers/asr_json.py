"""Timed lines in JSON, as Bilibili and speech recognisers write them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.tables import table, time_units
from corpus.formats.tables.grid import Row
from corpus.formats.transcript import Shape, Transcript
from corpus.text import timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, MAX_VALUE, Record

SPEAKER_KEYS = ("speaker", "spk", "speaker_id")


@dataclass(frozen=True, slots=True)
class AsrLayout:
    """Where one program puts its lines, and their words and times."""

    name: str
    lines_key: str
    text_key: str
    time_key: str  # one that every line has, by which the layout is recognised
    get_times: Callable[[dict[str, Any]], Sequence[Any]]
    unit_ms: int = 1000


def _offsets(line: dict[str, Any]) -> Sequence[Any]:
    return line["offsets"]["from"], line["offsets"]["to"]


LAYOUTS = [
    AsrLayout("Bilibili", "body", "content", "from", itemgetter("from", "to")),
    AsrLayout("Whisper", "segments", "text", "start", itemgetter("start", "end")),
    AsrLayout("Whisper", "chunks", "text", "timestamp", itemgetter("timestamp")),
    AsrLayout("whisper.cpp", "transcription", "text", "offsets", _offsets, unit_ms=1),
    AsrLayout("FunASR", "sentence_info", "text", "start", itemgetter("start", "end"), unit_ms=1),
]


def layout_of(key: str, first_line: Any, layouts: Sequence[AsrLayout] = LAYOUTS) -> AsrLayout | None:
    if not isinstance(first_line, dict):
        return None
    for layout in layouts:
        if layout.lines_key == key and layout.text_key in first_line and layout.time_key in first_line:
            return layout
    return None


def read(layout: AsrLayout, lines: Sequence[Row]) -> Transcript:
    sample = [_timed_text(layout, line) for _number, line in lines[: time_units.SAMPLE]]
    unit_ms, notes = time_units.detect(sample, layout.unit_ms)
    records = []
    for number, line in lines:
        times = _times(_timed_text(layout, line), unit_ms)
        if times is None or layout.text_key not in line:
            raise Refusal(_("The line needs its “{text}” and valid times.", text=layout.text_key), number)
        start_ms, end_ms = times
        if spoken := clean(table.text(line[layout.text_key], layout.text_key, number, MAX_VALUE)):
            name = next((line[key] for key in SPEAKER_KEYS if key in line), None)
            speaker = table.text(name, "speaker", number, MAX_NAME).strip()
            records.append(Record(spoken, number, speaker=speaker, start_ms=start_ms, end_ms=end_ms))
    return Transcript(layout.name, Shape.LINES, records, tuple(notes), is_captions=layout.name == "Bilibili")


def _timed_text(layout: AsrLayout, line: Any) -> time_units.TimedText:
    try:
        start, end = layout.get_times(line)
    except (KeyError, TypeError, ValueError):
        return time_units.TimedText(text=None, start=None, end=None)
    return time_units.TimedText(line.get(layout.text_key), start, end)


def _times(line: time_units.TimedText, unit_ms: int) -> tuple[int, int | None] | None:
    """None if they are not valid. A recording that stops in mid-word leaves its last line without an end."""
    start_ms = timestamps.milliseconds(line.start, unit_ms)
    end_ms = timestamps.milliseconds(line.end, unit_ms)
    if start_ms is None or (end_ms is None and line.end is not None):
        return None
    return start_ms, end_ms
