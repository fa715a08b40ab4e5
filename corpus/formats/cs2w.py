"""CS2W JSON Lines: standalone sentences, with four strings of one label digit per character."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import table
from corpus.formats.columns import plain_key
from corpus.formats.grid import Row
from corpus.formats.transcript import Shape, Transcript
from corpus.text.records import Answer, AppliedLabel, Record
from corpus.text.schemes import Scheme, shipped

# The published files use an undocumented 2 in a few colloquial labels; it marks the same thing as 1.
DIGITS = {
    "disfluency_label": {"1": "filler", "2": "r_type"},
    "grammatical_error_label": {"1": "redundant", "2": "missing"},
    "colloquial_word_label": {"1": "colloquial", "2": "colloquial"},
    "asr_error_label": {"1": "asr"},
}
COUNTS = {key: key.replace("_label", "_num") for key in DIGITS}
PLACES = {code: (key, digit) for key, codes in DIGITS.items() for digit, code in reversed(codes.items())}
KEYS = {plain_key(key): key for key in ("id", "content", "ref", "split", *DIGITS)}
RUN = re.compile(r"([^0])\1*")


def fits(row: dict[str, Any]) -> bool:
    keys = {KEYS.get(plain_key(key)) for key in row}
    return "content" in keys and not keys.isdisjoint(DIGITS)


def read(rows: Iterable[Row]) -> Transcript:
    records = []
    misfits = []
    seen = set()
    repeats = []
    for line, raw in rows:
        row = {KEYS.get(plain_key(key), key): value for key, value in raw.items()}
        # Not stripped: the label strings count every character.
        spoken = table.text(row.pop("content", None), "content", line)
        written = table.text(row.pop("ref", None), "ref", line)
        if not spoken.strip():
            raise Refusal(_("The row has no “content”."), line)
        labels, fit = _labels(row, len(spoken), line)
        if not fit:
            misfits.append(line)
        row_id = table.identifier(row.pop("id", None), "id", line)
        if row_id is not None and row_id in seen:
            repeats.append(line)
        seen.add(row_id)
        answer = Answer(written, labels) if written.strip() else None
        if split := table.split_named(row.get("split")):
            del row["split"]
        records.append(Record(spoken, line, id=row_id, answer=answer, split=split, extra=row))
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
    return Transcript("CS2W", Shape.STANDALONE, records, tuple(notes), scheme=shipped("cs2w"))


def _labels(row: Mapping[str, Any], length: int, line: int) -> tuple[tuple[AppliedLabel, ...], bool]:
    """The row's tags, and whether all its label strings fit the text."""
    labels = []
    all_fit = True
    for key, codes in DIGITS.items():
        if row.get(key) is None:
            continue
        digits = table.text(row[key], key, line)
        fit = len(digits) == length and set(digits) <= {"0", *codes}
        all_fit &= fit
        runs = (run for run in RUN.finditer(digits) if run[1] in codes)
        labels += [AppliedLabel(codes[run[1]], *run.span()) if fit else AppliedLabel(codes[run[1]]) for run in runs]
    return tuple(labels), all_fit


def without_strings(extra: Mapping[str, Any]) -> dict[str, Any]:
    """A row's other columns, once its text has changed and the imported strings no longer describe it."""
    return {key: value for key, value in extra.items() if key not in DIGITS and key not in COUNTS.values()}


def row(record: Record, scheme: Scheme) -> tuple[dict[str, Any], list[AppliedLabel]]:
    """The record's row, and the tags that the row cannot hold."""
    assert record.answer is not None
    strings, lost = _imported(record, scheme), list[AppliedLabel]()
    if strings is None:
        strings, lost = _strings(record.spoken_text, record.answer.labels, scheme)
    own = {"id": record.id, "content": record.spoken_text, **strings, "ref": record.answer.written_text}
    return own | {key: value for key, value in sorted(without_strings(record.extra).items()) if key not in own}, lost


def _imported(record: Record, scheme: Scheme) -> dict[str, Any] | None:
    """The strings and counts that the sentence came with, while its labels are still those that they gave."""
    given = {key: record.extra[key] for key in (*DIGITS, *COUNTS.values()) if key in record.extra}
    if not any(isinstance(given.get(key), str) for key in DIGITS) or record.answer is None:
        return None
    labels, _fit = _labels({key: str(value) for key, value in given.items()}, len(record.spoken_text), 0)
    codes = [scheme.counterpart(applied.code, shipped("cs2w")) for applied in labels]
    then = scheme.tidy(
        AppliedLabel(code, applied.start, applied.end) for applied, code in zip(labels, codes, strict=True) if code
    )
    return given if then == record.answer.labels else None


def _strings(spoken: str, labels: Iterable[AppliedLabel], scheme: Scheme) -> tuple[dict[str, Any], list[AppliedLabel]]:
    digits = {key: ["0"] * len(spoken) for key in DIGITS}
    counts: Counter[str] = Counter()
    lost = []
    for applied in labels:
        code = shipped("cs2w").counterpart(applied.code, scheme)
        # Word order has no digit, and is only counted.
        key, digit = PLACES.get(code, ("grammatical_error_label", "") if code == "word_order" else ("", ""))
        counts[key] += 1
        if applied.start is None or applied.end is None or not digit:
            lost.append(applied)
            continue
        start, end = (applied.start, applied.end)
        if start == end and code == "missing":
            start, end = _around(spoken, start)
        # A string has one digit for each character, and two spans of one digit that touch would read as one.
        if start == end or set(digits[key][start:end]) != {"0"} or digit in digits[key][max(start - 1, 0) : end + 1]:
            lost.append(applied)
        digits[key][start:end] = [digit if old == "0" else old for old in digits[key][start:end]]
    return {key: "".join(own) for key, own in digits.items()} | {COUNTS[key]: counts[key] for key in DIGITS}, lost


def _around(spoken: str, gap: int) -> tuple[int, int]:
    """CS2W B.3 marks an omission on what stands before and after it; the published files mark a character each."""
    return max(gap - 1, 0), min(gap + 1, len(spoken))
