"""Kaldi's `text`: on each line an utterance's id, and its words."""

import re

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.tables import table
from corpus.formats.transcript import Shape, Transcript
from corpus.text.characters import clean
from corpus.text.records import MAX_SENTENCE, Record, validate_text

LINE = re.compile(r"(?P<id>[!-~]{1,200})(?:\s+(?P<words>.*))?", re.DOTALL)
# An id whose space was lost, as in S0002W0122今天.
UNSPACED_LINE = re.compile(r"(?P<id>[!-~]{0,199}\d)(?P<words>[^\x00-\x7f].*)", re.DOTALL)
# Such as S0002_W0122, and not a line's number, a time or a speaker's prefix.
PLAINLY_AN_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z_]|\d{6})[\w.-]{4,}", re.ASCII)
# Kaldi's ids are a recording's name, and then two times (rec-000120-000450) or a counter (rec_utt7).
COUNTER = re.compile(r"[-_.]\d{4,}[-_]\d{4,}$|[-_.]?(?:(?<![A-Za-z])(?:[A-Za-z]|utt|seg))?[-_]?\d+$")


def fits(text: str, by_name: bool) -> bool:
    """A file that is named as Kaldi's needs only to look like it for the most part, so that a bad line is named."""
    lines = [line for line in map(clean, text[:20_000].split("\n")[:100]) if line]
    ids = {match["id"] for match in map(LINE.fullmatch, lines) if match}
    if by_name:
        return 2 * sum(any(map(str.isdigit, name)) for name in ids) > len(lines)
    return len(lines) > 1 and sum(bool(PLAINLY_AN_ID.fullmatch(name)) for name in ids) >= 0.9 * len(lines)


def read(text: str) -> Transcript:
    utterances = []
    empty_lines = []
    unspaced_lines = []
    lines = [clean(line) for line in text.split("\n")]
    id_patterns = {_pattern_of(match["id"]) for match in map(LINE.fullmatch, lines) if match}
    for number, line in enumerate(lines, 1):
        match = LINE.fullmatch(line)
        unspaced = None if match else UNSPACED_LINE.fullmatch(line)
        # Only an id that is built like another's shows that its last digits are not speech.
        if unspaced and _pattern_of(unspaced["id"]) in id_patterns:
            match = unspaced
            unspaced_lines.append(number)
        if match and match["words"]:
            utterances.append((number, match["id"], validate_text(match["words"], MAX_SENTENCE, number)))
        elif match:
            empty_lines.append(number)
        elif line and (utterances or empty_lines):  # above the first utterance, it is a title
            raise Refusal(_("“{text}” does not begin with an utterance's id.", text=excerpt(line)), number)
    recordings = [COUNTER.sub("", utterance_id) for _number, utterance_id, _spoken in utterances]
    grouped = 1 < len(set(recordings)) < len(recordings) and all(recordings)
    records = [
        Record(spoken, number, id=utterance_id, document=recording if grouped else None)
        for (number, utterance_id, spoken), recording in zip(utterances, recordings, strict=True)
    ]
    notes = table.unspoken_note(empty_lines)
    if unspaced_lines:
        listed = table.list_lines(unspaced_lines)
        notes.append(_("Ids with no space after them were separated from the words: {lines}.", lines=listed))
    return Transcript("Kaldi", Shape.ROWS, records, tuple(notes), may_have_markup=True)


def _pattern_of(utterance_id: str) -> str:
    return re.sub(r"\d", "0", utterance_id)
