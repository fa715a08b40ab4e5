"""Small files of the kinds that cannot be written as text."""

import io
import re
import zipfile

import docx
import openpyxl

from corpus import formats
from corpus.formats.transcript import Choices


def read(name, data, **choices):
    return formats.read(name, data if isinstance(data, bytes) else data.encode(), Choices(**choices))


def said(transcript):
    return [(record.speaker, record.spoken_text) for record in transcript.records]


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(merged=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    return saved(book)


def field_workbook(subject="李爷爷"):
    """A cover, a codebook, transcripts with known, unknown and no headers, a hidden sheet and an empty one."""
    sheets = {
        "封面": [["老年口述访谈"], ["整理人", "小李"], ["日期", "五月"]],
        "代码表": [["代码", "内容"], [1, "成分缺失"], [2, "成分冗余"]],
        "王奶奶": [
            ["说话人", "口语", "开始时间", "结束时间"],
            ["问", "您哪年进的厂？", "00:01", "00:03"],
            ["王奶奶", "嗯六三年。", "00:03", "01:08"],
        ],
        subject: [["谁", "说了啥", "备注"], ["记者", "您住哪儿？"], [subject, f"住{subject}胡同。", "口音重"]],
        "赵奶奶": [["第三次访谈"], ["记者", "您高寿？"], ["赵奶奶"], ["赵奶奶", "八十二啦。"]],
        "旧稿": [["text"], ["早先的一句。"]],
        "Sheet3": [],
    }
    return workbook(hidden=["旧稿"], **sheets)


def word(*blocks):
    """A block is a paragraph's text, or a table's rows."""
    document = docx.Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
            continue
        table = document.add_table(len(block), len(block[0]))
        for row, texts in zip(table.rows, block, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    return document


def strict(data):
    """A Word or Excel file under the namespaces of "Strict Open XML". Those of the package itself stay."""
    usual = re.compile(rb'="http://schemas.openxmlformats.org/(?!package|markup)(\w+)/2006/')
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {
            name: usual.sub(rb'="http://purl.oclc.org/ooxml/\1/', archive.read(name)) for name in archive.namelist()
        }
    root = re.compile(rb"<(w:)?(document|workbook) ")
    return zipped({name: root.sub(rb'\g<0>\1conformance="strict" ', part) for name, part in parts.items()})


def zipped(files, encoding=None):
    """With an encoding, names are written in it and not marked, as Windows does."""

    class Legacy(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr((Legacy if encoding else zipfile.ZipInfo)(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def textgrid(short=False, **tiers):
    """Each tier is a list of (start, end, text)."""
    values = [("xmin", 0), ("xmax", 99), ("tiers? <exists>", None), ("size", len(tiers)), ("item []:", None)]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        values += [(f"item [{number}]:", None), ("class", '"IntervalTier"'), ("name", f'"{name}"')]
        values += [("xmin", 0), ("xmax", 99), ("intervals: size", len(intervals))]
        for index, (start, end, text) in enumerate(intervals, 1):
            quoted = '"' + text.replace('"', '""') + '"'
            values += [(f"intervals [{index}]:", None), ("xmin", start), ("xmax", end), ("text", quoted)]
    if short:
        lines = [str(value) for _key, value in values if value is not None]
    else:
        lines = [key if value is None else f"    {key} = {value} " for key, value in values]
    return "\n".join(['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *lines])


EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT>
<TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="2000"/></TIME_ORDER>
<TIER TIER_ID="ref@A" PARTICIPANT="奶奶"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>001</ANNOTATION_VALUE>
</ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="tx@A" PARENT_REF="ref@A" PARTICIPANT="奶奶"><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="a2" ANNOTATION_REF="a1"><ANNOTATION_VALUE>那时候我们家里很穷</ANNOTATION_VALUE>
</REF_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="译文" PARENT_REF="ref@A" PARTICIPANT="奶奶"><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="a3" ANNOTATION_REF="a1"><ANNOTATION_VALUE>当时家境贫寒</ANNOTATION_VALUE>
</REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""
