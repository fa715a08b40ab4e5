"""TalkBank's CHAT. Fillers, repeats and false starts are speech, so only their codes are removed."""

import re
from collections.abc import Iterator

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.tables import table
from corpus.formats.transcript import Choices, Shape, Transcript
from corpus.text import timestamps
from corpus.text.characters import has_han, without_word_spaces
from corpus.text.records import MAX_NAME, Record, validate_text

SIGNATURE = re.compile(r"^@(?:Begin\s*$|Participants:)", re.MULTILINE)
UTTERANCE = re.compile(r"\*(?P<speaker>[^\s:]+):\s*(?P<words>.*)")
# The start and end in milliseconds, between two control characters that some editors drop or show as bullets.
BULLET = re.compile(r"[\x15•]?(?:%\w+:\"[^\"]*\"_)?(?<!\d)(\d+)_(\d+)(?:[\x15•]|$)")
CODES = re.compile(
    r"\[[^\[\]]*\]"  # [/] for a repeat, [: target], [% comment]
    r"|&[=*{}]\S+"  # &=laughs, or another speaker's &*INV:嗯
    r"|&[-+~]?"  # before a filler or a fragment
    r"|(?<!\S)(?:xxx|yyy|www|0[^\s\d.]*)(?![^\s>])"  # unintelligible, untranscribed or omitted words
    r"|\([^()]*\)"  # a pause, or sounds that were left out
    r"|(?<!\S)\+[<^,+\"](?!\S)"  # a link to the utterance before
    r"|\+[./!\"]*(?=[.?])"  # before the last mark of an utterance that is broken off
    r"|@[\w:$]+"  # a word's kind, as in 狗狗@c
    r"|[<>:^↑↓⌈⌉⌊⌋‡„≈≋∆∇°↫\x15]"  # scope, lengthening, pitch and overlap
)
CHINESE_PUNCTUATION = str.maketrans(",?!", "，？！")


def fits(text: str) -> bool:
    return text.lstrip().startswith("@") and bool(SIGNATURE.search(text[:2000]))


def read(text: str, _choices: Choices) -> Transcript:
    records = []
    lines_without_speech = []
    for number, line in _unfolded_lines(text):
        if line.startswith(("@", "%")):
            continue
        utterance = UTTERANCE.fullmatch(line)
        if not utterance:
            raise Refusal(
                _(
                    "“{text}” must begin with a speaker such as *PAR:, with @, or with a percent sign.",
                    text=excerpt(line),
                ),
                number,
            )
        spoken = _speech(utterance["words"])
        if not any(map(str.isalnum, spoken)):
            lines_without_speech.append(number)
            continue
        times = [time for bullet in BULLET.findall(utterance["words"]) for time in bullet]
        record = Record(
            spoken,
            number,
            speaker=validate_text(utterance["speaker"], MAX_NAME, number),
            start_ms=timestamps.milliseconds(times[0], unit=1) if times else None,
            end_ms=timestamps.milliseconds(times[-1], unit=1) if times else None,
        )
        records.append(record)
    note = _("CHAT's headers, dependent tiers, codes and spaces between words were not read as speech.")
    notes = (note, *table.unspoken_note(lines_without_speech))
    return Transcript("CHAT", Shape.LINES, records, notes, may_have_loops=False)


def _unfolded_lines(text: str) -> Iterator[tuple[int, str]]:
    """A line that begins with white space continues the one above."""
    first_number = 0
    pieces: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if pieces and not line[0].isspace():
            yield first_number, " ".join(pieces)
            pieces = []
        if not pieces:
            first_number = number
        pieces.append(line.strip())
    if pieces:
        yield first_number, " ".join(pieces)


def _speech(words: str) -> str:
    words = CODES.sub("", BULLET.sub("", words))
    words = re.sub("[_+]", " ", words)  # they join the parts of a compound
    words = re.sub(r" (?=[,.?!])", "", " ".join(words.split()))
    if has_han(words):
        words = re.sub(r"\.$", "。", words.translate(CHINESE_PUNCTUATION))
    return without_word_spaces(words)
