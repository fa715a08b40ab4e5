"""Finds personal data in text: phone, ID-card and bank-card numbers, e-mail addresses, and given names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from corpus.script import NARROW, simplified

PHONE, ID_CARD, BANK_CARD, NUMBER, EMAIL = "phone", "id_card", "bank_card", "number", "email"
NAME, ADDRESS = "name", "address"
KINDS = (PHONE, ID_CARD, BANK_CARD, NUMBER, EMAIL, NAME, ADDRESS)

# Digits as they are read out. One character gives one, so that offsets hold.
SPOKEN_DIGITS = str.maketrans("零〇一幺二两三四五六七八九", "0011223456789")
# What a dictated number is broken up by.
GAP = r"(?:[\s,、.。…/~\-–—)呃嗯啊哦额]|那个|就是|然后)"
DIGITS = re.compile(rf"(?:\+ ?)?(?:\((?=\d{{2,4}}\)))?\d(?:{GAP}{{0,6}}\d){{2,}}(?: ?[Xx](?![A-Za-z]))?", re.ASCII)
ONLY_A_GAP = re.compile(rf"(?:{GAP}|[!?;:]){{0,12}}")
DATE_OR_AMOUNT = re.compile(r"\d{4}[-./]\d\d?[-./]\d\d?|(?:\d{1,3}(?:, ?\d{3})+|\d+(?=\.))(?:\.\d{1,2})?")
MAILBOX = re.compile(
    r"(?:(?<![\w.+-])[\w.+-]+|[一-鿿]{1,3}) ?(?:@|艾特) ?[A-Za-z0-9-]+(?:(?:[.。]| ?点 ?)[A-Za-z][A-Za-z0-9-]*|\.\d+)+",
    re.ASCII,
)
UNITS = tuple("元块人个米斤吨年岁万亿")


@dataclass(frozen=True, slots=True)
class Finding:
    start: int
    end: int
    kind: str


def find(text: str, names: tuple[str, ...] = (), rewritten: bool = False) -> list[Finding]:
    """In order, and never overlapping. In a `rewritten` sentence, what stood at its edge may be anywhere."""
    plain = plain_form(text)
    found = [Finding(*match.span(), EMAIL) for match in MAILBOX.finditer(plain)]
    found += _numbers(plain.translate(SPOKEN_DIGITS), rewritten)
    if names:
        found += [Finding(*match.span(), NAME) for match in name_pattern(names).finditer(plain)]
    kept: list[Finding] = []
    for finding in sorted(found, key=lambda finding: (finding.start, -finding.end)):
        if kept and finding.start < kept[-1].end:
            kept[-1] = Finding(kept[-1].start, max(kept[-1].end, finding.end), kept[-1].kind)
        else:
            kept.append(finding)
    return kept


def plain_form(text: str) -> str:
    return re.sub(r"[^\S\n]", " ", simplified(text).translate(NARROW))


def _numbers(text: str, rewritten: bool) -> Iterator[Finding]:
    for match in DIGITS.finditer(text):
        digits = re.sub(r"[^\dXx]", "", match[0])
        if re.fullmatch(r"(?:(?:00)?86)?1[3-9]\d{9}|0\d{9,11}|[48]00\d{7}", digits):
            yield Finding(*match.span(), PHONE)
        elif re.fullmatch(r"\d{6}(?:18|19|20)\d{9}[\dXx]|\d{15}", digits):
            yield Finding(*match.span(), ID_CARD)
        elif re.fullmatch(r"[3-69]\d{15,18}", digits):
            yield Finding(*match.span(), BANK_CARD)
        elif len(digits) >= 11:
            yield Finding(*match.span(), NUMBER)  # such as two numbers in a row, or one with a slip in it
        elif text.startswith(UNITS, match.end()) or DATE_OR_AMOUNT.fullmatch(match[0]):
            continue
        elif re.fullmatch(r"[2-9]\d{6,7}", digits):
            yield Finding(*match.span(), PHONE)
        elif len(set(digits)) > 1 and (
            rewritten or ONLY_A_GAP.fullmatch(text, 0, match.start()) or ONLY_A_GAP.fullmatch(text, match.end())
        ):
            yield Finding(*match.span(), NUMBER)  # at an edge, it may go on in the sentence beside this one


@lru_cache(maxsize=16)
def name_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    patterns = []
    for name in sorted(names, key=len, reverse=True):
        letters = "".join(plain_form(name).split())
        pattern = r"\s?".join(map(re.escape, letters))
        patterns.append(f"(?<![A-Za-z]){pattern}(?![A-Za-z])" if letters.isascii() else pattern)
    return re.compile("|".join(patterns), re.IGNORECASE)
