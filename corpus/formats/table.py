"""Rows with named columns, from any kind of file. The COAS2W files are such a table."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from sys import intern
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import columns
from corpus.formats.grid import MAX_COLUMNS, Row, is_blank
from corpus.formats.transcript import Choices, DetectedLayout, NeedsChoice, Shape, Transcript
from corpus.text import timestamps
from corpus.text.records import (
    DEV,
    MAX_NAME,
    MAX_SENTENCE,
    TEST,
    TRAIN,
    Answer,
    AppliedLabel,
    Identifier,
    Record,
    check_text,
)

COAS2W_KEYS = {"file_id", "spoken_text", "context", "written_text"}
WHISPER_TSV = ["start", "end", "text"]
SIDES = {
    TRAIN: "train training 训练 训练集",
    DEV: "dev val valid validation development 验证 验证集 开发集",
    TEST: "test testing 测试 测试集",
}
SPLIT_NAMES = {name: split for split, names in SIDES.items() for name in names.split()}
# What most rows have in common is kept once, since a file may have a million.
NO_EXTRA: Mapping[str, Any] = {}
EXCEL_ERROR = re.compile(r"#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!|NULL!|N/A|SPILL!|CALC!)")
FORMATTED_NUMBER = re.compile(r"\d+\.\d+|\d(?:\.\d+)?[Ee]\+\d\d?")


def read(form: str, rows: Iterable[Row], choices: Choices) -> Transcript:
    records: list[Record] = []
    unspoken, unwritten = [], []
    header: dict[str, None] = {}
    for line, row in rows:
        if len(header) < MAX_COLUMNS:
            header |= dict.fromkeys(row)
        if all(map(is_blank, row.values())):
            continue
        roles = roles_of(row, choices)
        if "spoken_text" not in roles or (form in ("CSV", "TSV") and row[roles["spoken_text"]] is None):
            raise _no_spoken_text(row, line, known=bool(records or "spoken_text" in roles), choices=choices)
        record = _record(line, row, roles, 1 if list(row) == WHISPER_TSV and form == "TSV" else 1000)
        if not record.spoken_text:
            if record.answer:
                raise Refusal(_("The row has a rewrite but no spoken text."), line)
            unspoken.append(line)
            continue
        if record.answer is None and roles.get("error_type") in record.extra:
            unwritten.append(line)
        # On a sheet, people name the document once, on its first row.
        if record.document is None and "document" in roles and records and form != "JSON":
            record = replace(record, document=records[-1].document)
        records.append(record)
    roles = roles_of(header, choices)
    if missing := [name for role, name in choices.columns.items() if name and role not in roles]:
        raise _not_among(missing[0], list(header))
    notes = unspoken_note(unspoken)
    if unwritten:
        notes.append(
            _("Labels without a rewrite were kept as an extra column only: {lines}.", lines=list_lines(unwritten))
        )
    shape = Shape.LINES if list(header) == WHISPER_TSV and form == "TSV" else Shape.ROWS
    form = "COAS2W" if header.keys() >= COAS2W_KEYS and form == "JSON" else form
    return Transcript(form, shape, records, tuple(notes), offer=DetectedLayout(list(header), roles))


def roles_of(keys: Iterable[str], choices: Choices) -> Mapping[str, str]:
    """The key for each role that the keys fill."""
    return _roles(tuple(keys), tuple(choices.columns.items()))


@lru_cache(maxsize=64)
def _roles(keys: tuple[str, ...], wishes: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    return columns.chosen(keys, dict(wishes))


def header_score(names: Sequence[str], choices: Choices) -> int:
    roles = columns.chosen(names, choices.columns)
    return len(roles) if "spoken_text" in roles else 0


def split_named(name: object) -> str:
    return SPLIT_NAMES.get(columns.plain_key(str(name)), "")


def unspoken_note(lines: Sequence[int]) -> list[str]:
    return [_("Rows with no spoken text were passed over: {lines}.", lines=list_lines(lines))] if lines else []


def list_lines(lines: Sequence[int], most: int = 100) -> str:
    listed = ", ".join(map(str, lines[:most])) + (", …" if len(lines) > most else "")
    return _("{count} in all, on line {listed}", count=len(lines), listed=listed)


def identifier(value: Any, column: str, line: int) -> Identifier | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool):
        check_text(str(value), MAX_NAME, line)
        return value
    return text(value, column, line, MAX_NAME).strip() or None


def text(value: Any, column: str, line: int, limit: int = MAX_SENTENCE) -> str:
    if isinstance(value, bool | list | dict):
        raise Refusal(_("“{column}” must be text.", column=column), line)
    return check_text("" if value is None else str(value), limit, line)


def cell_text(value: Any, column: str, line: int, limit: int = MAX_SENTENCE) -> str:
    found = text(value, column, line, limit).strip()
    if EXCEL_ERROR.fullmatch(found):
        raise Refusal(_("The cell holds the spreadsheet error {error}, not its text.", error=found), line)
    return found


def label_text(value: Any, line: int) -> str:
    """A numbered label is the same however a spreadsheet formats it: 4, 4.00 or 4.0E+00."""
    found = cell_text(value, "error_type", line, MAX_NAME)
    if FORMATTED_NUMBER.fullmatch(found) and float(found).is_integer():
        return str(int(float(found)))
    return found


def _no_spoken_text(row: Mapping[str, Any], line: int, known: bool, choices: Choices) -> Refusal:
    if known:
        return Refusal(_("The row lacks the spoken text's column."), line)
    return _not_among(choices.columns.get("spoken_text") or "spoken_text", list(row), line)


def _not_among(name: str, header: Sequence[str], line: int | None = None) -> NeedsChoice:
    found = excerpt(", ".join(header), 80)
    return NeedsChoice(_("No “{name}” column was found among: {found}.", name=excerpt(name), found=found), header, line)


def _record(line: int, row: Mapping[str, Any], roles: Mapping[str, str], unit: int) -> Record:
    cells = {role: row[key] for role, key in roles.items()}

    def cell(role: str, limit: int = MAX_SENTENCE) -> str:
        return cell_text(cells[role], role, line, limit) if role in cells else ""

    spoken, answer = cell("spoken_text"), None
    if written := cell("written_text"):
        labels = _labels(cells, line)
        if any(applied.start is not None for applied in labels):
            spoken = text(cells["spoken_text"], "spoken_text", line)  # offsets count its outer spaces too
        if any(not 0 <= (applied.start or 0) <= (applied.end or 0) <= len(spoken) for applied in labels):
            raise Refusal(_("A span lies outside the sentence."), line)
        answer = Answer(written, labels, cells.get("error_type") is not None or cells.get("spans") is not None)
    start, end = (
        timestamps.from_cell(cells[edge], 1 if re.search(r"ms\)?$|毫秒", columns.plain_key(roles[edge])) else unit)
        if edge in cells
        else None
        for edge in ("start", "end")
    )
    split = split_named(cells["split"]) if "split" in cells else ""
    # What a column of a known name holds stays an extra where it cannot serve.
    spare = {
        "start": start is None,
        "end": end is None,
        "split": not split,
        "error_type": not answer,
        "spans": not answer,
    }
    used = {key for role, key in roles.items() if not spare.get(role) or is_blank(cells[role])}
    return Record(
        spoken,
        line,
        id=identifier(cells.get("id"), "id", line),
        document=identifier(cells.get("document"), "document", line),
        speaker=intern(cell("speaker", MAX_NAME)),
        start_ms=start,
        end_ms=end,
        context=cell("context", 100 * MAX_SENTENCE) or None,
        answer=answer,
        annotator=intern(cell("annotator", MAX_NAME)),
        split=split,
        extra={key: value for key, value in row.items() if key not in used} or NO_EXTRA,
    )


def _labels(cells: Mapping[str, Any], line: int) -> tuple[AppliedLabel, ...]:
    """The codes are as typed here; the project's scheme reads them on import."""
    labels, spans = cells.get("error_type"), cells.get("spans")
    if isinstance(spans, str) and spans.strip():
        try:
            spans = json.loads(spans)
        except (ValueError, RecursionError) as error:
            raise _bad_span(line) from error
    listed = labels if isinstance(labels, list) else [] if labels is None else [labels]
    if None in listed:
        raise Refusal(_("“error_type” lists a label that is null or not a number."), line)
    if not is_blank(spans) and not isinstance(spans, list):
        raise _bad_span(line)
    marked = [*(spans if isinstance(spans, list) else []), *(one for one in listed if isinstance(one, list | dict))]
    codes = (label_text(one, line) for one in listed if not isinstance(one, list | dict))
    plain = _plain_labels(tuple(filter(None, codes)))
    return (*(_span(one, line) for one in marked), *plain) if marked else plain


@lru_cache(maxsize=1024)
def _plain_labels(codes: tuple[str, ...]) -> tuple[AppliedLabel, ...]:
    return tuple(map(AppliedLabel, codes))


def _span(given: Any, line: int) -> AppliedLabel:
    """As doccano writes it, or as an object."""
    match given:
        case [int(start), int(end), str() | int() as label] | {
            "start": int(start),
            "end": int(end),
            "label": str() | int() as label,
        }:
            return AppliedLabel(check_text(str(label), MAX_NAME, line), start, end)
    raise _bad_span(line)


def _bad_span(line: int) -> Refusal:
    return Refusal(_("A span must be [start, end, label], or an object with those keys."), line)
