"""Puts a dictated number together from its groups, through the words, echoes and corrections between them.

Words between digits are weak evidence, so the groups have to add up to a well-formed number.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from corpus.pii.digits import PAUSE, PAUSE_PART, DigitGroup

MOBILE = re.compile(r"(?:(?:00)?86)?(1[3-9]\d{9})")
IDENTITY = re.compile(r"[1-9]\d{5}(?:18|19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dX]?")
LANDLINE = re.compile(r"0[1-9]\d{8,10}")
CARD = re.compile(r"[3-6]\d{15,18}")
BEGINNING = re.compile(
    r"(?:(?:00)?86)?1[3-9]\d{0,9}|[1-9]\d{0,5}|[1-9]\d{5}(?:[12]|(?:18|19|20)[\dX]{0,10})|[3-6]\d{0,18}|0\d{0,11}|"
)
CARD_CUE = re.compile("卡号|[行保用蓄资记的张]卡|存折|[账帐][号户]|card", re.IGNORECASE)
CUE = re.compile(f"电话|手机|座机|号码|身份证|证件|微信|联系|拨|qq|phone|mobile|tel|{CARD_CUE.pattern}", re.IGNORECASE)
CUE_REACH = 16
# What speaker and listener say between the groups, when they speak of nothing else.
LINK = re.compile(
    rf"(?:{PAUSE_PART}|[!?;]|[对好是的了吧吗呢呀再行]|没错|[后前][面边头]|中间|最后|接着|接下来|还有|[您你]说){{0,16}}"
)
CORRECTION = re.compile("不对|不是|(?<!没)错|应该是|重[新说来]|改成")
YEAR = re.compile(r"19[2-9]\d")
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
    groups: tuple[DigitGroup, ...]  # with the echoes and the slips
    has_words: bool = False  # whether more than a pause parts two of them


def is_cued(plain: str, start: int, label: str = "", cue: re.Pattern[str] = CUE) -> bool:
    """Whether a word such as 电话 comes just before, or is in the label of the field."""
    return bool(cue.search(plain, max(start - CUE_REACH, 0), start) or cue.search(label))


def dictated(plain: str, groups: Sequence[DigitGroup], label: str = "") -> Iterator[DictatedNumber]:
    """The well-formed numbers among the groups, in order."""
    index = false_starts = 0
    while index < len(groups):
        group = groups[index]
        # Among digits that are said one by one, a number does not begin far from the first.
        one_by_one = index and len(group.digits) == 1 and LINK.fullmatch(plain, groups[index - 1].end, group.start)
        false_starts = false_starts + 1 if one_by_one else 0
        if false_starts <= MOST_FALSE_STARTS and (
            number := _number_from(plain, groups[index : index + MOST_GROUPS], label)
        ):
            yield number
            index, false_starts = groups.index(number.groups[-1], index), 0
        index += 1


def _number_from(plain: str, groups: Sequence[DigitGroup], label: str) -> DictatedNumber | None:
    """Of the numbers that begin with the first group, the one that accounts for the most."""
    first = groups[0]
    if first.in_tens or (first.counts and (len(first.digits) < 11 or first.digits.endswith("0000"))):
        return None
    cued = is_cued(plain, first.start, label)
    card_cued = cued and is_cued(plain, first.start, label, CARD_CUE)
    readings, best = [DictatedNumber(first.digits, (first,))], None
    if _is_taken_back(plain, first):
        readings.append(DictatedNumber("", (first,)))
    for group in (*groups[1:], None):
        viable = {reading.digits: reading for reading in reversed(readings) if BEGINNING.fullmatch(reading.digits)}
        readings = list(reversed(viable.values()))[:MOST_READINGS]
        for reading in readings:
            if (not best or len(reading.groups) > len(best.groups)) and _is_number(reading, cued, card_cued):
                best = reading
        if not (group and readings):
            break
        readings = [longer for reading in readings for longer in _continued(plain, reading, group, cued)]
        readings.sort(key=lambda reading: -len(reading.groups))
    return best


def _continued(plain: str, reading: DictatedNumber, group: DigitGroup, cued: bool) -> Iterator[DictatedNumber]:
    """What the next group may be: an echo, a correction, more of the number, or no part of it."""
    last, so_far, said = reading.groups[-1], reading.digits, group.digits
    if group.start - last.end > LONGEST_GAP or plain.endswith("+", 0, group.start):
        return
    gap = plain[last.end : group.start]
    paused, linked = bool(PAUSE.fullmatch(gap)), bool(LINK.fullmatch(gap))
    corrects = bool(CORRECTION.search(gap))
    doubtful = group.counts or group.in_tens or len(said) == 1
    if group.counts:
        belongs = paused and not _is_well_formed(so_far)
    elif group.in_tens:
        belongs = cued and linked and not _is_well_formed(so_far)
    elif len(said) == 1:
        belongs = linked and not _is_well_formed(so_far)
    elif len(so_far) == 1:
        belongs = linked
    else:
        belongs = linked or cued or corrects or min(len(said), len(reading.groups[0].digits)) > 2
    if belongs:
        outcomes = []
        if gap and (said == last.digits or (len(said) > 1 and said in so_far)):
            outcomes.append(so_far)
        if corrects:
            outcomes.append(so_far[: -len(said)] + said)
        outcomes += (so_far + said[size:] for size in range(3, min(len(said), 19)) if so_far.endswith(said[:size]))
        outcomes.append(so_far + said)
        if _is_taken_back(plain, group):
            outcomes.append(so_far)
        yield from (
            DictatedNumber(digits, (*reading.groups, group), reading.has_words or not paused) for digits in outcomes
        )
    if doubtful or not belongs:
        yield reading


def _is_taken_back(plain: str, group: DigitGroup) -> bool:
    return plain.endswith("不是", 0, group.start) or bool(CORRECTION.search(plain, group.end, group.end + 8))


def _is_well_formed(digits: str) -> bool:
    """Whether nothing is missing. A card's length cannot be told."""
    return bool(MOBILE.fullmatch(digits) or (len(digits) > 10 and LANDLINE.fullmatch(digits)))


def _is_number(reading: DictatedNumber, cued: bool, card_cued: bool) -> bool:
    digits, first = reading.digits, reading.groups[0]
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
    digits, groups = reading.digits, reading.groups
    if YEAR.fullmatch(groups[0].digits) or all(group.digits.endswith("0") for group in groups):
        return True
    if IDENTITY.fullmatch(digits):
        return not PROVINCE.match(digits)
    return bool(CARD.fullmatch(digits)) and (bool(RECURRING.search(digits)) or not _passes_luhn(digits))


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
