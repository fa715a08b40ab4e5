"""Parses JSON Lines, or a JSON array, one value at a time and within limits. Also small helpers for JSON data."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.text.records import MAX_NESTING, MAX_ROWS, MAX_VALUE, UNSTORABLE, validate_text

# Each takes memory many times its size in the file.
MAX_CONTAINERS = 5_000_000
BETWEEN_ROWS = re.compile(r"[\s,]*")
NEXT_OBJECT = re.compile(r"\}[\s,]*+\{")
ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
SPACE = re.compile(r"\s*")
STRING_OR_BRACE = re.compile(r'"(?>[^"\\]++|\\.)*+"|(?P<brace>\{)')


@dataclass(frozen=True, slots=True)
class JsonValue:
    data: Any
    line: int
    source: str

    def object_lines(self) -> dict[int, int]:
        """The line of each object inside, by its id(). Objects come in the order of their opening braces."""
        braces = (match.start() for match in STRING_OR_BRACE.finditer(self.source) if match["brace"])
        lines = {}
        line = self.line
        counted_to = 0
        for inner, offset in zip(_objects(self.data), braces, strict=True):
            line += self.source.count("\n", counted_to, offset)
            counted_to = offset
            lines[id(inner)] = line
        return lines


def values(text: str) -> Iterator[JsonValue]:
    if text.count("{") + text.count("[") > MAX_CONTAINERS:
        raise Refusal(_("The JSON has over {limit:,} objects and lists. Split it.", limit=MAX_CONTAINERS))
    # A quick count, so that a file with too many rows is refused before any is parsed.
    if next(islice(NEXT_OBJECT.finditer(text), MAX_ROWS, None), None):
        raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))
    decoder = json.JSONDecoder(object_pairs_hook=_parse_object, parse_float=_parse_number, parse_constant=_parse_number)
    offset = _skip(SPACE, text, 0)
    in_array = text.startswith("[", offset)
    if in_array:
        offset += 1
    line = 1
    counted_to = 0
    for _count in range(MAX_ROWS + 1):
        offset = _skip(BETWEEN_ROWS, text, offset)
        line += text.count("\n", counted_to, offset)
        counted_to = offset
        if in_array and text.startswith("]", offset):
            in_array = False
            offset = _skip(SPACE, text, offset + 1)
        if offset == len(text):
            if in_array:
                raise Refusal(_("The file ends before its closing ], so it may be cut short."), line)
            return
        try:
            data, end = decoder.raw_decode(text, offset)
        except json.JSONDecodeError as error:
            # A row of JSON Lines that lacks its closing brace is only noticed on the next line.
            error_line = line if not in_array and error.lineno == line + 1 else error.lineno
            raise Refusal(
                _("This is not valid JSON: {error}.", error=error.msg.removesuffix(" at")), error_line
            ) from error
        except RecursionError as error:
            raise _too_deep(line) from error
        except ValueError as error:
            raise Refusal(_("This is not valid JSON: {error}.", error=excerpt(error, 80)), line) from error
        source = text[offset:end]
        if _may_be_invalid(source):
            _validate(data, line, 0)
        yield JsonValue(data, line, source)
        offset = end
    raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _objects(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
    for inner in data.values() if isinstance(data, dict) else data:
        if isinstance(inner, dict | list):
            yield from _objects(inner)


def _parse_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row = dict(pairs)
    if len(row) < len(pairs):
        raise ValueError(_("a key appears twice in one object"))
    return row


def _parse_number(text: str) -> float | None:
    """Python writes an empty cell as NaN, which no database takes as JSON."""
    number = float(text)
    return number if math.isfinite(number) else None


def _may_be_invalid(source: str) -> bool:
    """A cheap filter: most values are too short to break a limit, and have no character that cannot be stored."""
    if len(source) > MAX_VALUE or source.count("{") + source.count("[") > MAX_NESTING:
        return True
    return "\\u" in source or bool(UNSTORABLE.search(source))


def _validate(value: Any, line: int, depth: int) -> None:
    if isinstance(value, str):
        validate_text(value, MAX_VALUE, line)
    elif isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise _too_deep(line)
        for inner in chain(value, value.values()) if isinstance(value, dict) else value:
            _validate(inner, line, depth + 1)


def _too_deep(line: int) -> Refusal:
    return Refusal(_("The JSON is nested over {limit} levels deep.", limit=MAX_NESTING), line)


def json_line(row: Mapping[str, Any]) -> str:
    """The row on one line, even for readers that also break lines at Unicode's separators."""
    line = ENCODER.encode(row)
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of the JSON data, with `change` applied to every string that is not a key."""
    if isinstance(value, dict):
        return {key: with_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_strings(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
