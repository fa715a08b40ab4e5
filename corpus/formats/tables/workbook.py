"""The sheets of a workbook, or the tables of a Word file: which of them are read, and with which columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import selection
from corpus.formats.datasets import json_rows
from corpus.formats.tables import grid, table
from corpus.formats.transcript import Choices, DetectedLayout, NeedsChoice, SheetLayout, Transcript

EXAMPLE_ROWS = 3


@dataclass(frozen=True, slots=True)
class _Sheet:
    layout: SheetLayout
    transcript: Transcript | None = None  # if it has speech
    refusal: Refusal | None = None


def read(format_name: str, sheets: Sequence[grid.Sheet], choices: Choices) -> Transcript:
    """The sheets that the user chose; by default, each visible one with a column of spoken text."""
    names = [sheet.name for sheet in sheets]
    named = {selection.spelling_among(name, names) for name in choices.tiers}
    own_choices = {selection.spelling_among(name, names): own for name, own in choices.sheets.items()}

    found = []
    for sheet in sheets:
        own = own_choices.get(sheet.name)
        sheet_choices = replace(choices, columns=own.columns, header=own.header) if own else choices
        is_named = sheet.name in named if named else None
        if result := _read_sheet(format_name, sheet, sheet_choices, is_named):
            found.append(result)
    if not found:
        return table.read(format_name, [], Choices())
    layout = _layout_of(found)
    if unknown := [name for name in choices.tiers if not selection.spelling_among(name, names)]:
        listed = excerpt(", ".join(names), 200)
        message = _("There is no sheet “{name}” among: {found}.", name=excerpt(unknown[0]), found=listed)
        raise NeedsChoice(message, layout)
    chosen = [sheet for sheet in found if sheet.layout.chosen]
    if failed := next((sheet for sheet in chosen if sheet.refusal), None):
        raise _refusal_of(failed, layout)
    if not chosen:
        likeliest = _widest(found)
        marked = [replace(sheet.layout, failed=sheet is likeliest) for sheet in found]
        raise _refusal_of(likeliest, replace(layout, sheets=marked))
    return _joined(found, layout)


def _read_sheet(format_name: str, sheet: grid.Sheet, choices: Choices, is_named: bool | None) -> _Sheet | None:
    """None for an empty sheet that nobody asked for. `is_named` is None if the user named no sheets at all."""
    layout = SheetLayout(sheet.name, hidden=sheet.hidden, has_header=choices.header, chosen=bool(is_named))
    try:
        lines = (line for line in sheet.lines if grid.filled_count(line[1]))
        first_lines = list(islice(lines, grid.HEADER_WITHIN + EXAMPLE_ROWS))
        if not first_lines and not is_named:
            return None
        layout = _with_columns(layout, list(_rows(first_lines, choices)), choices)
        if sheet.hidden and not is_named:
            return _Sheet(layout, refusal=Refusal(_("A hidden sheet is read only if you choose it.")))
        # A row lacks the columns without a name in which it has nothing.
        chosen_columns = {name for name in choices.columns.values() if name.isdigit() and name in layout.header}
        rows = _with_blanks(_rows(chain(first_lines, lines), choices), chosen_columns)
        transcript = json_rows.read_rows(format_name, rows, choices)
    except Refusal as refusal:
        # A faulty row must not pass for a sheet without speech, which would be left out by default.
        lacks_column = isinstance(refusal, NeedsChoice) and not refusal.offer.columns
        is_chosen = not (sheet.hidden or lacks_column) if is_named is None else is_named
        return _Sheet(replace(layout, chosen=is_chosen, failed=is_chosen), refusal=refusal)
    if not transcript.records:
        refusal_if_named = Refusal(_("The sheet contains no spoken text.")) if is_named else None
        return _Sheet(replace(layout, failed=bool(is_named)), refusal=refusal_if_named)
    layout = replace(
        layout,
        header=transcript.offer.header,
        columns=transcript.offer.columns,
        size=len(transcript.records),
        chosen=is_named is not False,
    )
    return _Sheet(layout, transcript)


def _rows(lines: Iterable[grid.Cells], choices: Choices) -> Iterator[grid.Row]:
    return grid.rows(lines, partial(table.header_score, choices=choices), choices.header, ragged=True)


def _with_blanks(rows: Iterable[grid.Row], keys: set[str]) -> Iterator[grid.Row]:
    for line, row in rows:
        for key in keys:
            row.setdefault(key, "")
        yield line, row


def _with_columns(layout: SheetLayout, first_rows: Sequence[grid.Row], choices: Choices) -> SheetLayout:
    header = list(dict.fromkeys(key for _line, row in first_rows for key in row))
    examples = [{key: excerpt(cell, 20) for key, cell in row.items()} for _line, row in first_rows[:EXAMPLE_ROWS]]
    return replace(layout, header=header, columns=table.roles_of(header, choices), examples=examples)


def _widest(sheets: Sequence[_Sheet]) -> _Sheet:
    """The likeliest to be a transcript, among sheets with unknown columns."""
    return max(sheets, key=lambda sheet: (not sheet.layout.hidden, len(sheet.layout.header)))


def _layout_of(sheets: Sequence[_Sheet]) -> DetectedLayout:
    """The file's own columns are those of its first sheet that is read."""
    layouts = [sheet.layout for sheet in sheets]
    first = next((layout for layout in layouts if layout.chosen), _widest(sheets).layout)
    sizes = {layout.name: layout.size for layout in layouts if layout.size}
    return DetectedLayout(
        first.header,
        first.columns,
        tiers=sizes if len(sizes) > 1 else {},
        chosen_tiers=[layout.name for layout in layouts if layout.chosen],
        sheets=layouts,
    )


def _refusal_of(sheet: _Sheet, layout: DetectedLayout) -> NeedsChoice:
    message = str(sheet.refusal or _("The sheet contains no spoken text."))
    if layout.has_choice_of_sheets:
        message = _("Sheet “{name}”: {message}", name=excerpt(sheet.layout.name), message=message)
    return NeedsChoice(message, layout)


def _joined(sheets: Sequence[_Sheet], layout: DetectedLayout) -> Transcript:
    """Among several sheets with speech, one that is named after a split puts its rows in that split."""
    several = bool(layout.tiers)
    transcripts = {sheet.layout.name: sheet.transcript for sheet in sheets if sheet.transcript and sheet.layout.chosen}
    records = []
    notes = []
    for name, transcript in transcripts.items():
        split = table.split_named(name) if several else ""
        records += [replace(record, track=name, split=record.split or split) for record in transcript.records]
        notes += [f"{name}: {note}" if several else note for note in transcript.notes]
    left_out = [sheet for sheet in layout.sheets if not sheet.chosen]
    if left_out:
        listed = ", ".join(f"{sheet.name} ({sheet.size})" if sheet.size else sheet.name for sheet in left_out)
        notes.append(_("Not read as speech: {tiers}.", tiers=excerpt(listed, 300)))
    return replace(next(iter(transcripts.values())), records=records, notes=tuple(notes), offer=layout)
