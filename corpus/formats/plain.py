"""Plain text: paragraphs, wrapped lines, or one utterance to a line."""

from corpus.records import Record, Shape, Transcript

INVISIBLE = dict.fromkeys([0x200B, 0x200C, 0x200E, 0x200F, 0x2060, 0x1A])


def clean(text: str) -> str:
    """The text without zero-width characters, blank lines, or spaces around its lines."""
    lines = (line.strip() for line in text.translate(INVISIBLE).split("\n"))
    return "\n".join(filter(None, lines))


def read(text: str) -> Transcript:
    lines = enumerate(map(clean, text.split("\n")), 1)
    return Transcript("Text", Shape.LINES, [Record(line, number) for number, line in lines if line])
