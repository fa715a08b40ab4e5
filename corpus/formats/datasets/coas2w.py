"""Writes a row of the COAS2W format, a JSON array of records with six keys. `table` reads that format."""

from typing import Any

from corpus.text.records import Record
from corpus.text.schemes import Scheme


def row(record: Record, scheme: Scheme) -> dict[str, Any]:
    assert record.answer is not None
    return {
        "id": record.id,
        "file_id": record.document,
        "spoken_text": record.spoken_text,
        "context": record.context,
        "written_text": record.answer.written_text,
        "error_type": scheme.error_type(record.answer.labels),
    }
