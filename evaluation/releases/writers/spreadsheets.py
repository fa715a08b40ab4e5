"""CSV and Excel, which have the same columns."""

import json
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy

from corpus.formats.tables import delimited
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import Record
from evaluation.releases.writers.base import SplitWriter, Writer, WriterContext

# In the order of `_cells`.
COLUMN_WIDTHS = {
    "id": 8,
    "document": 18,
    "split": 7,
    "speaker": 10,
    "start_ms": 10,
    "end_ms": 10,
    "spoken_text": 50,
    "written_text": 50,
    "error_type": 12,
    "spans": 30,
    "context": 80,
    "role": 12,
    "role_guessed": 13,
}
IMPORTED_COLUMN_WIDTH = 16
WORKBOOK_FILE = "corpus.xlsx"


class CsvWriter(SplitWriter):
    title = gettext_lazy("CSV")
    suffix = ".csv"
    encoding = "utf-8-sig"  # without the byte order mark, Excel reads Chinese in the system's code page
    writes_imported_columns = True

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        for file in self.files.values():
            file.write(delimited.to_csv([_header(context)]))

    def text(self, record: Record) -> str:
        return delimited.to_csv([_cells(record, self.context)])


class XlsxWriter(Writer):
    title = gettext_lazy("Excel workbook")
    losses = {"cells": gettext_lazy("Cells that were cut to Excel's 32,767 characters")}
    writes_imported_columns = True

    def __init__(self, context: WriterContext) -> None:
        from corpus.formats.tables import xlsx  # noqa: PLC0415

        super().__init__(context)
        header = _header(context)
        widths = COLUMN_WIDTHS | dict.fromkeys(_reference_columns(context), COLUMN_WIDTHS["written_text"])
        self.book = xlsx.Book(header, [widths.get(name, IMPORTED_COLUMN_WIDTH) for name in header])

    def add(self, info: DocumentInfo, records: Sequence[Record]) -> None:
        for record in records:
            cut_before = self.book.cut
            self.book.add(_cells(record, self.context))
            for _cell in range(self.book.cut - cut_before):
                self.note_loss("cells", record)

    def finish(self) -> None:
        self.book.save(self.context.folder / WORKBOOK_FILE)
        self.record_counts[WORKBOOK_FILE] = self.book.rows


def _reference_columns(context: WriterContext) -> list[str]:
    """For the references after the final, under names that `chengwen score` knows."""
    return [f"written_text_{number}" for number in range(2, context.most_references + 1)]


def _header(context: WriterContext) -> list[str]:
    header = [*COLUMN_WIDTHS, *_reference_columns(context)]
    if not context.scheme.on_spans:
        header.remove("spans")
    for imported_name in context.imported_columns:
        name = imported_name
        while name in header or (name != imported_name and name in context.imported_columns):
            name += " (imported)"
        header.append(name)
    return header


def _cells(record: Record, context: WriterContext) -> list[Any]:
    assert record.answer
    labels = record.answer.labels
    cells: list[Any] = [
        record.id,
        record.document,
        record.split,
        record.speaker,
        record.start_ms,
        record.end_ms,
        record.spoken_text,
        record.answer.written_text,
        "、".join(map(str, context.scheme.error_type(labels))),  # a comma would let a spreadsheet take 1,4 for a number
    ]
    if context.scheme.on_spans:
        cells.append([[label.start, label.end, label.code] for label in labels if label.start is not None])
    cells += [record.context, record.role, bool(record.guess)]
    _final, *others = record.references
    cells += others + [None] * (context.most_references - 1 - len(others))
    cells.extend(record.extra.get(name) for name in context.imported_columns)
    return [json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict | bool) else cell for cell in cells]
