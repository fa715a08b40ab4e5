"""Reads references and predictions row by row: tables, JSON, M2, or plain lines. No row is ever dropped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.datasets import cs2w, json_values
from corpus.formats.tables import columns, sheets, table
from corpus.formats.tables.grid import is_blank
from corpus.text.characters import content, has_han
from corpus.text.decoding import decode, validate_file_size
from corpus.text.records import MAX_ROWS, MAX_SENTENCE, validate_text
from corpus.text.schemes import NO_LABEL, SHIPPED, Scheme, shipped
from evaluation.metrics import m2
from evaluation.metrics.sentences import Output, Reference, TokenEdit

ENGLISH_COLUMNS = "english en english_text translation 英文 英语 英译 译文 英文翻译"
# The names that a column of each role may have.
ROLES = {
    "prediction": "prediction predictions predicted predict pred hypothesis hyp system output 预测 预测结果 输出",
    "references": "references refs targets",
    "english": ENGLISH_COLUMNS,
    **{role: columns.ROLES[role] for role in ("id", "document", "spoken_text", "written_text", "error_type")},
}
# A system's outputs are in the first of these that its file has.
OUTPUT_ROLES = ("prediction", "written_text", "references", "spoken_text")
FURTHER_REFERENCE = re.compile(r"(?:writtentext|ref|reference|target|书面语|改写)\d+")
ID_AND_TAB = re.compile(r"[\w.-]*\d\t", re.ASCII)
JSON_START = re.compile(r'\s*\[?\s*\{\s*"')
DECIMAL = re.compile(r"\d\.\d|\d%")
ASCII_CODE = re.compile(r"\w[\w-]*", re.ASCII)
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True, slots=True)
class FileRow:
    number: int
    cells: Mapping[str, Any]  # by role
    further_references: Sequence[Any] = ()
    edits: Sequence[frozenset[TokenEdit]] = ()
    unknown_columns: Sequence[str] = ()  # those with Chinese text

    @property
    def id(self) -> str:
        return str(self.cells.get("id", "")).strip()

    def text(self, role: str) -> str:
        return table.cell_text(self.cells.get(role), role, self.number)


@contextmanager
def naming_file(file_name: str) -> Iterator[None]:
    """Puts the file's name before any refusal."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{file_name}: {refusal}") from refusal


def read_rows(file_name: str, data: bytes) -> list[FileRow]:
    validate_file_size(len(data))
    suffix = PurePath(file_name).suffix.lower()
    if suffix in TABLE_SUFFIXES:
        rows = sheets.named_rows(file_name, data, lambda names: len(columns.find(names, ROLES)))
        return [_named_row(number, values) for number, values in rows]
    text = decode(data) if data else ""
    if text.count("\n") > MAX_ROWS:
        raise Refusal(_("The file has over {limit:,} lines. Split it.", limit=MAX_ROWS))
    if m2.is_m2(text):
        return [_m2_row(number, block) for number, block in enumerate(m2.read(text), 1)]
    if suffix in (".json", ".jsonl") or JSON_START.match(text):
        return [
            _named_row(value.line, value.data if isinstance(value.data, dict) else {"output": value.data})
            for value in json_values.values(text)
        ]
    lines = text.removesuffix("\n").split("\n") if text else []
    if text.strip() and all(ID_AND_TAB.match(line) for line in lines if line.strip()):
        return [_tabbed_row(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    return [
        FileRow(number, {"written_text": validate_text(line, MAX_SENTENCE, number)})
        for number, line in enumerate(lines, 1)
    ]


def _m2_row(number: int, block: m2.Block) -> FileRow:
    texts, edits = zip(*block.targets(), strict=True)
    return FileRow(number, {"spoken_text": block.source, "references": list(dict.fromkeys(texts))}, edits=edits)


def _tabbed_row(number: int, cells: list[str]) -> FileRow:
    """An id and a text; or as ChERRANT has it: an id, the source, and one rewrite or more."""
    if len(cells) == 1:
        (blank,) = cells
        return FileRow(number, {"written_text": blank})
    if len(cells) == 2:
        sentence_id, written = cells
        return FileRow(number, {"id": sentence_id, "written_text": written})
    sentence_id, spoken, written, *further = cells
    return FileRow(number, {"id": sentence_id, "spoken_text": spoken, "written_text": written}, further)


def _named_row(number: int, values: dict[str, Any]) -> FileRow:
    names_by_role = columns.find(values, ROLES)
    cells = {role: values[name] for role, name in names_by_role.items()}
    if cs2w.fits(values):
        record = cs2w.read([(number, values)]).records[0]
        if record.answer:
            cells["error_type"] = [label.code for label in record.answer.labels]
    further = {name: value for name, value in values.items() if FURTHER_REFERENCE.fullmatch(columns.plain_key(name))}
    known = {*further, *names_by_role.values(), *columns.find(values).values()}
    unknown = [
        name for name, value in values.items() if name not in known and isinstance(value, str) and has_han(value)
    ]
    return FileRow(number, cells, list(further.values()), unknown_columns=unknown)


def references_in(rows: Sequence[FileRow], scheme: Scheme | None = None) -> list[Reference]:
    references = []
    for row in rows:
        texts = _reference_texts(row)
        if not texts and set(row.cells) == {"written_text"}:
            continue  # an empty line between plain ones
        if not texts:
            raise Refusal(_("The row has no reference, in a column such as “written_text”."), row.number)
        spoken = row.text("spoken_text") or None
        references.append(Reference(spoken, texts, _labels(row, scheme), row.edits or None, row.id))
    if not references:
        raise Refusal(_("The file is empty."))
    if not any(reference.labels for reference in references):
        # An export writes "not labelled" as it writes "no errors".
        return [replace(reference, labels=None) for reference in references]
    return references


def _reference_texts(row: FileRow) -> list[str]:
    values = [*_as_list(row.cells.get("references", row.cells.get("written_text"))), *row.further_references]
    texts = [table.cell_text(value, "written_text", row.number) for value in values]
    if row.edits:
        return texts  # In M2, an empty text is a rewrite that deletes everything.
    return [text for text in texts if text]


def align_rows(rows: Sequence[FileRow], expected: int) -> Sequence[FileRow]:
    """One row for each reference. Empty rows are failures, unless the number is right only without them."""
    filled = [row for row in rows if not all(map(is_blank, row.cells.values()))]
    if len(rows) > expected and (not filled or filled[-1].number <= rows[expected - 1].number):
        return rows[:expected]  # Only empty rows follow.
    if len(rows) == expected:
        return rows
    if len(filled) == expected:
        return filled
    message = _("It has {n:,} rows, and there are {wanted:,} references.", n=len(rows), wanted=expected)
    if len(rows) == expected - 1:
        message += " " + _("A table's first row is its header, and its empty rows do not count.")
    raise Refusal(message)


def outputs_in(rows: Sequence[FileRow], references: Sequence[Reference], scheme: Scheme | None = None) -> list[Output]:
    rows = align_rows(rows, len(references))
    role = _output_role(rows)
    same_ids = sorted(row.id for row in rows) == sorted(reference.id for reference in references)
    outputs = []
    for row, reference in zip(rows, references, strict=True):
        spoken = row.text("spoken_text") if role != "spoken_text" else ""
        other_id = same_ids and row.id != reference.id
        other_text = spoken and reference.spoken and content(spoken) != content(reference.spoken)
        if other_id or other_text:
            expected = excerpt(reference.spoken or reference.texts[0])
            raise Refusal(
                _("This row is for a different sentence than “{text}”. Keep the order.", text=expected), row.number
            )
        first_value = next(iter(_as_list(row.cells.get(role))), "")
        text = table.cell_text(first_value, role, row.number)
        outputs.append(Output(text, _labels(row, scheme), row.edits[0] if row.edits else None))
    if role != "prediction":
        _require_no_overlooked_column(rows, outputs, references)
    return outputs


def _output_role(rows: Sequence[FileRow]) -> str:
    present = {role for row in rows for role in row.cells}
    for role in OUTPUT_ROLES:
        if role in present:
            return role
    raise Refusal(_("No “{name}” column was found among: {found}.", name="written_text", found=", ".join(present)))


def _require_no_overlooked_column(
    rows: Sequence[FileRow], outputs: Sequence[Output], references: Sequence[Reference]
) -> None:
    """Refuses the test file with a column of unknown name added, whose own references would be scored instead."""
    unknown = dict.fromkeys(name for row in rows for name in row.unknown_columns)
    if unknown and all(map(_repeats_reference, outputs, references)):
        names = excerpt(", ".join(unknown), 200)
        raise Refusal(_("Which column has the predictions: {names}? Name it “prediction”.", names=names))


def _repeats_reference(output: Output, reference: Reference) -> bool:
    return content(output.text) in map(content, (reference.spoken or "", *reference.texts))


def _labels(row: FileRow, scheme: Scheme | None) -> frozenset[str] | None:
    cell = row.cells.get("error_type")
    if cell is None:
        return None
    codes: set[str] = set()
    for value in _as_list(cell):
        text = table.label_text(value, row.number)
        try:
            parsed = scheme.parse(text) if scheme else _codes_without_scheme(text)
        except Refusal as refusal:
            raise Refusal(str(refusal), row.number) from refusal
        # In a JSON list, 1-2 is the code of one label.
        is_one_code = not scheme and len(parsed) > 1 and isinstance(cell, list) and ASCII_CODE.fullmatch(text)
        codes.update([text.casefold()] if is_one_code else parsed)
    return frozenset(codes)


def _codes_without_scheme(text: str) -> list[str]:
    """Outside a project, a label's name is read as its code where a shipped scheme has it."""
    for name in SHIPPED:
        with suppress(Refusal):
            return shipped(name).parse(text)
    if NO_LABEL.fullmatch(text):
        return []
    if DECIMAL.search(text):
        raise Refusal(_("“{text}” is not a list of labels. Write them as in 1、4.", text=excerpt(text)))
    return re.findall(r"[\w-]+", text.casefold())


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
