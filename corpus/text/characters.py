"""Characters as people type them: traditional, full-width, invisible."""

import re
from functools import cache

from opencc import OpenCC

# Tables for str.translate: one deletes zero-width and direction marks, the other turns full-width forms into ASCII.
INVISIBLE = dict.fromkeys([0x200B, 0x200C, 0x200E, 0x200F, 0x2060, 0x1A])
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
ANY_INVISIBLE = re.compile(f"[{''.join(map(chr, INVISIBLE))}]")  # much quicker than the table, where there is none
NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# A space beside a Chinese character, as in text that is segmented into words.
WORD_SPACE = re.compile(r"(?<=[^\x00-\x7f]) +| +(?=[^\x00-\x7f])")


class _Simplified(dict[int, str]):
    """A table for str.translate that converts each character the first time that it is met."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        converted = _converter().convert(char) if is_han(char) else char
        self[code] = converted if len(converted) == 1 else char
        return self[code]


class _Comparable(dict[int, str]):
    """The same, for `comparable`."""

    def __missing__(self, code: int) -> str:
        self[code] = NOT_ALPHANUMERIC.sub("", _SIMPLIFIED[code].translate(NARROW)).casefold()
        return self[code]


_SIMPLIFIED = _Simplified()
_COMPARABLE = _Comparable()


@cache
def _converter() -> OpenCC:
    return OpenCC("t2s")


def simplified(text: str) -> str:
    """For matching only; stored text is never converted. One character gives one, so offsets hold."""
    return text.translate(_SIMPLIFIED)


def clean(text: str) -> str:
    """The text without zero-width characters, blank lines, or spaces around its lines."""
    lines = map(str.strip, ANY_INVISIBLE.sub("", text).split("\n"))
    return "\n".join(filter(None, lines))


def without_word_spaces(text: str) -> str:
    return WORD_SPACE.sub("", text)


def content(text: str) -> str:
    """The letters and digits alone."""
    return NOT_ALPHANUMERIC.sub("", text)


def comparable(text: str) -> str:
    """The letters and digits, in one script, width and case."""
    return text.translate(_COMPARABLE)


def is_han(char: str) -> bool:
    return "\u3400" <= char <= "\u9fff" or char >= "\U00020000"


def has_han(text: str) -> bool:
    return any(map(is_han, text))
