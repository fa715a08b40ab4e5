"""Word documents: a typed transcript, or a table."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import docx
from docx.exceptions import PythonDocxError
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from docx.shared import RGBColor

from corpus.formats import archives, grid
from corpus.text.records import Record

MAX_XML = 50 * 1024 * 1024
DAMAGE = (KeyError, TypeError, AttributeError, SyntaxError, OpcError, PythonDocxError)
PARAGRAPH, TABLE, ROW, CELL, TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t"))
SPACING = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# Tracked deletions, ruby annotations, properties, and the second copy that Word keeps of a text box.
UNSEEN = {
    *map(qn, ("w:del", "w:moveFrom", "w:rt", "w:pPr", "w:rPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
UNFIT = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
GREY = RGBColor(0x70, 0x70, 0x70)

Block = str | list[grid.Cells]


def blocks(data: bytes) -> list[Block]:
    """Paragraphs and tables in order, as they read with all tracked changes accepted. A title starts with "# "."""
    data = archives.as_transitional(data)
    archive = archives.opened(data)
    archives.check_unpacked(sum(m.file_size for m in archive.infolist() if "/media/" not in m.filename), MAX_XML)
    with archives.damage_refused(*DAMAGE):
        document = docx.Document(io.BytesIO(data))
        titles = {style.style_id for style in document.styles if re.match("Title|Subtitle|Heading", style.name or "")}
        found: list[Block] = []
        for element in _within(document.element.body, PARAGRAPH, TABLE):
            if element.tag == TABLE:
                found.append(list(_table(element)))
            else:
                text = "".join(_pieces(element))
                found.append("# " + " ".join(text.split()) if element.style in titles and text.strip() else text)
        return found


def _within(element: Any, *tags: str) -> Iterator[Any]:
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in UNSEEN:
            yield from _within(child, *tags)


def _pieces(element: Any) -> Iterator[str]:
    for child in _within(element, TEXT, PARAGRAPH, *SPACING):
        if child.tag == PARAGRAPH:
            yield from (*_pieces(child), "\n")
        else:
            yield SPACING.get(child.tag) or child.text or ""


def _table(table: Any) -> Iterator[grid.Cells]:
    above: list[str] = []
    for number, row in enumerate(_within(table, ROW), 1):
        cells: list[str] = []
        for cell in _within(row, CELL):
            merged = cell.vMerge == "continue" and len(cells) < len(above)
            cells.append(above[len(cells)] if merged else "".join(_pieces(cell)).strip())
            cells += [""] * (min(cell.grid_span, grid.MAX_COLUMNS) - 1)
        yield number, cells
        above = cells


def write(path: Path, title: str, records: Sequence[Record], standalone: bool) -> None:
    """A paragraph for each turn. What has no final stands as it was spoken, in grey italics."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.core_properties.created = document.core_properties.modified = datetime(1980, 1, 1)
    document.styles["Normal"].element.get_or_add_rPr().get_or_add_rFonts().set(qn("w:eastAsia"), "宋体")
    document.add_heading(UNFIT.sub("", title), 1)
    anchor = document.add_paragraph()  # adding before a known paragraph takes constant time
    for (speaker, _line), turn in groupby(enumerate(records), lambda pair: (pair[1].speaker, standalone and pair[0])):
        for count, (_index, record) in enumerate(turn):
            if count % 8 == 0:
                paragraph = anchor.insert_paragraph_before()
                if speaker and not count:
                    paragraph.add_run(UNFIT.sub("", f"{speaker}：")).bold = True
            text = record.answer.written_text if record.answer else record.spoken_text
            run = paragraph.add_run(UNFIT.sub("", text) + " " * (text[-1].isascii() or text[-1].isalnum()))
            if record.answer is None:
                run.italic, run.font.color.rgb = True, GREY
    document.save(saved := io.BytesIO())
    archives.repack(saved, path)
