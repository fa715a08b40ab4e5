"""Writes the COAS2W form: a JSON array of records with six keys. The table reader reads it."""

import json
from collections.abc import Sequence
from typing import BinaryIO

from corpus.records import Identifier, Record


class Writer:
    """Takes one record at a time, so that a release of any size is written in bounded memory."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.count = 0

    def add(self, record: Record, error_type: Sequence[Identifier]) -> None:
        assert record.answer is not None
        row = {
            "id": record.id,
            "file_id": record.document,
            "spoken_text": record.spoken_text,
            "context": record.context,
            "written_text": record.answer.written_text,
            "error_type": error_type,
        }
        self.file.write((b",\n" if self.count else b"[\n") + json.dumps(row, ensure_ascii=False).encode())
        self.count += 1

    def finish(self) -> None:
        self.file.write(b"\n]\n" if self.count else b"[]\n")
