"""Advanced SubStation Alpha, and the older SSA."""

import re
import warnings

import pysubs2

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import tiers
from corpus.formats.transcript import Transcript
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, MAX_SENTENCE, Record, check_text

SIGNATURE = re.compile(r"\A\s*\[Script Info\]", re.IGNORECASE)
DIALOGUE = re.compile(r"\s*dialogue\s*:", re.IGNORECASE)
FIELDS = 10


def read(text: str) -> Transcript:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (start := DIALOGUE.match(line)):
            continue
        event = _event(check_text(line[start.end() :], MAX_SENTENCE, number), number)
        if not event.is_drawing and (said := clean(event.plaintext)):
            records.append(
                Record(
                    said,
                    number,
                    speaker=check_text(event.name.strip(), MAX_NAME, number),
                    track=check_text(event.style.strip(), MAX_NAME, number),
                    start_ms=max(event.start, 0),
                    end_ms=max(event.end, 0),
                )
            )
    return tiers.subtitles("ASS", records)


def _event(fields: str, number: int) -> pysubs2.SSAEvent:
    """Events are parsed one at a time because pysubs2's errors name no line."""
    broken = Refusal(_("A Dialogue line needs ten fields, with valid times."), number)
    if fields.count(",") < FIELDS - 1:
        raise broken
    try:
        with warnings.catch_warnings(action="ignore"):
            return pysubs2.SSAFile.from_string(f"Dialogue:{fields}", format_="ass")[0]
    except ValueError as error:
        raise broken from error
