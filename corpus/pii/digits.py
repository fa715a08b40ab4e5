"""Reads the digits in plain text, typed or spoken. A group is unbroken; a run is groups with only pauses between."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from corpus.pii.kinds import HESITATION, plain_form

# The everyday digits, those of cheques, and those of radio operators. Taiwan writes 幺 as 么.
SPOKEN = "零〇○一幺二两三四五六七八九" + "壹贰叁肆伍陆柒捌玖" + "洞拐勾么"
TO_DIGITS = str.maketrans(SPOKEN + "x叉", "00011223456789" + "123456789" + "0791" + "XX")
ANY_DIGIT = f"0-9０-９{SPOKEN}兩貳參叄陸"  # for a look at text that is not plain

SPOKEN_DIGIT = f"(?:[{SPOKEN}](?<![什那这怎多要]么))"
REPEATED = rf"(?:[两二三四五六七八]|(?<!\d)[2-8])个(?:{SPOKEN_DIGIT}(?![十百千])|\d(?!\d))"
# 张三 and 一定 may stand right beside a number, so their digit is a group of its own.
IN_A_WORD = r"(?:(?<=[张李王赵老第周期初])[一二三四五六]|一(?=[定下直般样起共个遍块点会些]))"
CHECK_LETTER = r"(?:[ ,]?[Xx叉](?![A-Za-z]))?"
GROUP = re.compile(
    rf"(?=[\d{SPOKEN}十])(?:(?P<repeated>{REPEATED})"
    r"|(?P<quantity>[一二两三四五六七八九]{0,2}[十百千][零一二两三四五六七八九十百千万]*)"
    rf"|{IN_A_WORD}|\d+{CHECK_LETTER}|(?:(?!{REPEATED}|{IN_A_WORD}){SPOKEN_DIGIT})+{CHECK_LETTER})",
    re.ASCII,
)
TENS = re.compile("([二三四五六七八九]?)十([一二三四五六七八九]?)")
PAUSE_PART = rf"(?:[\s,、.。…/~\-–—)]|{HESITATION}|然后|横?杠)"
PAUSE = re.compile(f"{PAUSE_PART}{{0,6}}")
UNIT = re.compile("[元块人个米斤吨年岁万亿多月日天分秒次位遍路度%]|公[里斤分]|厘米|毫[米升克]|小时")


@dataclass(frozen=True, slots=True)
class DigitGroup:
    start: int
    end: int
    digits: str
    counts: bool  # a unit follows, as in 1958年
    in_tens: bool = False  # said as 三十四, which is more often a quantity


def groups(plain: str, start: int = 0, end: int | None = None) -> list[DigitGroup]:
    found = []
    for match in GROUP.finditer(plain, start, len(plain) if end is None else end):
        if match["repeated"]:
            times, digit = match[0].translate(TO_DIGITS).split("个")
            digits = digit * int(times)
        elif not match["quantity"]:
            digits = re.sub("[ ,]", "", match[0].translate(TO_DIGITS))
        elif tens := TENS.fullmatch(match[0]):
            digits = ((tens[1] or "1") + (tens[2] or "0")).translate(TO_DIGITS)
        else:
            continue
        found.append(DigitGroup(*match.span(), digits, bool(UNIT.match(plain, match.end())), bool(match["quantity"])))
    return found


def runs(plain: str, found: Iterable[DigitGroup]) -> list[list[DigitGroup]]:
    together: list[list[DigitGroup]] = []
    for group in found:
        if together and PAUSE.fullmatch(plain, together[-1][-1].end, group.start):
            together[-1].append(group)
        else:
            together.append([group])
    return together


def joined(run: Sequence[DigitGroup]) -> DigitGroup:
    return DigitGroup(run[0].start, run[-1].end, "".join(group.digits for group in run), run[-1].counts)


def digits_of(text: str) -> str:
    return "".join(group.digits for group in groups(plain_form(text)))
