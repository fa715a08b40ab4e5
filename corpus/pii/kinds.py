"""The kinds of personal data, a mention of one, and the plain form of a text, in which they are looked for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from corpus.text.characters import NARROW, simplified

PHONE, ID_CARD, BANK_CARD, NUMBER, EMAIL = "phone", "id_card", "bank_card", "number", "email"
NAME, ADDRESS = "name", "address"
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
    def __missing__(self, code: int) -> str:
        char = chr(code)
        self[code] = " " if char.isspace() and char != "\n" else simplified(char).translate(NARROW)
        return self[code]


_PLAIN_CHARACTERS = _PlainCharacters()


def plain_form(text: str) -> str:
    """Simplified and half-width. One character gives one, so offsets hold."""
    return text.translate(_PLAIN_CHARACTERS)


def compact_form(text: str) -> str:
    return "".join(plain_form(text).split()).casefold()


def apart(found: Iterable[Mention]) -> list[Mention]:
    """In order. Of two that overlap, the first grows to cover both."""
    merged: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if merged and mention.start < merged[-1].end:
            merged[-1] = replace(merged[-1], end=max(merged[-1].end, mention.end))
        else:
            merged.append(mention)
    return merged
