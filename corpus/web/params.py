import re

from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from corpus.formats.containers import File, storable
from corpus.text.decoding import MAX_FILE_BYTES


def whole_number(fields: QueryDict, name: str, default: int = 0) -> int:
    """The field as a number that a database can hold; anything else is the default."""
    value = fields.get(name, "").strip()
    return int(value) if re.fullmatch(r"\d{1,15}", value) else default


def whole_numbers(fields: QueryDict, name: str) -> list[int]:
    return [int(value) for value in fields.getlist(name) if re.fullmatch(r"\d{1,15}", value)]


def file_of(sent: UploadedFile) -> File:
    """One byte past the limit is enough for a reader to refuse it."""

    def read() -> bytes:
        sent.seek(0)
        return bytes(sent.read(MAX_FILE_BYTES + 1))

    return File(storable(str(sent.name)), read)
