"""Advanced SubStation Alpha, and the older SSA."""

import re
import warnings

import pysubs2

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import tiers
from corpus.formats.transcript import Choices, Transcript
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, MAX_SENTENCE, Record, validate_text

SIGNATURE = re.compile(r"\A\s*\[Script Info\]", re.IGNORECASE)
DIALOGUE = re.compile(r"\s*dialogue\s*:", re.IGNORECASE)
FIELDS = 10


def read(text: str, _choices: Choices) -> Transcript:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        prefix = DIALOGUE.match(line)
        if not prefix:
            continue
        event = _parse_event(validate_text(line[prefix.end() :], MAX_SENTENCE, number), number)
        spoken = "" if event.is_drawing else clean(event.plaintext)
        if not spoken:
            continue
        record = Record(
            spoken,
            number,
            speaker=validate_text(event.name.strip(), MAX_NAME, number),
            track=validate_text(event.style.strip(), MAX_NAME, number),
            start_ms=max(event.start, 0),
            end_ms=max(event.end, 0),
        )
        records.append(record)
    return tiers.from_subtitles("ASS", records)


def _parse_event(fields: str, number: int) -> pysubs2.SSAEvent:
    """Events are parsed one at a time because pysubs2's errors name no line."""
    broken = Refusal(_("A Dialogue line needs ten fields, with valid times."), number)
    if fields.count(",") < FIELDS - 1:
        raise broken
    try:
        with warnings.catch_warnings(action="ignore"):
            return pysubs2.SSAFile.from_string(f"Dialogue:{fields}", format_="ass")[0]
    except ValueError as error:
        raise broken from error
