"""File formats. Each reader turns a file's text into a Transcript of the common Record."""

from collections.abc import Callable
from pathlib import PurePath

from corpus.formats import ass, cues, json_rows, plain
from corpus.formats.decoding import check_size, decode
from corpus.language import _
from corpus.records import MAX_ROWS, Transcript
from corpus.refusal import Refusal

Reader = Callable[[str], Transcript]

READERS: dict[str, Reader] = {
    ".txt": plain.read,
    ".srt": cues.read_srt,
    ".vtt": cues.read_vtt,
    ".ass": ass.read,
    ".ssa": ass.read,
    ".json": json_rows.read,
    ".jsonl": json_rows.read,
    ".ndjson": json_rows.read,
}
# Notepad adds .txt to any name, and people rename subtitles, so what a file plainly is comes first.
SIGNATURES = [
    (cues.VTT_SIGNATURE, cues.read_vtt),
    (cues.SRT_SIGNATURE, cues.read_srt),
    (ass.SIGNATURE, ass.read),
    (json_rows.SIGNATURE, json_rows.read),
]


def read(file_name: str, data: bytes) -> Transcript:
    check_size(len(data))
    suffix = PurePath(file_name).suffix.lower()
    if suffix not in READERS:
        raise Refusal(_("This kind of file is not supported. Use one of: {known}.", known=" ".join(READERS)))
    text = decode(data)
    if not text.strip():
        raise Refusal(_("The file is empty."))
    reader = next((reader for signature, reader in SIGNATURES if signature.search(text[:2000])), READERS[suffix])
    # Pretty-printed JSON spends many lines on a row, and counts its own rows.
    if reader is not json_rows.read and text.count("\n") > MAX_ROWS:
        raise Refusal(_("The file has over {limit:,} lines. Split it.", limit=MAX_ROWS))
    transcript = reader(text)
    if not transcript.records:
        raise Refusal(_("The file holds no spoken text."))
    return transcript
