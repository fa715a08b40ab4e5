"""The numbers in a sentence, as values, so that 五十 equals 50."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import rjieba

from annotation.text.edits import words

DIGITS = {
    char: value for value, chars in enumerate(["零〇", "一幺", "二两俩", "三仨", *"四五六七八九"]) for char in chars
}
UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
HAN = "".join([*DIGITS, *UNITS])
NUMBER = re.compile(
    rf"(?:\d{{1,3}}(?:, ?\d{{3}})+(?!\d)|\d+(?:\.\d+)?|[{HAN}])(?:\d+|[{HAN}]|(?<=\d) (?=[十百千万亿]))*"
    rf"(?:点[{''.join(DIGITS)}](?![{HAN}分刻]))?"
)
PIECE = re.compile(r"\d+(?:\.\d+)?|.")
# Numerals that count nothing: an article, an intensifier, or part of a fixed phrase.
IDIOMS = re.compile("十分(?!钟|之)|百分之|千万(?=[不别要得记])|万一|一一|万万|一五一十|一块儿")
LONGEST = 40


@dataclass(frozen=True, slots=True)
class NumberMention:
    start: int
    end: int
    # Speech is ambiguous: 七八 is 78 or "seven or eight", and 五八 may be the year 1958.
    readings: frozenset[float]
    sure: bool

    def equals(self, other: "NumberMention") -> bool:
        return bool(self.readings & other.readings)


def mentions(text: str) -> Iterator[NumberMention]:
    plain = IDIOMS.sub(lambda idiom: "　" * len(idiom[0]), text)
    word_at = {index: (start, end) for start, end in words(text) for index in range(start, end)}
    for found in NUMBER.finditer(plain):
        said = re.sub("[, ]", "", found[0])[:LONGEST]
        word = text[word_at[found.start()][0] : word_at[found.end() - 1][1]]
        counts = word == found[0] or (len(said) > 1 and len(word) < len(said) + 3) or _is_quantity(word)
        sure = any(map(str.isdigit, said)) or (counts and said not in ("一", "俩", "零", "百", "千", "万"))
        readings = set(_readings(said))
        readings |= {value % 100 for value in readings if 1900 <= value < 2100 and plain.startswith("年", found.end())}
        yield NumberMention(*found.span(), frozenset(readings), sure)


def _is_quantity(word: str) -> bool:
    return (len(word) <= 3 and rjieba.tag(word, False)[0][1] in ("m", "mq", "t")) or word[1:] in (
        "个",
        "岁",
        "年",
        "块",
        "天",
    )


def _readings(said: str) -> Iterator[float]:
    whole, _point, fraction = said.partition("点")
    if fraction:
        yield from (value + DIGITS[fraction] / 10 for value in _readings(whole))
        yield from _readings(whole)
        return
    if len(said) > 1 and all(char in DIGITS for char in said):
        yield float("".join(str(DIGITS[char]) for char in said))
    # Two digits side by side are a range, or a stutter: 三四十 is 30 or 40.
    pairs = [at for at in range(len(said) - 1) if DIGITS.get(said[at]) and DIGITS.get(said[at + 1])]
    if len(pairs) == 1:
        yield _value(said[: pairs[0]] + said[pairs[0] + 1 :])
        yield _value(said[: pairs[0] + 1] + said[pairs[0] + 2 :])
    elif not pairs and not (len(said) > 1 and all(char in DIGITS for char in said)):
        yield _value(said)


def _value(said: str) -> float:
    total = section = digit = 0.0
    unit = 0
    for piece in PIECE.findall(said):
        if piece not in UNITS:
            digit = DIGITS[piece] if piece in DIGITS else float(piece)
            unit = unit if digit else 0
        elif (unit := UNITS[piece]) >= 10**4:
            total, section, digit = total + ((section + digit) or 1) * unit, 0, 0
        else:
            section, digit = section + (digit or 1) * unit, 0
    # A last digit straight after a unit is of the next unit down: 一万四 is 14,000.
    return round(total + section + digit * (unit / 10 if unit and digit < 10 else 1), 6)
