"""JSON that can hold several recordings or channels: FunASR and SenseVoice, DashScope, and WenetSpeech."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import markup
from corpus.formats.datasets.json_values import JsonValue
from corpus.formats.recognisers import asr_json
from corpus.formats.recognisers.asr_json import AsrLayout
from corpus.formats.tables import columns, table
from corpus.formats.transcript import Shape, Transcript
from corpus.text import timestamps
from corpus.text.characters import clean, without_word_spaces
from corpus.text.records import MAX_SENTENCE, MAX_VALUE, Record

LAYOUTS = [
    AsrLayout("FunASR", "sentence_info", "text", "start", itemgetter("start", "end"), unit_ms=1),
    AsrLayout("FunASR", "sentences", "text", "spk", itemgetter("start", "end"), unit_ms=1),
    AsrLayout("FunASR", "sentences", "text", "ts_list", itemgetter("start", "end"), unit_ms=1),
    AsrLayout("DashScope", "sentences", "text", "begin_time", itemgetter("begin_time", "end_time"), unit_ms=1),
    AsrLayout("WenetSpeech", "segments", "text", "begin_time", itemgetter("begin_time", "end_time")),
]
# What FunASR gives one pair of times: a Latin word or a character, here with the punctuation after it.
TIMED_WORD = re.compile(r"(?:^\W*)?(?:[A-Za-z0-9']+|\w)\W*")
LINE_PAUSE_MS = 300
LONGEST_UTTERANCE = 60


def fits(data: Any) -> bool:
    if not isinstance(data, dict):
        return False
    has_results = any(_layout_of(result) or _is_funasr_text(result) for result in _results_in(data))
    return has_results and "written_text" not in columns.find(data)


def read(values: Sequence[JsonValue]) -> Transcript:
    """Each recording is a document. The channels of one recording are merged by time."""
    recordings: list[tuple[Any, list[Transcript]]] = []
    for value in values:
        if not isinstance(value.data, dict):
            raise _not_a_result(value.line)
        line_numbers = value.object_lines()
        results = _results_in(value.data)
        transcripts = [_read_result(result, line_numbers) for result in results]
        if "transcripts" in value.data:
            recordings.append((value.data.get("file_url"), transcripts))
        else:
            for result, transcript in zip(results, transcripts, strict=True):
                recordings.append((result.get("key", result.get("aid")), [transcript]))

    names = _names([name for name, _channels in recordings])
    records = []
    for name, (_name, channels) in zip(names, recordings, strict=True):
        records += [replace(record, document=name) for record in _merged(channels)]
    transcripts = [channel for _name, channels in recordings for channel in channels]
    notes = tuple(dict.fromkeys(note for transcript in transcripts for note in transcript.notes))
    if _are_single_utterances(records):
        rows = [replace(record, id=record.document, document=None) for record in records]
        return Transcript(transcripts[0].format, Shape.ROWS, rows, notes)
    return Transcript(transcripts[0].format, Shape.LINES, records, notes)


def _results_in(data: dict[str, Any]) -> list[dict[str, Any]]:
    results = data.get("transcripts", data.get("audios"))
    if isinstance(results, list) and all(isinstance(result, dict) for result in results):
        return results
    return [data]


def _layout_of(result: dict[str, Any]) -> AsrLayout | None:
    """Lines with rewrites, or without times, are a table."""
    for key, lines in result.items():
        if isinstance(lines, list) and lines and (layout := asr_json.layout_of(key, lines[0], LAYOUTS)):
            roles = columns.find(lines[0])
            return layout if "start" in roles and "written_text" not in roles else None
    return None


def _is_funasr_text(result: dict[str, Any]) -> bool:
    text = result.get("text")
    if "key" not in result or not isinstance(text, str):
        return False
    return isinstance(result.get("timestamp"), list) or bool(markup.RECOGNISER_TAG.match(text))


def _not_a_result(line: int) -> Refusal:
    return Refusal(_("This recording has neither timed lines nor a “text”."), line)


def _read_result(result: dict[str, Any], line_numbers: dict[int, int]) -> Transcript:
    number = line_numbers[id(result)]
    if layout := _layout_of(result):
        lines = [(line_numbers.get(id(line), number), line) for line in result[layout.lines_key]]
        transcript = asr_json.read(layout, lines)
    elif "text" in result:
        text = clean(table.text(result["text"], "text", number, MAX_VALUE))
        transcript = _read_text(text, result.get("timestamp"), number)
    elif result.get("segments", result.get("sentences")) == []:
        return Transcript("JSON", Shape.LINES, [])
    else:
        raise _not_a_result(number)
    records = [replace(record, spoken_text=without_word_spaces(record.spoken_text)) for record in transcript.records]
    if transcript.format != "FunASR" or records == transcript.records:
        return transcript
    return replace(transcript, records=records, notes=(*transcript.notes, _("Spaces between words were removed.")))


def _read_text(text: str, word_times: Any, number: int) -> Transcript:
    """One text, cut into lines at its pauses if it has a pair of times for each word."""
    whole = Transcript("FunASR", Shape.LINES, [Record(text, number)] if text else [])
    if not word_times or not text:
        return whole
    words = TIMED_WORD.findall(markup.RECOGNISER_TAG.sub("", text))
    times = list(_pairs_of_times(word_times))
    if not words or len(words) != len(times):
        return replace(whole, notes=(_("The times in “timestamp” do not match the words, so they were not read."),))
    records: list[Record] = []
    for word, (start_ms, end_ms) in zip(words, times, strict=True):
        if records and not _ends_line(records[-1], start_ms):
            records[-1] = replace(records[-1], spoken_text=records[-1].spoken_text + word, end_ms=end_ms)
        else:
            records.append(Record(word, number, start_ms=start_ms, end_ms=end_ms))
    records = [replace(record, spoken_text=record.spoken_text.strip()) for record in records]
    tags = markup.RECOGNISER_TAG.findall(text)
    return replace(whole, records=records, notes=(markup.tags_note(tags),) if tags else ())


def _pairs_of_times(word_times: Any) -> Iterator[tuple[int, int]]:
    for pair in word_times if isinstance(word_times, list) else []:
        match pair:
            case [int() | float() as start, int() | float() as end]:
                yield timestamps.milliseconds(start, unit=1) or 0, timestamps.milliseconds(end, unit=1) or 0


def _ends_line(line: Record, next_start_ms: int) -> bool:
    if line.spoken_text.rstrip().endswith(tuple("。？！")) or len(line.spoken_text) >= MAX_SENTENCE:
        return True
    return next_start_ms - (line.end_ms or 0) >= LINE_PAUSE_MS


def _names(keys: Sequence[Any]) -> list[str | None]:
    """A single recording is named after the file. FunASR gives the same key to files of the same name."""
    if len(keys) == 1:
        return [None]
    # A file's address may end in a signature, which must not be stored.
    names = [str(key or "").partition("?")[0].rpartition("/")[2][:100] for key in keys]
    if all(names) and len({name.casefold() for name in names}) == len(names):
        return list(names)
    return [f"{name} {number}".strip() for number, name in enumerate(names, 1)]


def _merged(channels: Sequence[Transcript]) -> list[Record]:
    """Each channel has speakers of its own."""
    if len(channels) == 1:
        return channels[0].records
    records = [
        replace(record, speaker=f"channel {number} {record.speaker}".strip())
        for number, channel in enumerate(channels)
        for record in channel.records
    ]
    return sorted(records, key=lambda record: record.start_ms or 0)


def _are_single_utterances(records: Sequence[Record]) -> bool:
    """A recogniser that was run on a corpus of short clips gives a sentence for each, not a document."""
    if not 1 < len(records) == len({record.document for record in records}):
        return False
    return all(len(markup.RECOGNISER_TAG.sub("", record.spoken_text)) <= LONGEST_UTTERANCE for record in records)
