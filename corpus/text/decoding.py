"""Reads a file within the size limit, and decodes it from whichever of the usual encodings it is in."""

import re
from collections.abc import Sequence
from pathlib import Path

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import UNSTORABLE, validate_text

MAX_FILE_BYTES = 100 * 1024 * 1024
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"]
# Windows saves Big5 as cp950, which adds the euro sign. chardet takes a file that has it for GB18030, so it is shown
# a neighbouring pair of bytes instead, which is valid in every encoding wherever this pair is.
CP950_EURO = b"\xa3\xe1"
EURO_STAND_IN = b"\xa4\xe1"


def validate_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refusal(_("The file is over the limit of {limit} MB. Split it.", limit=MAX_FILE_BYTES >> 20))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Refusal(_("The file cannot be read: {reason}.", reason=error.strerror)) from error
    validate_file_size(len(data))
    return data


def decode(data: bytes, encodings: Sequence[str] = ENCODINGS, keep_line_ends: bool = False) -> str:
    """The file's text, by default with every line ending in \\n."""
    import chardet  # noqa: PLC0415

    unknown_encoding = Refusal(_("This is not text in UTF-8, UTF-16, GB18030 or Big5. Save it as UTF-8."))
    sample = data.replace(CP950_EURO, EURO_STAND_IN)
    detected = chardet.detect(sample, max_bytes=len(data) + 1, include_encodings=encodings, no_match_encoding=None)
    if detected["encoding"] is None:
        raise unknown_encoding
    try:
        text = _decode_as(data, detected["encoding"])
    except UnicodeDecodeError as error:
        raise unknown_encoding from error
    if not keep_line_ends:
        text = re.sub("\r\n?", "\n", text)
    if unstorable := UNSTORABLE.search(text):
        line = text.count("\n", 0, unstorable.start()) + 1
        validate_text(unstorable[0], limit=1, line=line)  # raises, naming the character
    return text.replace("\ufeff", "")


def _decode_as(data: bytes, encoding: str) -> str:
    """cp950 maps a few marks differently from Big5, so it is used only for a file that needs its additions."""
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        if encoding.lower() != "big5":
            raise
        return data.decode("cp950")
