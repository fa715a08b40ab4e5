"""Tables in CSV, TSV, Excel and Word files. The Office libraries take 25 MB, so they are loaded when first needed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from corpus.base.i18n import _, excerpt
from corpus.formats import delimited, grid, json_rows, plain_text, speaker_turns, table
from corpus.formats.transcript import Choices, NeedsChoice, Transcript
from corpus.text.decoding import check_size, decode

TITLE_PAGE = 200  # characters


def read_delimited(text: str, choices: Choices) -> Transcript:
    score = partial(table.header_score, choices=choices)
    form = "TSV" if "\t" in text.lstrip().partition("\n")[0] else "CSV"
    return json_rows.read_rows(form, grid.rows(delimited.cells(text, score), score, choices.header), choices)


def read_excel(data: bytes, choices: Choices) -> Transcript:
    return _read_sheets("Excel", _excel_sheets(data), choices)


def _excel_sheets(data: bytes) -> Iterator[tuple[str, Iterator[grid.Cells]]]:
    from corpus.formats import xlsx  # noqa: PLC0415

    return xlsx.sheets(data)


def read_word(data: bytes, choices: Choices) -> Transcript:
    """Its tables, if they have a header and are its main matter; else all its text, as a typed transcript."""
    from corpus.formats import word  # noqa: PLC0415

    blocks = word.blocks(data)
    tables = [block for block in blocks if not isinstance(block, str)]
    top = (cells for lines in tables for _line, cells in lines[:2])
    headed = any(table.header_score(cells, choices) > (not choices.columns) for cells in top)
    paragraphs = [block.strip().removeprefix("# ") for block in blocks if isinstance(block, str) and block.strip()]
    prose = sum(map(len, paragraphs)) > max(
        sum(len(cell) for own in tables for _line, row in own for cell in row), TITLE_PAGE
    )
    if not headed or (
        not choices.columns and (prose or len(set(speaker_turns.speakers_among(paragraphs).values())) > 1)
    ):
        lines = ([b] if isinstance(b, str) else [plain_text.line_of(cells) for _line, cells in b] for b in blocks)
        return replace(plain_text.read("\n".join(line for block in lines for line in block), choices), format="Word")
    found = _read_sheets("Word", ((_("table {n}", n=n), lines) for n, lines in enumerate(tables, 1)), choices)
    if beside := " / ".join(paragraphs):
        note = _("Kept as the document's note, not as speech: {text}", text=excerpt(beside, 200))
        found = replace(found, notes=(*found.notes, note), about=replace(found.about, note=beside))
    return found


def named_rows(file_name: str, data: bytes, score: grid.Score) -> Iterator[grid.Row]:
    """The rows of a CSV, TSV or Excel file that is a table of something else than sentences."""
    check_size(len(data))
    if PurePath(file_name).suffix.lower() in (".xlsx", ".xlsm", ".xls"):
        for _name, lines in _excel_sheets(data):
            yield from grid.rows(lines, score, ragged=True)
    else:
        yield from grid.rows(delimited.cells(decode(data), score), score)


def _read_sheets(form: str, sheets: Iterable[tuple[str, Iterable[grid.Cells]]], choices: Choices) -> Transcript:
    """Each sheet with a column of spoken text is a tier."""
    found: dict[str, Transcript] = {}
    others: dict[str, NeedsChoice] = {}
    for name, lines in sheets:
        rows = grid.rows(lines, partial(table.header_score, choices=choices), choices.header, ragged=True)
        try:
            if (sheet := json_rows.read_rows(form, rows, choices)).records:
                found[name] = sheet
        except NeedsChoice as refusal:
            others[name] = refusal
    if not found:
        if others:
            raise max(others.values(), key=lambda refusal: len(refusal.offer.header))
        return table.read(form, [], Choices())
    notes = [f"{name}: {note}" if len(found) > 1 else note for name, sheet in found.items() for note in sheet.notes]
    if others:
        notes.append(_("Not read as speech: {tiers}.", tiers=excerpt(", ".join(others), 300)))
    records = [
        replace(record, track=name, split=record.split or (table.split_named(name) if len(found) > 1 else ""))
        for name, sheet in found.items()
        for record in sheet.records
    ]
    return replace(next(iter(found.values())), records=records, notes=tuple(notes))
