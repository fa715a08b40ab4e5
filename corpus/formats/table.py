"""Rows with named columns. The COAS2W files are such a table."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from corpus.language import _, excerpt
from corpus.records import MAX_NAME, MAX_SENTENCE, Answer, Identifier, Record, Shape, Tag, Transcript, check_text
from corpus.refusal import Refusal

Row = tuple[int, dict[str, Any]]

# Where a row has several names of one column, the earliest here wins and the rest are kept as extras.
COLUMNS = {
    "id": "id sentence_id 编号 序号 句子编号",
    "document": "document file_id document_id doc_id doc file 文档 文件 文件名 文档编号",
    "speaker": "speaker 说话人 发言人 讲述人",
    "spoken_text": "spoken_text spoken origin_content 口语 口语文本 口语原文 原句 原文 "
    "text sentence content 句子 文本 内容 source src",
    "written_text": "written_text written formal_content rewrite 书面语 书面文本 改写 ref reference target tgt",
    "error_type": "error_type error_types 错误类型 labels label 标签",
    "annotator": "annotator reviewer 标注者 标注员 标注人 审校人",
    "context": "context 上下文",
}


def read(rows: Iterable[Row]) -> Transcript:
    records = []
    unspoken = []
    unwritten = []
    for line, row in rows:
        if all(_is_blank(value) for value in row.values()):
            continue
        columns = _columns(tuple(row))
        if "spoken_text" not in columns:
            found = excerpt(", ".join(row), 80)
            raise Refusal(_("No “spoken_text” column was found among: {found}.", found=found), line)
        cells = {column: row[key] for column, key in columns.items()}
        extra = {key: value for key, value in row.items() if key not in columns.values()}
        record = _record(line, cells, extra)
        if not record.spoken_text:
            if record.answer:
                raise Refusal(_("The row has a rewrite but no spoken text."), line)
            unspoken.append(line)
            continue
        if record.answer is None and not _is_blank(cells.get("error_type")):
            extra[columns["error_type"]] = cells["error_type"]
            unwritten.append(line)
        records.append(record)
    notes = []
    if unspoken:
        notes.append(_("Rows with no spoken text were passed over: {lines}.", lines=list_lines(unspoken)))
    if unwritten:
        notes.append(
            _("Labels without a rewrite were kept as an extra column only: {lines}.", lines=list_lines(unwritten))
        )
    return Transcript("JSON", Shape.ROWS, records, tuple(notes))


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


def _record(line: int, cells: dict[str, Any], extra: dict[str, Any]) -> Record:
    def cell(column: str, limit: int = MAX_SENTENCE) -> str:
        return text(cells.get(column), column, line, limit).strip()

    answer = None
    if written := cell("written_text"):
        labels = cells.get("error_type")
        listed = labels if isinstance(labels, list) else [labels]
        if labels is not None and None in listed:
            raise Refusal(_("“error_type” lists a label that is null or not a number."), line)
        # The codes are as typed here; the project's scheme reads them on import.
        codes = (identifier(label, "error_type", line) for label in listed)
        answer = Answer(written, tuple(Tag(str(code)) for code in codes if code is not None), labels is not None)
    return Record(
        cell("spoken_text"),
        line,
        id=identifier(cells.get("id"), "id", line),
        document=identifier(cells.get("document"), "document", line),
        speaker=cell("speaker", MAX_NAME),
        context=cell("context", 100 * MAX_SENTENCE) or None,
        answer=answer,
        annotator=cell("annotator", MAX_NAME),
        extra=extra,
    )


def _is_blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def plain_key(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).casefold()


@lru_cache(maxsize=64)
def _columns(keys: tuple[str, ...]) -> dict[str, str]:
    """The row's key for each column that it has."""
    plain = {plain_key(key): key for key in reversed(keys)}
    columns = {}
    for column, names in COLUMNS.items():
        if found := [plain[name] for name in map(plain_key, names.split()) if name in plain]:
            columns[column] = found[0]
    return columns
