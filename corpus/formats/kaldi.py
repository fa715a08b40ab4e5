"""Kaldi's `text`: on each line an utterance's id, and its words."""

import re

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import table
from corpus.formats.transcript import Shape, Transcript
from corpus.text.characters import clean
from corpus.text.records import MAX_SENTENCE, Record, check_text

LINE = re.compile(r"([!-~]{1,200})(?:\s+(.*))?", re.DOTALL)
# Not a line's number, a time or a speaker's prefix.
PLAINLY_AN_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z_]|\d{6})[\w.-]{4,}", re.ASCII)
# Kaldi's ids are a recording's name, and then a counter or two times.
COUNTER = re.compile(r"[-_.]\d{4,}[-_]\d{4,}$|[-_.]?(?:(?<![A-Za-z])(?:[A-Za-z]|utt|seg))?[-_]?\d+$")


def fits(text: str, by_name: bool) -> bool:
    """A file that is named as Kaldi's needs only to look like it for the most part, so that a bad line is named."""
    lines = [line for line in map(clean, text[:20_000].split("\n")[:100]) if line]
    ids = {found[1] for line in lines if (found := LINE.fullmatch(line))}
    if by_name:
        return 2 * sum(any(map(str.isdigit, name)) for name in ids) > len(lines)
    return len(lines) > 1 and sum(bool(PLAINLY_AN_ID.fullmatch(name)) for name in ids) >= 0.9 * len(lines)


def read(text: str) -> Transcript:
    utterances, silent = [], []
    for number, line in enumerate(map(clean, text.split("\n")), 1):
        if found := LINE.fullmatch(line):
            if found[2]:
                utterances.append((number, found[1], check_text(found[2], MAX_SENTENCE, number)))
            else:
                silent.append(number)
        elif line and (utterances or silent):  # above the first, it is a title
            raise Refusal(_("“{text}” does not begin with an utterance's id.", text=excerpt(line)), number)
    recordings = [COUNTER.sub("", name) for _number, name, _said in utterances]
    grouped = 1 < len(set(recordings)) < len(recordings) and all(recordings)
    records = [
        Record(said, number, id=name, document=recording if grouped else None)
        for (number, name, said), recording in zip(utterances, recordings, strict=True)
    ]
    return Transcript("Kaldi", Shape.ROWS, records, tuple(table.unspoken_note(silent)))
