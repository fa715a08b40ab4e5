"""Reads the cells of an Excel workbook, and writes one row by row."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.datetime import to_excel
from openpyxl.writer.excel import ExcelWriter

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import archives
from corpus.formats.tables import grid

MAX_CELLS = 30_000_000
MAX_TEXT_PART = 200 * 1024 * 1024
MAX_OTHER_PART = 20 * 1024 * 1024
ROWS_PER_SHEET = 1_000_000
LONGEST_CELL = 32_767
# mergeCell ref="A2:A5", in a sheet's XML
MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
# How Excel spells the characters that XML cannot hold.
ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
NEEDS_ESCAPE = re.compile("[\x01-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# h:mm, [h]:mm:ss and the like, with or without a locale in front.
CLOCK_FORMAT = re.compile(r"(?:\[\$[^\]]*\])?\[?hh?\]?\\?:mm(?P<seconds>\\?:ss)?(?:;|$)", re.IGNORECASE)
# openpyxl reports a damaged workbook by whatever error it runs into.
DAMAGE = (KeyError, IndexError, TypeError, AttributeError, SyntaxError, OverflowError)
WRAPPED_AT_TOP = Alignment(vertical="top", wrap_text=True)


def sheets(data: bytes) -> list[grid.Sheet]:
    """A sheet's rows are read only as they are asked for."""
    data = archives.as_transitional(data)
    archive = archives.open_zip(data)
    for member in archive.infolist():
        # openpyxl streams the sheets, and holds the other XML whole.
        if member.filename.endswith((".xml", ".rels")) and "worksheets/sheet" not in member.filename:
            is_text = "haredStrings" in member.filename  # sharedStrings.xml, or SharedStrings.xml
            archives.validate_unpacked_size(member.file_size, MAX_TEXT_PART if is_text else MAX_OTHER_PART)
    with archives.refuse_if_damaged(*DAMAGE), warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    return [
        grid.Sheet(sheet.title, _rows(sheet, archive), hidden=sheet.sheet_state != "visible")
        for sheet in book.worksheets
    ]


def _rows(sheet: Any, archive: ZipFile) -> Iterator[grid.Cells]:
    """A cell that is merged downwards gives its value to every row that it covers."""
    sheet.reset_dimensions()  # some programs store a wrong size
    cell_count = 0
    with archives.refuse_if_damaged(*DAMAGE):
        merges = _vertical_merges(archive, _path_in_archive(sheet))
        open_merges: dict[int, tuple[int, Any]] = {}  # by column: the last row, and the value
        for line, row in enumerate(sheet.iter_rows(), 1):
            cell_count += len(row)
            if cell_count > MAX_CELLS:
                raise Refusal(_("The sheet has over {limit:,} cells. Split it.", limit=MAX_CELLS))
            # Formatting alone can make a row thousands of cells long.
            if not any(cell.value for cell in row[grid.MAX_COLUMNS :]):
                row = row[: grid.MAX_COLUMNS]
            cells = list(map(_cell_value, row))
            open_merges = {column: (last, value) for column, (last, value) in open_merges.items() if last >= line}
            for column, (_last, value) in open_merges.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = value
            for column, last in merges[line]:
                if column < len(cells):
                    open_merges[column] = (last, cells[column])
            yield line, cells


def _path_in_archive(sheet: Any) -> str:
    """A read-only sheet of openpyxl 3.1 has no public way to tell its merged cells, or the file that lists them.

    An ordinary sheet has, but it holds every cell in memory.
    """
    return str(sheet._worksheet_path)


def _vertical_merges(archive: ZipFile, path: str) -> dict[int, list[tuple[int, int]]]:
    """For each row, the cells that are merged downwards from it: their column, and the last row that they fill."""
    merges = defaultdict(list)
    with archive.open(path) as file:
        tail = b""  # a match may lie across two chunks
        while chunk := file.read(1 << 20):
            for cell_range in MERGED.findall(tail + chunk):
                left, top, right, bottom = (edge or 0 for edge in range_boundaries(cell_range.decode()))
                if left == right:
                    merges[top].append((left - 1, bottom))
            tail = chunk[-50:]
    return merges


def _cell_value(cell: Any) -> Any:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, time | timedelta) or (isinstance(value, datetime) and CLOCK_FORMAT.match(cell.number_format)):
        return _clock_text(value, cell.number_format)
    if isinstance(value, date | bool):
        return str(value).removesuffix(" 00:00:00")
    return value


def _clock_text(value: time | timedelta | datetime, number_format: str) -> str:
    """Excel stores a typed 13:01 as 13 hours, and only its format tells that no seconds were typed."""
    if isinstance(value, datetime) and value.year > 1900:  # a real date, of which the format shows the time
        return str(value)
    total_ms = round(to_excel(value) * 86_400_000)  # type: ignore[no-untyped-call]
    minutes, milliseconds = divmod(abs(total_ms), 60_000)
    sign = "-" if total_ms < 0 else ""
    text = f"{sign}{minutes // 60:02}:{minutes % 60:02}"
    clock_format = CLOCK_FORMAT.match(number_format)
    if clock_format and not clock_format["seconds"] and not milliseconds:
        return text
    return f"{text}:{milliseconds / 1000:06.3f}".removesuffix(".000")


class Book:
    """Writes a workbook row by row. Text is always text, never a formula."""

    def __init__(self, header: Sequence[str], widths: Sequence[int]) -> None:
        self.book = Workbook(write_only=True)
        self.header = header
        self.widths = widths
        self.sheet: Any = None
        self.rows = 0
        self.cut = 0  # cells too long for Excel

    def add(self, row: Sequence[Any]) -> None:
        if self.rows % ROWS_PER_SHEET == 0:
            self._begin_sheet()
        self.rows += 1
        self.sheet.append([self._cell(value) for value in row])

    def save(self, path: Path) -> None:
        if self.sheet is None:
            self._begin_sheet()
        self.book.properties.creator = "Chengwen"
        self.book.properties.created = self.book.properties.modified = datetime(1980, 1, 1)
        with TemporaryFile() as scratch:
            # Workbook.save would set the modification date to now, and two releases would then differ.
            ExcelWriter(self.book, ZipFile(scratch, "w")).save()
            archives.repack(scratch, path)

    def _begin_sheet(self) -> None:
        self.sheet = self.book.create_sheet("sentences")
        self.sheet.freeze_panes = "A2"
        for number, width in enumerate(self.widths, 1):
            self.sheet.column_dimensions[get_column_letter(number)].width = width
        cells = [self._cell(name) for name in self.header]
        for cell in cells:
            cell.font = Font(bold=True)
        self.sheet.append(cells)

    def _cell(self, value: Any) -> Any:
        if isinstance(value, int) and abs(value) >= 10**15:
            value = str(value)  # Excel keeps 15 digits of a number
        if not isinstance(value, str):
            return value
        value = NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(value) > LONGEST_CELL:
            self.cut += 1
        cell = WriteOnlyCell(self.sheet, value)
        cell.data_type = "s"
        cell.alignment = WRAPPED_AT_TOP
        return cell
