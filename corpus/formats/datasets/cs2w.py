"""CS2W JSON Lines: standalone sentences, with four strings of one label digit per character."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.tables import table
from corpus.formats.tables.columns import plain_key
from corpus.formats.tables.grid import Row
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
KEY_AND_DIGIT = {code: (key, digit) for key, codes in DIGITS.items() for digit, code in reversed(codes.items())}
KEYS = {plain_key(key): key for key in ("id", "content", "ref", "split", *DIGITS)}
DIGIT_RUN = re.compile(r"([^0])\1*")


def fits(row: dict[str, Any]) -> bool:
    keys = {KEYS.get(plain_key(key)) for key in row}
    return "content" in keys and not keys.isdisjoint(DIGITS)


def read(rows: Iterable[Row]) -> Transcript:
    records = []
    misfit_lines = []
    seen_ids = set()
    repeat_lines = []
    for line, raw in rows:
        row = {KEYS.get(plain_key(key), key): value for key, value in raw.items()}
        # Not stripped: the label strings count every character.
        spoken = table.text(row.pop("content", None), "content", line)
        written = table.text(row.pop("ref", None), "ref", line)
        if not spoken.strip():
            raise Refusal(_("The row has no “content”."), line)
        labels, strings_fit = _read_labels(row, len(spoken), line)
        if not strings_fit:
            misfit_lines.append(line)
        row_id = table.identifier(row.pop("id", None), "id", line)
        if row_id is not None and row_id in seen_ids:
            repeat_lines.append(line)
        seen_ids.add(row_id)
        answer = Answer(written, labels) if written.strip() else None
        if split := table.split_named(row.get("split")):
            del row["split"]
        records.append(Record(spoken, line, id=row_id, answer=answer, split=split, extra=row))
    notes = []
    if misfit_lines:
        notes.append(
            _(
                "Rows whose label strings do not fit the text keep their text and labels, "
                "without those labels' spans: {lines}.",
                lines=table.list_lines(misfit_lines),
            )
        )
    if repeat_lines:
        notes.append(_("Rows that repeat an earlier id were kept: {lines}.", lines=table.list_lines(repeat_lines)))
    return Transcript("CS2W", Shape.STANDALONE, records, tuple(notes), scheme=shipped("cs2w"))


def _read_labels(row: Mapping[str, Any], length: int, line: int) -> tuple[tuple[AppliedLabel, ...], bool]:
    """The row's labels, and whether all its label strings fit the text. One that does not fit gives no spans."""
    labels = []
    all_fit = True
    for key, codes in DIGITS.items():
        if row.get(key) is None:
            continue
        digits = table.text(row[key], key, line)
        fits_text = len(digits) == length and set(digits) <= {"0", *codes}
        all_fit = all_fit and fits_text
        for run in DIGIT_RUN.finditer(digits):
            if code := codes.get(run[1]):
                labels.append(AppliedLabel(code, *run.span()) if fits_text else AppliedLabel(code))
    return tuple(labels), all_fit


def without_strings(extra: Mapping[str, Any]) -> dict[str, Any]:
    """A row's other columns, once its text has changed and the imported strings no longer describe it."""
    return {key: value for key, value in extra.items() if key not in DIGITS and key not in COUNTS.values()}


def row(record: Record, scheme: Scheme) -> tuple[dict[str, Any], list[AppliedLabel]]:
    """The record's row, and the labels that the row cannot hold."""
    assert record.answer is not None
    lost: list[AppliedLabel] = []
    strings = _imported_strings(record, scheme)
    if strings is None:
        strings, lost = _label_strings(record.spoken_text, record.answer.labels, scheme)
    fields = {"id": record.id, "content": record.spoken_text, **strings, "ref": record.answer.written_text}
    for key, value in sorted(without_strings(record.extra).items()):
        fields.setdefault(key, value)
    return fields, lost


def _imported_strings(record: Record, scheme: Scheme) -> dict[str, Any] | None:
    """The strings and counts that the sentence came with, as long as they still match its labels."""
    imported = {key: record.extra[key] for key in (*DIGITS, *COUNTS.values()) if key in record.extra}
    if not any(isinstance(imported.get(key), str) for key in DIGITS) or record.answer is None:
        return None
    as_text = {key: str(value) for key, value in imported.items()}
    cs2w_labels, _all_fit = _read_labels(as_text, len(record.spoken_text), line=0)
    labels = []
    for label in cs2w_labels:
        if code := scheme.counterpart(label.code, shipped("cs2w")):
            labels.append(AppliedLabel(code, label.start, label.end))
    return imported if scheme.tidy(labels) == record.answer.labels else None


def _label_strings(
    spoken: str, labels: Iterable[AppliedLabel], scheme: Scheme
) -> tuple[dict[str, Any], list[AppliedLabel]]:
    """The four strings and their counts, and the labels that they cannot hold."""
    strings = {key: ["0"] * len(spoken) for key in DIGITS}
    counts: Counter[str] = Counter()
    lost = []
    for label in labels:
        code = shipped("cs2w").counterpart(label.code, scheme)
        key, digit = KEY_AND_DIGIT.get(code, ("", ""))
        if code == "word_order":  # it has no digit, and is only counted
            key = "grammatical_error_label"
        counts[key] += 1
        if label.start is None or label.end is None or not digit:
            lost.append(label)
            continue
        start, end = label.start, label.end
        if start == end and code == "missing":
            start, end = _around(spoken, start)
        digits = strings[key]
        is_free = set(digits[start:end]) == {"0"}
        # Two spans of one digit that touch would read as one.
        touches_another = digit in digits[max(start - 1, 0) : end + 1]
        if not is_free or touches_another:
            lost.append(label)
        digits[start:end] = [digit if old == "0" else old for old in digits[start:end]]
    joined = {key: "".join(digits) for key, digits in strings.items()}
    return joined | {COUNTS[key]: counts[key] for key in DIGITS}, lost


def _around(spoken: str, gap: int) -> tuple[int, int]:
    """CS2W B.3 marks an omission on what stands before and after it; the published files mark a character each."""
    return max(gap - 1, 0), min(gap + 1, len(spoken))
