"""Reads numbers and uploaded files from a request."""

import re

from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from corpus.formats.containers import File, storable_name
from corpus.text.decoding import MAX_FILE_BYTES

WHOLE_NUMBER = re.compile(r"\d{1,15}")


def whole_number(fields: QueryDict, name: str, default: int = 0) -> int:
    """The field as a number that a database can hold; anything else is the default."""
    value = fields.get(name, "").strip()
    return int(value) if WHOLE_NUMBER.fullmatch(value) else default


def whole_numbers(fields: QueryDict, name: str) -> list[int]:
    return [int(value) for value in fields.getlist(name) if WHOLE_NUMBER.fullmatch(value)]


def from_upload(upload: UploadedFile) -> File:
    """Reads at most one byte past the size limit, which is enough for a reader to refuse the file."""

    def read() -> bytes:
        upload.seek(0)
        return bytes(upload.read(MAX_FILE_BYTES + 1))

    return File(storable_name(str(upload.name)), read)
