"""The kinds of personal data, a mention of one, and the plain form of a text, in which they are looked for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from corpus.text.characters import NARROW, simplified

PHONE = "phone"
ID_CARD = "id_card"
BANK_CARD = "bank_card"
NUMBER = "number"  # any other long number
EMAIL = "email"
NAME = "name"
ADDRESS = "address"
NUMBER_KINDS = (PHONE, ID_CARD, BANK_CARD, NUMBER)
KINDS = (*NUMBER_KINDS, EMAIL, NAME, ADDRESS)

# Patterns for plain text.
HAN = "[\u3400-\u9fff]"
HESITATION = "(?:[呃嗯啊哦额唉哎噢]|那个|这个|就是)"


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    kind: str
    value: str  # the same however it is said or written
    certain: bool = False

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


class _PlainCharacters(dict[int, str]):
    """A table for str.translate that converts each character the first time that it is met."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        self[code] = " " if char.isspace() and char != "\n" else simplified(char).translate(NARROW)
        return self[code]


_PLAIN_CHARACTERS = _PlainCharacters()


def plain_form(text: str) -> str:
    """Simplified and half-width. One character gives one, so offsets hold."""
    return text.translate(_PLAIN_CHARACTERS)


def compact_form(text: str) -> str:
    """The plain form in lower case and without spaces, for comparing values."""
    return "".join(plain_form(text).split()).casefold()


def merge_overlapping(mentions: Iterable[Mention]) -> list[Mention]:
    """The mentions in order and without overlaps. Of two that overlap, the first grows to cover both."""
    merged: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if merged and mention.start < merged[-1].end:
            merged[-1] = replace(merged[-1], end=max(merged[-1].end, mention.end))
        else:
            merged.append(mention)
    return merged
