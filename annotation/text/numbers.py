"""The numbers in a sentence, as values, so that 五十 equals 50."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from annotation.text.edits import Span, part_of_speech, words

DIGITS = {
    char: value for value, chars in enumerate(["零〇", "一幺", "二两俩", "三仨", *"四五六七八九"]) for char in chars
}
UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
NUMERALS = "".join([*DIGITS, *UNITS])
NUMBER = re.compile(
    rf"(?:\d{{1,3}}(?:, ?\d{{3}})+(?!\d)|\d+(?:\.\d+)?|[{NUMERALS}])"  # 14,000, 3.5 or 五
    rf"(?:\d+|[{NUMERALS}]|(?<=\d) (?=[十百千万亿]))*"  # and what goes on from there: 1万4, 8 千
    rf"(?:点[{''.join(DIGITS)}](?![{NUMERALS}分刻]))?"  # a decimal, but no time of day
)
TOKEN = re.compile(r"\d+(?:\.\d+)?|.")
# Numerals that count nothing: an intensifier, or part of a fixed phrase.
IDIOMS = re.compile("十分(?!钟|之)|百分之|千万(?=[不别要得记])|万一|一一|万万|一五一十|一块儿")
# By themselves these are most often an article or part of a word.
DOUBTFUL_NUMERALS = ("一", "俩", "零", "百", "千", "万")
QUANTITY_TAGS = ("m", "mq", "t")  # jieba's tags for numerals, quantities and times
MEASURE_WORDS = ("个", "岁", "年", "块", "天")
LONGEST_NUMBER = 40  # characters


@dataclass(frozen=True, slots=True)
class NumberMention:
    text: str
    start: int
    end: int
    # Speech is ambiguous: 七八 is 78 or "seven or eight", and 五八 may be the year 1958.
    readings: frozenset[float]
    sure: bool  # that it is a number at all

    @property
    def span(self) -> Span:
        return self.start, self.end

    def equals(self, other: "NumberMention") -> bool:
        return bool(self.readings & other.readings)


def mentions(text: str) -> Iterator[NumberMention]:
    without_idioms = IDIOMS.sub(lambda idiom: "　" * len(idiom.group()), text)  # keeps the offsets
    word_at = {offset: (start, end) for start, end in words(text) for offset in range(start, end)}
    for match in NUMBER.finditer(without_idioms):
        start, end = match.span()
        numeral = re.sub("[, ]", "", match.group())[:LONGEST_NUMBER]
        word_start, _end = word_at[start]
        _start, word_end = word_at[end - 1]
        readings = set(_readings(numeral))
        if without_idioms.startswith("年", end):
            readings |= {year % 100 for year in readings if 1900 <= year < 2100}
        sure = _is_number(numeral, match.group(), text[word_start:word_end])
        yield NumberMention(text[start:end], start, end, frozenset(readings), sure)


def _is_number(numeral: str, as_written: str, whole_word: str) -> bool:
    if any(map(str.isdigit, numeral)):
        return True
    if numeral in DOUBTFUL_NUMERALS:
        return False
    is_most_of_word = len(numeral) > 1 and len(whole_word) < len(numeral) + 3
    return whole_word == as_written or is_most_of_word or _is_quantity(whole_word)


def _is_quantity(word: str) -> bool:
    return (len(word) <= 3 and part_of_speech(word) in QUANTITY_TAGS) or word[1:] in MEASURE_WORDS


def _readings(numeral: str) -> Iterator[float]:
    whole, _point, fraction = numeral.partition("点")
    if fraction:
        yield from (value + DIGITS[fraction] / 10 for value in _readings(whole))
        yield from _readings(whole)
        return
    is_spelled_out = len(numeral) > 1 and all(char in DIGITS for char in numeral)  # as 一九五八 is
    if is_spelled_out:
        yield float("".join(str(DIGITS[char]) for char in numeral))
    # Two digits in a row are a range, or a stutter: 三四十 is 30 or 40.
    pairs = [at for at in range(len(numeral) - 1) if DIGITS.get(numeral[at]) and DIGITS.get(numeral[at + 1])]
    if len(pairs) == 1:
        (at,) = pairs
        yield _value(numeral[:at] + numeral[at + 1 :])
        yield _value(numeral[: at + 1] + numeral[at + 2 :])
    elif not pairs and not is_spelled_out:
        yield _value(numeral)


def _value(numeral: str) -> float:
    total = 0.0  # up to the last 万 or 亿
    section = 0.0  # since then
    digit = 0.0
    last_unit = 0
    for token in TOKEN.findall(numeral):
        if token not in UNITS:
            digit = DIGITS[token] if token in DIGITS else float(token)
            if not digit:  # after 零, a digit is no longer of the next unit down
                last_unit = 0
            continue
        last_unit = UNITS[token]
        if last_unit >= UNITS["万"]:
            total += ((section + digit) or 1) * last_unit
            section = 0
        else:
            section += (digit or 1) * last_unit
        digit = 0
    # A last digit straight after a unit is of the next unit down: 一万四 is 14,000.
    if last_unit and digit < 10:
        digit *= last_unit / 10
    return round(total + section + digit, 6)
