"""Timed lines in JSON, as Bilibili and speech recognisers write them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import table
from corpus.formats.grid import Row
from corpus.formats.transcript import Shape, Transcript
from corpus.text import timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, MAX_VALUE, Record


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


def layout_of(key: str, first_line: Any) -> AsrLayout | None:
    if not isinstance(first_line, dict):
        return None
    for layout in LAYOUTS:
        if layout.lines_key == key and layout.text_key in first_line and layout.time_key in first_line:
            return layout
    return None


def read(layout: AsrLayout, lines: Sequence[Row]) -> Transcript:
    records = []
    for number, line in lines:
        times = _times(layout, line)
        if times is None or layout.text_key not in line:
            raise Refusal(_("The line needs its “{text}” and valid times.", text=layout.text_key), number)
        start_ms, end_ms = times
        if spoken := clean(table.text(line[layout.text_key], layout.text_key, number, MAX_VALUE)):
            speaker = table.text(line.get("speaker", line.get("spk")), "speaker", number, MAX_NAME).strip()
            records.append(Record(spoken, number, speaker=speaker, start_ms=start_ms, end_ms=end_ms))
    return Transcript(layout.name, Shape.LINES, records)


def _times(layout: AsrLayout, line: Any) -> tuple[int, int | None] | None:
    """None if they are not valid. A recording that stops in mid-word leaves its last line without an end."""
    try:
        start, end = layout.get_times(line)
    except (KeyError, TypeError, ValueError):
        return None
    start_ms = timestamps.milliseconds(start, layout.unit_ms)
    end_ms = timestamps.milliseconds(end, layout.unit_ms)
    if start_ms is None or (end_ms is None and end is not None):
        return None
    return start_ms, end_ms
