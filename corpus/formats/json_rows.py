"""Finds the sentences in JSON or JSON Lines, whatever holds them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import asr_json, columns, cs2w, full, json_values, plain_text, table
from corpus.formats.grid import Row
from corpus.formats.json_values import Value
from corpus.formats.transcript import Choices, Shape, Transcript
from corpus.text.records import MAX_ROWS

SIGNATURE = re.compile(r'\A\s*(?:\[\s*)?\{\s*"')
# With rows under one of these keys, an object's own text is only their title or their sum.
PARTS = ("utterances", "segments", "sentences", "turns", "dialogue")


def read(text: str, choices: Choices) -> Transcript:
    values = json_values.values(text)
    top = list(islice(values, 2))
    if len(top) == 1 and isinstance(whole := top[0].data, dict) and (found := _recognised(top[0], whole, choices)):
        return found
    if top and full.fits(top[0].data):
        return full.read(_rows(chain(top, values), None))
    if top and isinstance(top[0].data, str):
        return table.read("JSON", ((value.line, {"text": value.data}) for value in chain(top, values)), choices)
    return read_rows("JSON", _rows(chain(top, values), choices), choices)


def read_rows(form: str, rows: Iterator[Row], choices: Choices) -> Transcript:
    first = list(islice(rows, 1))
    if first and cs2w.fits(first[0][1]) and not choices.columns:
        return cs2w.read(chain(first, rows))
    return table.read(form, chain(first, rows), choices)


def _recognised(value: Value, whole: dict[str, Any], choices: Choices) -> Transcript | None:
    """A file that is one recogniser's result."""
    for key, lines in whole.items():
        if isinstance(lines, list) and lines and (form := asr_json.form_of(key, lines[0])):
            if "written_text" in columns.find(lines[0]) or choices.columns:
                return None
            place = value.places()
            return asr_json.read(form, [(place.get(id(line), value.line), line) for line in lines])
    said = whole.get("text")
    if (
        isinstance(said, str)
        and set(columns.find(whole)) == {"spoken_text"}
        and len(re.findall("[。？！\n]", said)) > 2
    ):
        return replace(plain_text.read(said, choices), format="JSON", shape=Shape.LINES)
    return None


def _rows(values: Iterable[Value], choices: Choices | None) -> Iterator[Row]:
    """Each row with its line. Given choices, it also looks inside an object that is no row itself."""
    count = 0
    for value in values:
        if not isinstance(value.data, dict):
            raise Refusal(_('Each row must be a JSON object, such as {{"spoken_text": "…"}}.'), value.line)
        rows = [(value.line, value.data)]
        if choices and not _is_row(value.data, choices):
            place = value.places()
            inner = [(place.get(id(own), value.line), row) for own, row in _within(value.data, choices)]
            rows = inner or rows
        if (count := count + len(rows)) > MAX_ROWS:
            raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))
        yield from rows


def _is_row(data: Any, choices: Choices) -> bool:
    key = isinstance(data, dict) and table.roles_of(data, choices).get("spoken_text")
    lists = (data.get(name) for name in (key, *PARTS)) if key else ()
    return bool(key) and not any(isinstance(own, list) and own and _is_row(own[0], choices) for own in lists)


def _within(data: dict[str, Any], choices: Choices) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The rows inside, each after the object whose line it has."""
    held = {key: value for key, value in data.items() if isinstance(value, dict) and _is_row(value, choices)}
    if len(held) == 1 and len(data) > 1:  # one row, with its text a level down, as Label Studio has it
        ((key, inner),) = held.items()
        yield data, {name: value for name, value in data.items() if name != key} | inner
        return
    if held:  # rows under their ids
        yield from ((row, {"id": key} | row) for key, row in data.items() if isinstance(row, dict))
        return
    names = columns.find(data, {"name": columns.ROLES["document"] + " title name id"})
    document = {"document": data[names["name"]]} if names and isinstance(data[names["name"]], str | int) else {}
    for key, value in data.items():
        split = {"split": key} if table.split_named(key) else {}
        entries = value if isinstance(value, list) else [value] if isinstance(value, dict) else []
        if entries and _is_row(entries[0], choices):
            found = [(entry, entry if isinstance(entry, dict) else {"": entry}) for entry in entries]
        else:
            found = [pair for entry in entries if isinstance(entry, dict) for pair in _within(entry, choices)]
        for own, row in found:
            yield own, split | ({} if "document" in table.roles_of(row, choices) else document) | row
