"""CS2W JSON Lines: standalone sentences, with four strings of one label digit per character."""

import re
from collections.abc import Iterable
from typing import Any

from corpus.formats import table
from corpus.language import _
from corpus.records import Answer, Record, Shape, Tag, Transcript
from corpus.refusal import Refusal

# The published files use an undocumented 2 in a few colloquial labels; it marks the same thing as 1.
DIGITS = {
    "disfluency_label": {"1": "filler", "2": "r_type"},
    "grammatical_error_label": {"1": "redundant", "2": "missing"},
    "colloquial_word_label": {"1": "colloquial", "2": "colloquial"},
    "asr_error_label": {"1": "asr"},
}
KEYS = {table.plain_key(key): key for key in ("id", "content", "ref", *DIGITS)}
RUN = re.compile(r"([^0])\1*")


def fits(row: dict[str, Any]) -> bool:
    keys = {KEYS.get(table.plain_key(key)) for key in row}
    return "content" in keys and not keys.isdisjoint(DIGITS)


def read(rows: Iterable[table.Row]) -> Transcript:
    records = []
    misfits = []
    seen = set()
    repeats = []
    for line, raw in rows:
        row = {KEYS.get(table.plain_key(key), key): value for key, value in raw.items()}
        # Not stripped: the label strings count every character.
        spoken = table.text(row.pop("content", None), "content", line)
        written = table.text(row.pop("ref", None), "ref", line)
        if not spoken.strip():
            raise Refusal(_("The row has no “content”."), line)
        tags, fit = _tags(row, len(spoken), line)
        if not fit:
            misfits.append(line)
        row_id = table.identifier(row.pop("id", None), "id", line)
        if row_id is not None and row_id in seen:
            repeats.append(line)
        seen.add(row_id)
        answer = Answer(written, tags) if written.strip() else None
        records.append(Record(spoken, line, id=row_id, answer=answer, extra=row))
    notes = []
    if misfits:
        notes.append(
            _(
                "Rows whose label strings do not fit the text keep their text and labels, "
                "without those labels' spans: {lines}.",
                lines=table.list_lines(misfits),
            )
        )
    if repeats:
        notes.append(_("Rows that repeat an earlier id were kept: {lines}.", lines=table.list_lines(repeats)))
    return Transcript("CS2W", Shape.STANDALONE, records, tuple(notes), scheme="cs2w")


def _tags(row: dict[str, Any], length: int, line: int) -> tuple[tuple[Tag, ...], bool]:
    """The row's tags, and whether all its label strings fit the text."""
    tags = []
    all_fit = True
    for key, codes in DIGITS.items():
        if row.get(key) is None:
            continue
        digits = table.text(row[key], key, line)
        fit = len(digits) == length and set(digits) <= {"0", *codes}
        all_fit &= fit
        runs = (run for run in RUN.finditer(digits) if run[1] in codes)
        tags += [Tag(codes[run[1]], *run.span()) if fit else Tag(codes[run[1]]) for run in runs]
    return tuple(tags), all_fit
