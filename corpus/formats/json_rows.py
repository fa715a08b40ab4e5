"""JSON Lines, or a JSON array of objects: the COAS2W and CS2W files, and tables."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from corpus.formats import cs2w, table
from corpus.language import _, excerpt
from corpus.records import MAX_ROWS, Shape, Transcript, check_text
from corpus.refusal import Refusal

MAX_NESTING = 20
MAX_VALUE = 1_000_000
SIGNATURE = re.compile(r'\A\s*(?:\[\s*)?\{\s*"')
BETWEEN_ROWS = re.compile(r"[\s,]*")
SPACE = re.compile(r"\s*")


def read(text: str) -> Transcript:
    rows = _rows(text)
    first = next(rows, None)
    if first is None:
        return Transcript("JSON", Shape.ROWS, [])
    return (cs2w.read if cs2w.fits(first[1]) else table.read)(chain([first], rows))


def _rows(text: str) -> Iterator[table.Row]:
    """Each object, with the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number, parse_constant=_number)
    at = _skip(SPACE, text, 0)
    in_array = text.startswith("[", at)
    at += in_array
    line, counted = 1, 0
    for _count in range(MAX_ROWS + 1):
        at = _skip(BETWEEN_ROWS, text, at)
        line, counted = line + text.count("\n", counted, at), at
        if in_array and text.startswith("]", at):
            in_array, at = False, _skip(SPACE, text, at + 1)
        if at == len(text):
            if in_array:
                raise Refusal(_("The file ends before its closing ], so it may be cut short."), line)
            return
        try:
            row, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            # A row of JSON Lines that lacks its closing brace is only noticed on the next line.
            where = error.lineno if in_array else line
            raise Refusal(_("This is not valid JSON: {error}.", error=error.msg.removesuffix(" at")), where) from error
        except RecursionError as error:
            raise _too_deep(line) from error
        except ValueError as error:
            raise Refusal(_("This is not valid JSON: {error}.", error=excerpt(error, 80)), line) from error
        if not isinstance(row, dict):
            raise Refusal(_('Each row must be a JSON object, such as {{"spoken_text": "…"}}.'), line)
        _check(row, line, 0)
        yield line, row
    raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row = dict(pairs)
    if len(row) < len(pairs):
        raise ValueError(_("a key stands twice in one object"))
    return row


def _number(text: str) -> float | None:
    """Python writes an empty cell as NaN, which no database takes as JSON."""
    return number if math.isfinite(number := float(text)) else None


def _check(value: Any, line: int, depth: int) -> None:
    if isinstance(value, str):
        check_text(value, MAX_VALUE, line)
    elif isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise _too_deep(line)
        for inner in chain(value, value.values()) if isinstance(value, dict) else value:
            _check(inner, line, depth + 1)


def _too_deep(line: int) -> Refusal:
    return Refusal(_("The JSON is nested over {limit} levels deep.", limit=MAX_NESTING), line)
