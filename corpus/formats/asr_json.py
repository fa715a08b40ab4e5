"""Timed lines in JSON, as Bilibili and speech recognisers write them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
class Form:
    name: str
    key: str  # of the list of lines
    text: str
    mark: str  # a key that each line has for its times
    times: Callable[[dict[str, Any]], Sequence[Any]]
    unit: int = 1000


FORMS = [
    Form("Bilibili", "body", "content", "from", lambda line: (line["from"], line["to"])),
    Form("Whisper", "segments", "text", "start", lambda line: (line["start"], line["end"])),
    Form("Whisper", "chunks", "text", "timestamp", lambda line: line["timestamp"]),
    Form(
        "whisper.cpp",
        "transcription",
        "text",
        "offsets",
        lambda line: (line["offsets"]["from"], line["offsets"]["to"]),
        1,
    ),
    Form("FunASR", "sentence_info", "text", "start", lambda line: (line["start"], line["end"]), 1),
]


def form_of(key: str, first: Any) -> Form | None:
    keys = first.keys() if isinstance(first, dict) else set()
    return next((form for form in FORMS if form.key == key and {form.text, form.mark} <= keys), None)


def read(form: Form, lines: Sequence[Row]) -> Transcript:
    records = []
    for number, line in lines:
        if (times := _times(form, line)) is None or form.text not in line:
            raise Refusal(_("The line needs its “{text}” and valid times.", text=form.text), number)
        if said := clean(table.text(line[form.text], form.text, number, MAX_VALUE)):
            speaker = table.text(line.get("speaker", line.get("spk")), "speaker", number, MAX_NAME).strip()
            records.append(Record(said, number, speaker=speaker, start_ms=times[0], end_ms=times[1]))
    return Transcript(form.name, Shape.LINES, records)


def _times(form: Form, line: Any) -> tuple[int, int | None] | None:
    """A recording that stops in mid-word leaves its last line without an end."""
    try:
        start, end = form.times(line)
    except (KeyError, TypeError, ValueError):
        return None
    start_ms, end_ms = timestamps.milliseconds(start, form.unit), timestamps.milliseconds(end, form.unit)
    return None if start_ms is None or (end_ms is None and end is not None) else (start_ms, end_ms)
