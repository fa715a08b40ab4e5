"""File formats. Each reader turns a file into a Transcript of the common Record."""

import re
from collections.abc import Callable
from pathlib import PurePath

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import ass, elan, json_rows, kaldi, plain_text, selection, sheets, srt_vtt, table, textgrid
from corpus.formats.transcript import Choices, Transcript
from corpus.text.decoding import check_size, decode
from corpus.text.records import MAX_ROWS

Reader = Callable[[str, Choices], Transcript]


def _fixed(reader: Callable[[str], Transcript]) -> Reader:
    return lambda text, _choices: reader(text)


READERS: dict[str, Reader] = {
    ".txt": plain_text.read,
    ".srt": _fixed(srt_vtt.read_srt),
    ".vtt": _fixed(srt_vtt.read_vtt),
    ".ass": _fixed(ass.read),
    ".ssa": _fixed(ass.read),
    ".csv": sheets.read_delimited,
    ".tsv": sheets.read_delimited,
    ".json": json_rows.read,
    ".jsonl": json_rows.read,
    ".ndjson": json_rows.read,
    ".bcc": json_rows.read,
    ".textgrid": _fixed(textgrid.read),
    ".eaf": _fixed(elan.read),
}
OFFICE_READERS = {".docx": sheets.read_word, ".xlsx": sheets.read_excel, ".xlsm": sheets.read_excel}
SUFFIXES = [*READERS, *OFFICE_READERS, ".zip"]
# Notepad adds .txt to any name, and people rename subtitles, so what a file plainly is comes first.
SIGNATURES = [
    (srt_vtt.VTT_SIGNATURE, ".vtt"),
    (srt_vtt.SRT_SIGNATURE, ".srt"),
    (ass.SIGNATURE, ".ass"),
    (json_rows.SIGNATURE, ".json"),
    (textgrid.SIGNATURE, ".textgrid"),
    (elan.SIGNATURE, ".eaf"),
]
SAVE_AS = {".doc": ".docx", ".wps": ".docx", ".rtf": ".docx", ".odt": ".docx", ".xls": ".xlsx", ".et": ".xlsx"}
SAVE_AS |= {".ods": ".xlsx", ".rar": ".zip", ".7z": ".zip"}
NOT_A_TRANSCRIPT = re.compile(rb"\A(?:%PDF|\W{0,4}<[?!a-zA-Z])|\A(?!\xff\xfe|\xfe\xff)[^\0]{0,2000}\0")


def read(file_name: str, data: bytes, choices: Choices | None = None) -> Transcript:
    check_size(len(data))
    choices, path = choices or Choices(), PurePath(file_name)
    suffix = path.suffix.lower()
    if suffix in SAVE_AS:
        raise Refusal(_("This kind of file is not supported. Save it as {suffix}.", suffix=SAVE_AS[suffix]))
    if suffix not in SUFFIXES and NOT_A_TRANSCRIPT.match(data):
        raise Refusal(_("This kind of file is not supported. Use one of: {known}.", known=" ".join(SUFFIXES)))
    if not data:
        raise Refusal(_("The file is empty."))
    transcript = OFFICE_READERS[suffix](data, choices) if suffix in OFFICE_READERS else _read_text(path, data, choices)
    transcript = selection.select(transcript, choices)
    if not transcript.records:
        raise Refusal(_("The file holds no spoken text."))
    return transcript


def _read_text(path: PurePath, data: bytes, choices: Choices) -> Transcript:
    text = decode(data, elan.ENCODINGS) if path.suffix.lower() == ".eaf" else decode(data)
    if not text.strip():
        raise Refusal(_("The file is empty."))
    suffix = next((suffix for signature, suffix in SIGNATURES if signature.search(text[:2000])), path.suffix.lower())
    reader = READERS.get(suffix, plain_text.read)
    # Pretty-printed JSON spends many lines on a row, and counts its own rows.
    if reader is not json_rows.read and text.count("\n") > MAX_ROWS:
        raise Refusal(_("The file has over {limit:,} lines. Split it.", limit=MAX_ROWS))
    if reader is sheets.read_delimited and "spans" in text[:2000].lower():
        text = decode(data, keep_line_ends=True)  # offsets count both characters of a CRLF
    if reader is plain_text.read:
        top = (line.split("\t") for line in text[:5000].split("\n")[:5])
        if any(table.header_score(cells, choices) > 1 for cells in top):  # Excel's "Unicode text"
            return sheets.read_delimited(text, choices)
        if kaldi.fits(text, by_name=path.stem.lower() == "text"):
            return kaldi.read(text)
    return reader(text, choices)
