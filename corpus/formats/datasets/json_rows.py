"""Finds the sentences in JSON or JSON Lines, whatever holds them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.datasets import cs2w, full, json_values, label_studio
from corpus.formats.datasets.json_values import JsonValue
from corpus.formats.recognisers import asr_batches, asr_json
from corpus.formats.tables import columns, table
from corpus.formats.tables.grid import Row
from corpus.formats.transcript import Choices, DetectedLayout, NeedsChoice, Shape, Transcript
from corpus.formats.typed import plain_text
from corpus.text.records import MAX_ROWS

SIGNATURE = re.compile(r'\A\s*(?:\[\s*)?\{\s*"')
# With rows under one of these keys, an object's own text is only their title or their sum.
ROW_LIST_KEYS = ("utterances", "segments", "sentences", "turns", "dialogue")


def read(text: str, choices: Choices) -> Transcript:
    transcript = _read_tool_export(text, choices)
    if transcript is None:
        return _read_any_layout(text, choices)
    # The other columns that the user chose may exist only in the tool's reading.
    spoken_column = {role: name for role, name in choices.columns.items() if role == "spoken_text"}
    with suppress(Refusal):
        literal = _read_any_layout(text, replace(choices, columns=spoken_column))
        return replace(transcript, literal_records=literal.records)
    return transcript


def _read_tool_export(text: str, choices: Choices) -> Transcript | None:
    values = json_values.values(text)
    first_few = list(islice(values, 5))  # a recording may be silent, and then shows no layout
    if first_few and label_studio.fits(first_few[0].data):
        return label_studio.read([*first_few, *values], choices)
    if not choices.columns and any(asr_batches.fits(value.data) for value in first_few):
        return asr_batches.read([*first_few, *values])
    return None


def _read_any_layout(text: str, choices: Choices) -> Transcript:
    values = json_values.values(text)
    first_two = list(islice(values, 2))
    if not first_two:
        return table.read("JSON", [], choices)
    first = first_two[0]
    if len(first_two) == 1 and (transcript := _read_asr_result(first, choices)):
        return transcript
    values = chain(first_two, values)
    if full.fits(first.data):
        return full.read(_rows(values, choices=None))
    if isinstance(first.data, str):
        return table.read("JSON", ((value.line, {"text": value.data}) for value in values), choices)
    return read_rows("JSON", _rows(values, choices), choices)


def read_rows(format_name: str, rows: Iterator[Row], choices: Choices) -> Transcript:
    """Reads the rows as CS2W if the first has its keys, and else as a table."""
    first = next(rows, None)
    if first is None:
        return table.read(format_name, [], choices)
    _line, first_row = first
    rows = chain([first], rows)
    if cs2w.fits(first_row) and not choices.columns:
        return cs2w.read(rows)
    try:
        return table.read(format_name, rows, choices)
    except Refusal as refusal:
        if isinstance(refusal, NeedsChoice) or not choices.columns:
            raise
        # The chosen columns may be the cause, so they are offered again.
        offer = DetectedLayout(list(first_row), table.roles_of(first_row, choices))
        raise NeedsChoice(str(refusal), offer) from refusal


def _read_asr_result(value: JsonValue, choices: Choices) -> Transcript | None:
    """Reads a file that is one speech recogniser's result: timed lines, or one long text. None for any other file."""
    result = value.data
    if not isinstance(result, dict):
        return None
    for key, lines in result.items():
        if isinstance(lines, list) and lines and (layout := asr_json.layout_of(key, lines[0])):
            if "written_text" in columns.find(lines[0]) or choices.columns:
                return None
            line_numbers = value.object_lines()
            return asr_json.read(layout, [(line_numbers.get(id(line), value.line), line) for line in lines])
    text = result.get("text")
    if not isinstance(text, str) or set(columns.find(result)) != {"spoken_text"}:
        return None
    if len(re.findall("[。？！\n]", text)) <= 2:  # short enough to be one row
        return None
    return replace(plain_text.read(text, choices), format="JSON", shape=Shape.LINES)


def _rows(values: Iterable[JsonValue], choices: Choices | None) -> Iterator[Row]:
    """Each row with its line. Given choices, it also looks inside an object that is no row itself."""
    count = 0
    for value in values:
        if not isinstance(value.data, dict):
            raise Refusal(_('Each row must be a JSON object, such as {{"spoken_text": "…"}}.'), value.line)
        rows = [(value.line, value.data)]
        if choices and not _is_row(value.data, choices):
            lines = value.object_lines()
            nested = [(lines.get(id(source), value.line), row) for source, row in _nested_rows(value.data, choices)]
            rows = nested or rows
        count += len(rows)
        if count > MAX_ROWS:
            raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))
        yield from rows


def _is_row(data: Any, choices: Choices) -> bool:
    """Whether this is an object with spoken text, and not one that holds a list of such objects."""
    if not isinstance(data, dict):
        return False
    spoken_key = table.roles_of(data, choices).get("spoken_text")
    if not spoken_key:
        return False
    for key in (spoken_key, *ROW_LIST_KEYS):
        value = data.get(key)
        if isinstance(value, list) and value and _is_row(value[0], choices):
            return False
    return True


def _nested_rows(data: dict[str, Any], choices: Choices) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The rows inside an object, each as a pair: the parsed object that tells its line, and the row."""
    row_keys = [key for key, value in data.items() if _is_row(value, choices)]
    if len(row_keys) == 1 and len(data) > 1:  # one row, with its text a level down, as Label Studio has it
        (row_key,) = row_keys
        outer = {key: value for key, value in data.items() if key != row_key}
        yield data, outer | data[row_key]
    elif row_keys:  # rows under their ids
        yield from ((row, {"id": key} | row) for key, row in data.items() if isinstance(row, dict))
    else:
        document = _document_name(data)
        for key, value in data.items():
            split = {"split": key} if table.split_named(key) else {}
            for source, row in _rows_under(value, choices):
                inherited: dict[str, Any] = dict(split)
                if document is not None and "document" not in table.roles_of(row, choices):
                    inherited["document"] = document
                yield source, inherited | row


def _document_name(data: dict[str, Any]) -> str | int | None:
    """The name that an object gives to the rows inside it."""
    key = columns.find(data, {"name": columns.ROLES["document"] + " title name id"}).get("name")
    name = data[key] if key else None
    return name if isinstance(name, str | int) else None


def _rows_under(value: Any, choices: Choices) -> list[tuple[Any, dict[str, Any]]]:
    """As `_nested_rows`, for one value: a list of rows, or objects that hold rows further down."""
    entries = value if isinstance(value, list) else [value]
    if entries and _is_row(entries[0], choices):
        # An entry that is no object becomes a row without spoken text, which the table reader refuses.
        return [(entry, entry if isinstance(entry, dict) else {"": entry}) for entry in entries]
    return [pair for entry in entries if isinstance(entry, dict) for pair in _nested_rows(entry, choices)]
