"""Reads the digits in plain text, typed or spoken. A group is unbroken; a run is groups with only pauses between."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from corpus.pii.kinds import HESITATION, plain_form

# The everyday digits, those of cheques, and those of radio operators. Taiwan writes 幺 as 么.
SPOKEN_DIGITS = "零〇○一幺二两三四五六七八九" + "壹贰叁肆伍陆柒捌玖" + "洞拐勾么"
TO_DIGITS = str.maketrans(SPOKEN_DIGITS + "x叉", "00011223456789" + "123456789" + "0791" + "XX")
ANY_DIGIT = f"0-9０-９{SPOKEN_DIGITS}兩貳參叄陸"  # for text that is not in its plain form

SPOKEN_DIGIT = f"(?:[{SPOKEN_DIGITS}](?<![什那这怎多要]么))"
REPEATED = rf"(?:[两二三四五六七八]|(?<!\d)[2-8])个(?:{SPOKEN_DIGIT}(?![十百千])|\d(?!\d))"  # 三个八 is 888
# 张三 and 一定 may stand right beside a number, so their digit is a group of its own.
IN_A_WORD = r"(?:(?<=[张李王赵老第周期初])[一二三四五六]|一(?=[定下直般样起共个遍块点会些]))"
CHECK_LETTER = r"(?:[ ,]?[Xx叉](?![A-Za-z]))?"  # the X that may end an ID number
GROUP = re.compile(
    rf"(?=[\d{SPOKEN_DIGITS}十])(?:(?P<repeated>{REPEATED})"
    r"|(?P<quantity>[一二两三四五六七八九]{0,2}[十百千][零一二两三四五六七八九十百千万]*)"  # 三十四, 一百二十
    rf"|{IN_A_WORD}"
    rf"|\d+{CHECK_LETTER}"  # 138
    rf"|(?:(?!{REPEATED}|{IN_A_WORD}){SPOKEN_DIGIT})+{CHECK_LETTER})",  # 幺三八
    re.ASCII,
)
TENS = re.compile("(?P<tens>[二三四五六七八九]?)十(?P<ones>[一二三四五六七八九]?)")
PAUSE_PART = rf"(?:[\s,、.。…/~\-–—)]|{HESITATION}|然后|横?杠)"
PAUSE = re.compile(f"{PAUSE_PART}{{0,6}}")
UNIT = re.compile("[元块人个米斤吨年岁万亿多月日天分秒次位遍路度%]|公[里斤分]|厘米|毫[米升克]|小时")


@dataclass(frozen=True, slots=True)
class DigitGroup:
    start: int
    end: int
    digits: str
    has_unit: bool  # a unit follows, as in 1958年
    in_tens: bool = False  # said as 三十四, which is more often a quantity


def groups(plain: str, start: int = 0, end: int | None = None) -> list[DigitGroup]:
    digit_groups = []
    for match in GROUP.finditer(plain, start, len(plain) if end is None else end):
        if match["repeated"]:
            times, digit = match[0].translate(TO_DIGITS).split("个")
            digits = digit * int(times)
        elif not match["quantity"]:
            digits = re.sub("[ ,]", "", match[0].translate(TO_DIGITS))
        elif number := TENS.fullmatch(match[0]):
            digits = ((number["tens"] or "1") + (number["ones"] or "0")).translate(TO_DIGITS)
        else:  # nobody dictates in hundreds or thousands
            continue
        has_unit = bool(UNIT.match(plain, match.end()))
        digit_groups.append(DigitGroup(*match.span(), digits, has_unit, in_tens=bool(match["quantity"])))
    return digit_groups


def runs(plain: str, digit_groups: Iterable[DigitGroup]) -> list[list[DigitGroup]]:
    all_runs: list[list[DigitGroup]] = []
    run: list[DigitGroup] = []
    for group in digit_groups:
        if run and PAUSE.fullmatch(plain, run[-1].end, group.start):
            run.append(group)
        else:
            run = [group]
            all_runs.append(run)
    return all_runs


def joined(run: Sequence[DigitGroup]) -> DigitGroup:
    return DigitGroup(run[0].start, run[-1].end, "".join(group.digits for group in run), run[-1].has_unit)


def digits_of(text: str) -> str:
    return "".join(group.digits for group in groups(plain_form(text)))
