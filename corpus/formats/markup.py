"""Keeps a program's markup out of the speech: removes recognisers' tags, and refuses a file of unknown markup."""

import re
from collections.abc import Sequence
from dataclasses import replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt, short_list
from corpus.formats.transcript import Shape, Transcript
from corpus.text.characters import clean
from corpus.text.records import Record

# SenseVoice's <|zh|><|HAPPY|> and Whisper's <|0.00|>. Some versions of SenseVoice put spaces inside.
RECOGNISER_TAG = re.compile(r"< ?\| ?[A-Za-z0-9_./ ]{1,30}\| ?>")
FOREIGN_MARKUP = re.compile(
    r"</[A-Za-z][\w:]*>|<[A-Za-z][\w:]* [\w:]+="  # XML or HTML: TTML, SAMI, Transcriber
    r"|^\{\d+\}\{\d*\}|\{\\[a-z]"  # MicroDVD, ASS or RTF
    r"|^[\[{]*[\"']\w+[\"']: "  # JSON, or Python's print of it
    r"|\d ?--> ?\d"  # a time line
    r"|^[\[(]?(?:\d[\d:]*\.\d+)?, ?\d[\d:]*\.\d+"  # two times, as in SBV, perhaps after the first was read
    r"|\[\d+\.\d+,\d+\.\d+\][\"\t]|\t\[\d+\.\d+,\d+\.\d+\]"  # MagicData's times, after a spreadsheet saved them
    r"|^\[\d+,\d+\]"  # lyrics timed by the word
    r"|^(?:SPEAKER )?[!-~]+ [\dA-B] \d+\.\d+ \d+\.\d+ "  # CTM or RTTM
)


def without_recogniser_tags(transcript: Transcript) -> Transcript:
    """Rows with rewrites stay as they are, since their spans count every character."""
    tags = [tag for record in transcript.records for tag in RECOGNISER_TAG.findall(record.spoken_text)]
    if not tags or any(record.answer or record.history for record in transcript.records):
        return transcript
    records = []
    for record in transcript.records:
        if spoken := clean(RECOGNISER_TAG.sub("", record.spoken_text)):
            records.append(replace(record, spoken_text=spoken))
    literal = transcript.literal_records or transcript.records
    return replace(transcript, records=records, notes=(*transcript.notes, tags_note(tags)), literal_records=literal)


def tags_note(tags: list[str]) -> str:
    return _("The speech recogniser's tags were removed: {tags}.", tags=short_list(list(dict.fromkeys(tags))))


def require_speech(transcript: Transcript) -> None:
    """Refuses running text of which a quarter of the lines hold markup. A few may be a talk about markup."""
    if transcript.shape is not Shape.LINES or transcript.may_have_markup:
        return
    marked = [record for record in transcript.records if FOREIGN_MARKUP.search(record.spoken_text)]
    if marked and 4 * len(marked) >= len(transcript.records) and not _is_one_mention(marked):
        message = _(
            "“{text}” contains markup or times that would be imported as speech. Export the file as SRT or plain text.",
            text=excerpt(marked[0].spoken_text),
        )
        raise Refusal(message, marked[0].line)


def _is_one_mention(marked: Sequence[Record]) -> bool:
    """In a short file one line is a quarter, and it may only be speech such as 3.5, 4.5 都可以."""
    text = marked[0].spoken_text
    return len(marked) == 1 and len(FOREIGN_MARKUP.findall(text)) == 1 and not text.startswith(("[", "{", "<"))
