"""Puts a dictated number together from its groups, through the words, echoes and corrections between them.

Words between digits are weak evidence, so the groups have to add up to a well-formed number.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from corpus.pii.digits import PAUSE, PAUSE_PART, DigitGroup

MOBILE = re.compile(r"(?:(?:00)?86)?(1[3-9]\d{9})")
IDENTITY = re.compile(
    r"[1-9]\d{5}"  # the district
    r"(?:18|19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])"  # the date of birth
    r"\d{3}[\dX]?"  # a serial number, and the check digit
)
LANDLINE = re.compile(r"0[1-9]\d{8,10}")
CARD = re.compile(r"[3-6]\d{15,18}")
# The digits that may still become one of those four.
BEGINNING = re.compile(
    r"(?:(?:00)?86)?1[3-9]\d{0,9}"  # a mobile number
    r"|[1-9]\d{0,5}|[1-9]\d{5}(?:[12]|(?:18|19|20)[\dX]{0,10})"  # an ID number
    r"|[3-6]\d{0,18}"  # a card
    r"|0\d{0,11}"  # a landline
    r"|"  # no digits yet
)
# A cue is a word that announces a number.
CARD_CUE = re.compile("卡号|[行保用蓄资记的张]卡|存折|[账帐][号户]|card", re.IGNORECASE)
CUE = re.compile(f"电话|手机|座机|号码|身份证|证件|微信|联系|拨|qq|phone|mobile|tel|{CARD_CUE.pattern}", re.IGNORECASE)
CUE_REACH = 16
# What speaker and listener say between the groups, when they speak of nothing else.
BETWEEN_GROUPS = re.compile(
    rf"(?:{PAUSE_PART}|[!?;]|[对好是的了吧吗呢呀再行]|没错|[后前][面边头]|中间|最后|接着|接下来|还有|[您你]说){{0,16}}"
)
CORRECTION = re.compile("不对|不是|(?<!没)错|应该是|重[新说来]|改成")
YEAR = re.compile(r"19[2-9]\d")
# The first two digits of an ID number.
PROVINCE = re.compile("1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3]")
RECURRING = re.compile(r"(\d{4}).*\1")
LONGEST_GAP = 30
MOST_GROUPS = 40
MOST_READINGS = 6
MOST_FALSE_STARTS = 4


@dataclass(frozen=True, slots=True)
class DictatedNumber:
    """One way to understand the groups so far."""

    digits: str
    groups: tuple[DigitGroup, ...]  # with those that only repeat, or that were corrected
    has_words: bool = False  # whether more than a pause parts two of them


def is_cued(plain: str, start: int, field_name: str = "", cue: re.Pattern[str] = CUE) -> bool:
    """Whether a word such as 电话 comes just before, or is in the field's name."""
    return bool(cue.search(plain, max(start - CUE_REACH, 0), start) or cue.search(field_name))


def find_dictated(plain: str, groups: Sequence[DigitGroup], field_name: str = "") -> Iterator[DictatedNumber]:
    """The well-formed numbers among the groups, in order."""
    index = 0
    false_starts = 0
    while index < len(groups):
        group = groups[index]
        # Among digits that are said one by one, a number does not begin far from the first.
        if index > 0 and len(group.digits) == 1 and BETWEEN_GROUPS.fullmatch(plain, groups[index - 1].end, group.start):
            false_starts += 1
        else:
            false_starts = 0
        if false_starts <= MOST_FALSE_STARTS:
            number = _number_from(plain, groups[index : index + MOST_GROUPS], field_name)
            if number:
                yield number
                index = groups.index(number.groups[-1], index)
                false_starts = 0
        index += 1


def _number_from(plain: str, groups: Sequence[DigitGroup], field_name: str) -> DictatedNumber | None:
    """Of the numbers that begin with the first group, the one that accounts for the most groups. A beam search."""
    first = groups[0]
    is_amount = first.has_unit and (len(first.digits) < 11 or first.digits.endswith("0000"))
    if first.in_tens or is_amount:
        return None
    cued = is_cued(plain, first.start, field_name)
    card_cued = cued and is_cued(plain, first.start, field_name, CARD_CUE)
    readings = [DictatedNumber(first.digits, (first,))]
    if _is_taken_back(plain, first):
        readings.append(DictatedNumber("", (first,)))
    best = None
    for next_group in (*groups[1:], None):
        readings = _viable(readings)
        for reading in readings:
            is_longer = best is None or len(reading.groups) > len(best.groups)
            if is_longer and _is_number(reading, cued, card_cued):
                best = reading
        if next_group is None or not readings:
            break
        readings = [longer for reading in readings for longer in _continued(plain, reading, next_group, cued)]
        readings.sort(key=lambda reading: -len(reading.groups))
    return best


def _viable(readings: Sequence[DictatedNumber]) -> list[DictatedNumber]:
    """The first few readings that may still become a number. Of those with the same digits, the first stays."""
    by_digits = {reading.digits: reading for reading in reversed(readings) if BEGINNING.fullmatch(reading.digits)}
    return list(reversed(by_digits.values()))[:MOST_READINGS]


def _continued(plain: str, reading: DictatedNumber, group: DigitGroup, cued: bool) -> Iterator[DictatedNumber]:
    """The readings after one more group, which may belong to the number or be no part of it."""
    last = reading.groups[-1]
    if group.start - last.end > LONGEST_GAP or plain.endswith("+", 0, group.start):
        return
    gap = plain[last.end : group.start]
    belongs = _may_belong(reading, group, gap, cued)
    if belongs:
        has_words = reading.has_words or not PAUSE.fullmatch(gap)
        for digits in _possible_digits(plain, reading, group, gap):
            yield DictatedNumber(digits, (*reading.groups, group), has_words)
    is_doubtful = group.has_unit or group.in_tens or len(group.digits) == 1
    if is_doubtful or not belongs:
        yield reading


def _may_belong(reading: DictatedNumber, group: DigitGroup, gap: str, cued: bool) -> bool:
    """The less the group sounds like dictated digits, the less may stand in the gap before it."""
    if group.has_unit:
        return bool(PAUSE.fullmatch(gap)) and not _is_well_formed(reading.digits)
    linked = bool(BETWEEN_GROUPS.fullmatch(gap))
    if group.in_tens:
        return cued and linked and not _is_well_formed(reading.digits)
    if len(group.digits) == 1:
        return linked and not _is_well_formed(reading.digits)
    if len(reading.digits) == 1:
        return linked
    both_are_long = len(group.digits) > 2 and len(reading.groups[0].digits) > 2
    return linked or cued or both_are_long or bool(CORRECTION.search(gap))


def _possible_digits(plain: str, reading: DictatedNumber, group: DigitGroup, gap: str) -> Iterator[str]:
    """What the number may be after this group, the likelier first."""
    so_far = reading.digits
    new = group.digits
    is_echo = new == reading.groups[-1].digits or (len(new) > 1 and new in so_far)
    if gap and is_echo:
        yield so_far
    if CORRECTION.search(gap):
        yield so_far[: -len(new)] + new
    for overlap in range(3, min(len(new), 19)):  # the speaker goes back a few digits, and then goes on
        if so_far.endswith(new[:overlap]):
            yield so_far + new[overlap:]
    yield so_far + new
    if _is_taken_back(plain, group):
        yield so_far


def _is_taken_back(plain: str, group: DigitGroup) -> bool:
    return plain.endswith("不是", 0, group.start) or bool(CORRECTION.search(plain, group.end, group.end + 8))


def _is_well_formed(digits: str) -> bool:
    """Whether nothing is missing. A card's length cannot be told."""
    return bool(MOBILE.fullmatch(digits) or (len(digits) > 10 and LANDLINE.fullmatch(digits)))


def _is_number(reading: DictatedNumber, cued: bool, card_cued: bool) -> bool:
    digits = reading.digits
    first = reading.groups[0]
    if len(digits) < 10:
        return False
    if reading.has_words and not cued and _may_be_chance(reading):
        return False
    if MOBILE.fullmatch(digits) or IDENTITY.fullmatch(digits):
        return True
    if CARD.fullmatch(digits):
        return card_cued or digits.startswith("62") or (len(first.digits) >= 4 and _passes_luhn(digits))
    return len(first.digits) > 2 and bool(LANDLINE.fullmatch(digits))


def _may_be_chance(reading: DictatedNumber) -> bool:
    """Years, prices and the lettering that recurs in subtitles read by OCR add up to a number's length too."""
    digits = reading.digits
    groups = reading.groups
    if YEAR.fullmatch(groups[0].digits) or all(group.digits.endswith("0") for group in groups):
        return True
    if IDENTITY.fullmatch(digits):
        return not PROVINCE.match(digits)
    return bool(CARD.fullmatch(digits)) and (bool(RECURRING.search(digits)) or not _passes_luhn(digits))


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
