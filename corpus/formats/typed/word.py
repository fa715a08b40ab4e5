"""Reads a Word document's paragraphs and tables, and writes a transcript as one.

python-docx's own paragraphs and tables leave out tracked insertions and text boxes, so the reader walks the XML.
"""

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
from docx.text.paragraph import Paragraph

from corpus.base.batches import in_batches
from corpus.formats import archives
from corpus.formats.tables import grid
from corpus.text.records import Record

MAX_XML = 50 * 1024 * 1024
DAMAGE = (KeyError, TypeError, AttributeError, SyntaxError, OpcError, PythonDocxError)
PARAGRAPH = qn("w:p")
TABLE = qn("w:tbl")
ROW = qn("w:tr")
CELL = qn("w:tc")
TEXT = qn("w:t")
SPACING = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# Tracked deletions, ruby annotations, properties, and the second copy that Word keeps of a text box.
SKIPPED_ELEMENTS = {
    *map(qn, ("w:del", "w:moveFrom", "w:rt", "w:pPr", "w:rPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
INVALID_IN_XML = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
TITLE_STYLE = re.compile("Title|Subtitle|Heading")
GREY = RGBColor(0x70, 0x70, 0x70)
SENTENCES_PER_PARAGRAPH = 8

Block = str | list[grid.Cells]  # a paragraph or a table


def read_blocks(data: bytes) -> list[Block]:
    """Paragraphs and tables in order, as they read with all tracked changes accepted. A title starts with "# "."""
    data = archives.as_transitional(data)
    members = archives.open_zip(data).infolist()
    xml_size = sum(member.file_size for member in members if "/media/" not in member.filename)
    archives.validate_unpacked_size(xml_size, MAX_XML)
    with archives.refuse_if_damaged(*DAMAGE):
        document = docx.Document(io.BytesIO(data))
        title_styles = {style.style_id for style in document.styles if TITLE_STYLE.match(style.name or "")}
        blocks: list[Block] = []
        for element in _descendants(document.element.body, PARAGRAPH, TABLE):
            if element.tag == TABLE:
                blocks.append(list(_table_rows(element)))
                continue
            text = "".join(_text_pieces(element))
            if element.style in title_styles and text.strip():
                text = "# " + " ".join(text.split())
            blocks.append(text)
        return blocks


def _descendants(element: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with one of these tags."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in SKIPPED_ELEMENTS:
            yield from _descendants(child, *tags)


def _text_pieces(element: Any) -> Iterator[str]:
    for child in _descendants(element, TEXT, PARAGRAPH, *SPACING):
        if child.tag == PARAGRAPH:
            yield from (*_text_pieces(child), "\n")
        else:
            yield SPACING.get(child.tag) or child.text or ""


def _table_rows(table: Any) -> Iterator[grid.Cells]:
    above: list[str] = []
    for number, row in enumerate(_descendants(table, ROW), 1):
        cells: list[str] = []
        for cell in _descendants(row, CELL):
            column = len(cells)
            if cell.vMerge == "continue" and column < len(above):
                cells.append(above[column])
            else:
                cells.append("".join(_text_pieces(cell)).strip())
            cells += [""] * (min(cell.grid_span, grid.MAX_COLUMNS) - 1)
        yield number, cells
        above = cells


def write(path: Path, title: str, records: Sequence[Record], standalone: bool) -> None:
    """A paragraph for each turn. A sentence that has no final stands as it was spoken, in grey italics."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.core_properties.created = document.core_properties.modified = datetime(1980, 1, 1)
    _set_chinese_font(document.styles["Normal"], "宋体")
    document.add_heading(INVALID_IN_XML.sub("", title), 1)
    anchor = document.add_paragraph()  # adding before a known paragraph takes constant time
    for turn in _turns(records, standalone):
        speaker = turn[0].speaker
        for index, sentences in enumerate(in_batches(turn, SENTENCES_PER_PARAGRAPH)):
            paragraph = anchor.insert_paragraph_before()
            if speaker and index == 0:
                paragraph.add_run(INVALID_IN_XML.sub("", f"{speaker}：")).bold = True
            for record in sentences:
                _add_sentence(paragraph, record)
    saved = io.BytesIO()
    document.save(saved)
    archives.repack(saved, path)


def _set_chinese_font(style: Any, font: str) -> None:
    """python-docx's `font.name` sets only the font for Latin text, so this sets the XML attribute itself."""
    style.element.get_or_add_rPr().get_or_add_rFonts().set(qn("w:eastAsia"), font)


def _turns(records: Sequence[Record], standalone: bool) -> list[list[Record]]:
    if standalone:
        return [[record] for record in records]
    return [list(turn) for _speaker, turn in groupby(records, lambda record: record.speaker)]


def _add_sentence(paragraph: Paragraph, record: Record) -> None:
    text = record.answer.written_text if record.answer else record.spoken_text
    if text[-1].isascii() or text[-1].isalnum():  # no full-width punctuation parts it from the next sentence
        text += " "
    run = paragraph.add_run(INVALID_IN_XML.sub("", text))
    if record.answer is None:
        run.italic = True
        run.font.color.rgb = GREY
