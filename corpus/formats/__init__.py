"""File formats. Each reader turns a file into a Transcript of the common Record.

To add a format, write a module with a `read` function and give its suffix a line in READERS.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import selection
from corpus.formats.datasets import json_rows
from corpus.formats.linguistics import chat, elan, kaldi, textgrid
from corpus.formats.subtitles import ass, bracketed_times, srt_vtt
from corpus.formats.tables import sheets, table
from corpus.formats.transcript import Choices, Transcript
from corpus.formats.typed import plain_text
from corpus.text.decoding import ENCODINGS, decode, validate_file_size
from corpus.text.records import MAX_ROWS


@dataclass(frozen=True, slots=True)
class TextReader:
    """Reads a file's decoded text, in which every line ends in a bare newline."""

    read: Callable[[str, Choices], Transcript]
    # How such a file begins. It outranks the suffix, since Notepad adds .txt to any name and people rename subtitles.
    signature: re.Pattern[str] | None = None
    encodings: Sequence[str] = tuple(ENCODINGS)


@dataclass(frozen=True, slots=True)
class BinaryReader:
    """Reads a file's bytes."""

    read: Callable[[bytes, Choices], Transcript]


# By suffix, in lower case.
READERS: dict[str, TextReader | BinaryReader] = {
    ".txt": TextReader(plain_text.read),
    ".lrc": TextReader(plain_text.read),
    ".cha": TextReader(plain_text.read),
    ".srt": TextReader(srt_vtt.read_srt, srt_vtt.SRT_SIGNATURE),
    ".vtt": TextReader(srt_vtt.read_vtt, srt_vtt.VTT_SIGNATURE),
    ".ass": TextReader(ass.read, ass.SIGNATURE),
    ".ssa": TextReader(ass.read),
    ".csv": TextReader(sheets.read_delimited),
    ".tsv": TextReader(sheets.read_delimited),
    ".json": TextReader(json_rows.read, json_rows.SIGNATURE),
    ".jsonl": TextReader(json_rows.read),
    ".ndjson": TextReader(json_rows.read),
    ".bcc": TextReader(json_rows.read),
    ".textgrid": TextReader(textgrid.read, textgrid.SIGNATURE),
    ".eaf": TextReader(elan.read, elan.SIGNATURE, elan.ENCODINGS),
    ".docx": BinaryReader(sheets.read_word),
    ".xlsx": BinaryReader(sheets.read_excel),
    ".xlsm": BinaryReader(sheets.read_excel),
}
# Plain text in a tool's layout, whatever the suffix: how to recognise it, and its reader.
TEXT_LAYOUTS = [
    (chat.fits, chat.read),
    (bracketed_times.is_lrc, bracketed_times.read_lrc),
    (bracketed_times.is_magicdata, bracketed_times.read_magicdata),
    (bracketed_times.has_speaker_headings, bracketed_times.read_speaker_headings),
]
# For a suffix that has no reader: the one to save the file with.
SAVE_AS = {
    ".doc": ".docx",
    ".wps": ".docx",
    ".rtf": ".docx",
    ".odt": ".docx",
    ".xls": ".xlsx",
    ".et": ".xlsx",
    ".ods": ".xlsx",
    ".rar": ".zip",
    ".7z": ".zip",
}
NOT_A_TRANSCRIPT = re.compile(
    rb"\A(?:%PDF|\W{0,4}<[?!a-zA-Z])"  # PDF, XML or HTML
    rb"|\A(?!\xff\xfe|\xfe\xff)[^\0]{0,2000}\0"  # binary data: a NUL byte, and not UTF-16
)


def supported_suffixes() -> list[str]:
    return [*READERS, ".zip"]


def read(file_name: str, data: bytes, choices: Choices | None = None) -> Transcript:
    validate_file_size(len(data))
    choices = choices or Choices()
    path = PurePath(file_name)
    reader = _reader_for(path.suffix.lower(), data)
    if not data:
        raise Refusal(_("The file is empty."))
    if isinstance(reader, BinaryReader):
        transcript = reader.read(data, choices)
    else:
        transcript = _read_text(reader, path, data, choices)
    transcript = selection.select(transcript, choices)
    if not transcript.records:
        raise Refusal(_("The file contains no spoken text."))
    return transcript


def _reader_for(suffix: str, data: bytes) -> TextReader | BinaryReader:
    """Text with an unknown suffix is read as plain text."""
    if suffix in READERS:
        return READERS[suffix]
    if suffix in SAVE_AS:
        raise Refusal(_("This kind of file is not supported. Save it as {suffix}.", suffix=SAVE_AS[suffix]))
    suffixes = supported_suffixes()
    if suffix not in suffixes and NOT_A_TRANSCRIPT.match(data):
        raise Refusal(_("This kind of file is not supported. Use one of: {known}.", known=" ".join(suffixes)))
    return READERS[".txt"]


def _read_text(reader: TextReader, path: PurePath, data: bytes, choices: Choices) -> Transcript:
    text = decode(data, reader.encodings)
    if not text.strip():
        raise Refusal(_("The file is empty."))
    beginning = text[:2000]
    reader = _reader_by_signature(beginning) or reader
    # Pretty-printed JSON spends many lines on a row, and counts its own rows.
    if reader.read is not json_rows.read and text.count("\n") > MAX_ROWS:
        raise Refusal(_("The file has over {limit:,} lines. Split it.", limit=MAX_ROWS))
    if reader.read is sheets.read_delimited and "spans" in beginning.lower():
        text = decode(data, keep_line_ends=True)  # offsets count both characters of a CRLF
    if reader.read is plain_text.read:
        if _has_table_header(text, choices):
            return sheets.read_delimited(text, choices)
        if kaldi.fits(text, by_name=path.stem.lower() == "text"):
            return kaldi.read(text)
        for fits, read_layout in TEXT_LAYOUTS:
            if fits(text):
                return replace(read_layout(text, choices), literal_records=plain_text.read(text, choices).records)
    return reader.read(text, choices)


def _reader_by_signature(beginning: str) -> TextReader | None:
    for reader in READERS.values():
        if isinstance(reader, TextReader) and reader.signature and reader.signature.search(beginning):
            return reader
    return None


def _has_table_header(text: str, choices: Choices) -> bool:
    """Excel's "Unicode text" is a tab-separated table in a .txt file."""
    first_lines = text[:5000].split("\n")[:5]
    return any(table.header_score(line.split("\t"), choices) > 1 for line in first_lines)
