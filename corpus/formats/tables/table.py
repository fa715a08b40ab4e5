"""Rows with named columns, from any kind of file. The COAS2W files are such a table."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from sys import intern
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt, short_list
from corpus.formats.tables import columns, role_column, time_units
from corpus.formats.tables.grid import MAX_COLUMNS, Row, is_blank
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
    validate_text,
)

COAS2W_KEYS = {"file_id", "spoken_text", "context", "written_text"}
JSON_FORMATS = ("JSON", "Label Studio")
WHISPER_TSV = ["start", "end", "text"]
WHISPER_CPP_CSV = (["start", "end", "text"], ["start", "end", "speaker", "text"])
SPLIT_SPELLINGS = {
    TRAIN: "train training 训练 训练集",
    DEV: "dev val valid validation development 验证 验证集 开发集",
    TEST: "test testing 测试 测试集",
}
SPLIT_NAMES = {name: split for split, names in SPLIT_SPELLINGS.items() for name in names.split()}
# Shared by all rows without extra columns, since a file may have a million.
NO_EXTRA: Mapping[str, Any] = {}
EXCEL_ERROR = re.compile(r"#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!|NULL!|N/A|SPILL!|CALC!)")
MILLISECOND_COLUMN = re.compile(r"ms\)?$|毫秒")  # start_ms, 开始时间（毫秒）
FORMATTED_NUMBER = re.compile(r"\d+\.\d+|\d(?:\.\d+)?[Ee]\+\d\d?")


def read(format_name: str, rows: Iterable[Row], choices: Choices) -> Transcript:
    records: list[Record] = []
    lines_without_speech = []
    lines_with_only_labels = []
    header: dict[str, None] = {}  # every key of any row, in order
    rows = iter(rows)
    first_rows = list(islice(rows, time_units.SAMPLE))
    unit_ms, notes = _time_unit(format_name, first_rows, choices)
    for line, row in chain(first_rows, rows):
        if len(header) < MAX_COLUMNS:
            header |= dict.fromkeys(row)
        if all(map(is_blank, row.values())):
            continue
        roles = roles_of(row, choices)
        spoken_key = roles.get("spoken_text")
        if spoken_key is None and not records:
            raise _column_not_found(choices.columns.get("spoken_text") or "spoken_text", list(row), line)
        if spoken_key is None or (format_name in ("CSV", "TSV") and row[spoken_key] is None):
            raise Refusal(_("The row lacks the spoken text's column."), line)
        record = _record(line, row, roles, unit_ms)
        if not record.spoken_text:
            if record.answer:
                raise Refusal(_("The row has a rewrite but no spoken text."), line)
            lines_without_speech.append(line)
            continue
        if record.answer is None and roles.get("error_type") in record.extra:
            lines_with_only_labels.append(line)
        # On a sheet, people name the document once, on its first row.
        if record.document is None and "document" in roles and records and format_name not in JSON_FORMATS:
            record = replace(record, document=records[-1].document)
        records.append(record)
    roles = roles_of(header, choices)
    if missing := [name for role, name in choices.columns.items() if name and role not in roles]:
        raise _column_not_found(missing[0], list(header))
    records, role_notes = role_column.read(records, (key for key in header if key not in roles.values()))
    notes += role_notes + unspoken_note(lines_without_speech)
    if lines_with_only_labels:
        notes.append(
            _(
                "Labels without a rewrite were kept as an extra column only: {lines}.",
                lines=list_lines(lines_with_only_labels),
            )
        )
    shape = Shape.LINES if _is_whisper_table(format_name, header, unit_ms) else Shape.ROWS
    if format_name == "JSON" and header.keys() >= COAS2W_KEYS:
        format_name = "COAS2W"
    return Transcript(format_name, shape, records, tuple(notes), offer=DetectedLayout(list(header), roles))


def _is_whisper_table(format_name: str, keys: Iterable[str], unit_ms: int) -> bool:
    """Whisper's TSV and whisper.cpp's CSV have lines of running speech, timed in milliseconds."""
    if format_name == "TSV" and list(keys) == WHISPER_TSV:
        return True
    return format_name == "CSV" and list(keys) in WHISPER_CPP_CSV and unit_ms == time_units.MILLISECOND


def _time_unit(format_name: str, rows: Sequence[Row], choices: Choices) -> tuple[int, list[str]]:
    """The unit of the time columns whose names give none, and any note about it."""
    usual_unit = time_units.SECOND
    lines = []
    for _line, row in rows:
        if format_name == "TSV" and list(row) == WHISPER_TSV:
            usual_unit = time_units.MILLISECOND
        roles = roles_of(row, choices)
        if not any(_names_milliseconds(roles.get(role, "")) for role in ("start", "end")):
            cells = {role: row[key] for role, key in roles.items()}
            lines.append(time_units.TimedText(cells.get("spoken_text"), cells.get("start"), cells.get("end")))
    return time_units.detect(lines, usual_unit)


@lru_cache(maxsize=64)
def _names_milliseconds(key: str) -> bool:
    return bool(MILLISECOND_COLUMN.search(columns.plain_key(key)))


def roles_of(keys: Iterable[str], choices: Choices) -> Mapping[str, str]:
    """The key for each role that the keys fill."""
    return _cached_roles(tuple(keys), tuple(choices.columns.items()))


@lru_cache(maxsize=64)
def _cached_roles(keys: tuple[str, ...], chosen_columns: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    return columns.assign_roles(keys, dict(chosen_columns))


def header_score(names: Sequence[str], choices: Choices) -> int:
    roles = columns.assign_roles(names, choices.columns)
    return len(roles) if "spoken_text" in roles else 0


def split_named(name: object) -> str:
    return SPLIT_NAMES.get(columns.plain_key(str(name)), "")


def unspoken_note(lines: Sequence[int]) -> list[str]:
    return [_("Rows with no spoken text were skipped: {lines}.", lines=list_lines(lines))] if lines else []


def list_lines(lines: Sequence[int], most: int = 100) -> str:
    listed = short_list([str(line) for line in lines[: most + 1]], most)
    return _("{count} in all, on line {listed}", count=len(lines), listed=listed)


def identifier(value: Any, column: str, line: int) -> Identifier | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool):
        validate_text(str(value), MAX_NAME, line)
        return value
    return text(value, column, line, MAX_NAME).strip() or None


def text(value: Any, column: str, line: int, limit: int = MAX_SENTENCE) -> str:
    if isinstance(value, bool | list | dict):
        raise Refusal(_("“{column}” must be text.", column=column), line)
    return validate_text("" if value is None else str(value), limit, line)


def cell_text(value: Any, column: str, line: int, limit: int = MAX_SENTENCE) -> str:
    content = text(value, column, line, limit).strip()
    if EXCEL_ERROR.fullmatch(content):
        raise Refusal(_("The cell holds the spreadsheet error {error}, not its text.", error=content), line)
    return content


def label_text(value: Any, line: int) -> str:
    """A numbered label is the same however a spreadsheet formats it: 4, 4.00 or 4.0E+00."""
    label = cell_text(value, "error_type", line, MAX_NAME)
    if FORMATTED_NUMBER.fullmatch(label) and float(label).is_integer():
        return str(int(float(label)))
    return label


def _column_not_found(name: str, header: Sequence[str], line: int | None = None) -> NeedsChoice:
    listed = excerpt(", ".join(header), 80)
    message = _("No “{name}” column was found among: {found}.", name=excerpt(name), found=listed)
    return NeedsChoice(message, DetectedLayout(header), line)


def _record(line: int, row: Mapping[str, Any], roles: Mapping[str, str], unit_ms: int) -> Record:
    cells = {role: row[key] for role, key in roles.items()}

    def cell(role: str, limit: int = MAX_SENTENCE) -> str:
        return cell_text(cells[role], role, line, limit) if role in cells else ""

    spoken = cell("spoken_text")
    answer = None
    if written := cell("written_text"):
        labels = _labels(cells, line)
        if any(label.start is not None for label in labels):
            spoken = text(cells["spoken_text"], "spoken_text", line)  # offsets count its outer spaces too
        if any(not 0 <= (label.start or 0) <= (label.end or 0) <= len(spoken) for label in labels):
            raise Refusal(_("A span lies outside the sentence."), line)
        labelled = cells.get("error_type") is not None or cells.get("spans") is not None
        answer = Answer(written, labels, labelled)
    start_ms = _time(row, roles.get("start"), unit_ms)
    end_ms = _time(row, roles.get("end"), unit_ms)
    split = split_named(cells["split"]) if "split" in cells else ""
    # A filled cell that could not be used in its role is kept as an extra.
    unusable = {
        "start": start_ms is None,
        "end": end_ms is None,
        "split": not split,
        "error_type": not answer,
        "spans": not answer,
    }
    used_keys = {key for role, key in roles.items() if not unusable.get(role) or is_blank(cells[role])}
    return Record(
        spoken,
        line,
        id=identifier(cells.get("id"), "id", line),
        document=identifier(cells.get("document"), "document", line),
        speaker=intern(cell("speaker", MAX_NAME)),
        start_ms=start_ms,
        end_ms=end_ms,
        context=cell("context", 100 * MAX_SENTENCE) or None,
        answer=answer,
        annotator=intern(cell("annotator", MAX_NAME)),
        split=split,
        extra={key: value for key, value in row.items() if key not in used_keys} or NO_EXTRA,
    )


def _time(row: Mapping[str, Any], key: str | None, unit_ms: int) -> int | None:
    if key is None:
        return None
    if _names_milliseconds(key):
        unit_ms = time_units.MILLISECOND
    return timestamps.from_cell(row[key], unit_ms)


def _labels(cells: Mapping[str, Any], line: int) -> tuple[AppliedLabel, ...]:
    """The codes are as typed here; the project's scheme reads them on import."""
    spans = cells.get("spans")
    if isinstance(spans, str) and spans.strip():
        try:
            spans = json.loads(spans)
        except (ValueError, RecursionError) as error:
            raise _bad_span(line) from error
    entries = _as_list(cells.get("error_type"))
    if None in entries:
        raise Refusal(_("“error_type” lists a label that is null or not a number."), line)
    if is_blank(spans):
        spans = []
    elif not isinstance(spans, list):
        raise _bad_span(line)
    # doccano puts spans in the column of labels.
    spans = spans + [entry for entry in entries if isinstance(entry, list | dict)]
    codes = (label_text(entry, line) for entry in entries if not isinstance(entry, list | dict))
    sentence_labels = _sentence_labels(tuple(filter(None, codes)))
    if not spans:
        return sentence_labels
    return (*(_span_label(span, line) for span in spans), *sentence_labels)


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


@lru_cache(maxsize=1024)
def _sentence_labels(codes: tuple[str, ...]) -> tuple[AppliedLabel, ...]:
    """Cached, so that all rows with the same labels share one tuple."""
    return tuple(map(AppliedLabel, codes))


def _span_label(span: Any, line: int) -> AppliedLabel:
    """As doccano writes it, or as an object."""
    match span:
        case [int(start), int(end), str() | int() as label] | {
            "start": int(start),
            "end": int(end),
            "label": str() | int() as label,
        }:
            return AppliedLabel(validate_text(str(label), MAX_NAME, line), start, end)
    raise _bad_span(line)


def _bad_span(line: int) -> Refusal:
    return Refusal(_("A span must be [start, end, label], or an object with those keys."), line)
