"""Mentions of personal data, as a release needs them: each with the value that it stands for, and how sure that is.

corpus.personal errs towards masking, since a model's reply is unmasked again. A release is not, so here only the
certain kinds are replaced unasked, and the rest wait for a person's decision.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import rjieba

from corpus import names, personal
from corpus.personal import ADDRESS, EMAIL, ID_CARD, NAME, PHONE, SPOKEN_DIGITS, plain_form

MOBILE = r"1[3-9]\d{9}"
IDENTITY = r"[1-9]\d{5}(?:18|19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dXx]"
SURE_NUMBER = re.compile(rf"(?:(?:00)?86)?({MOBILE})|({IDENTITY})|0[1-9]\d{{8,10}}|[48]00\d{{7}}|62\d{{14,17}}")
UNBROKEN = re.compile(rf"(?<!\d)(?:(1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}})|{IDENTITY})(?!\d)")
CUE = re.compile(r"电话|手机|座机|号码|卡号|账号|帐号|身份证|证件|微信|联系|拨|qq|phone|mobile|tel", re.IGNORECASE)
CUE_REACH = 12
FEWEST_DIGITS = 7
DIGIT = r"\d零〇一幺二两兩三四五六七八九"
# A quick look that most sentences fail. A number's last digit may be an X, and its gaps have up to 12 characters.
SOME_DIGITS = re.compile(rf"[{DIGIT}](?:[^{DIGIT}]{{0,12}}+[{DIGIT}]){{{FEWEST_DIGITS - 2}}}|[@＠]|艾特")

NUMERAL = "[0-9零〇一幺二两三四五六七八九十百千]"
PLACE = "(?:(?![我你您他她它住在到是去的了就从于和跟们这那个有把叫搬回家])[\u4e00-\u9fff])"
UNIT = rf"(?:(?:{NUMERAL}{{1,6}}|[A-Za-z]) ?(?:号楼|号院|号|栋|幢|座|单元|室|楼|层|弄|组|队|门))"
STREET = "(?:路|街|巷|弄|胡同|大道|村|屯|庄|小区|花园|苑|公寓|大厦|家属院|里)"
POSTAL = re.compile(
    rf"(?:{PLACE}{{1,6}}?(?:省|市|区|县|镇|乡|街道)){{0,4}}"
    rf"(?:{PLACE}|(?<={PLACE})家){{1,8}}?{STREET} ?(?:{UNIT} ?){{1,5}}(?:\d{{3,4}}(?!\d))?"
    rf"|(?:{PLACE}{{1,6}}?(?:省|市|区|县|镇|乡|街道)){{1,4}}(?:{PLACE}|家){{1,6}}?(?:路|街|巷|胡同|村|屯|小区)"
    rf"|(?:{UNIT} ?){{2,5}}(?<=[室元楼])(?:\d{{3,4}}(?!\d))?"
)
POSTAL_HINT = re.compile("[号栋幢座室楼层弄组队门]|单元|[省市区县镇乡道].*[路街巷同村屯区]")
INTRODUCED = re.compile(
    rf"(?:(?<=[我他她字伴子儿]叫)|(?<=名字是)){names.SURNAME}[\u4e00-\u9fff]{{1,2}}|(?<![百同])姓{names.SURNAME}"
)


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    kind: str
    value: str  # the same however it is said or written
    certain: bool = False


def digits_of(text: str) -> str:
    return re.sub(r"[^\dX]", "", plain_form(text).translate(SPOKEN_DIGITS).upper())


def as_text(value: object) -> str:
    """A cell's value. pandas writes a column of phone numbers with gaps as 13812345678.0."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else ""
    return str(value) if isinstance(value, str | int) else ""


def value_of(kind: str, text: str) -> str:
    """An address stands for its street, so that 十二号 as spoken and 12号 as written are one."""
    plain = "".join(plain_form(text).split()).casefold()
    return re.sub(f"{NUMERAL}+", "#", plain) if kind == ADDRESS else plain


def numbers(text: str, label: str | None = None) -> list[Mention]:
    """Numbers and e-mail addresses. Text with a `label` is no speech but a field, where long ids are usual."""
    if not SOME_DIGITS.search(text):
        return []
    found = []
    for finding in personal.find(text):
        if finding.kind == EMAIL:
            value = re.sub("[。点]", ".", value_of(EMAIL, text[finding.start : finding.end]).replace("艾特", "@"))
            found.append(Mention(finding.start, finding.end, EMAIL, value, certain=True))
        else:
            found += _numbers_in(plain_form(text), finding, label)
    return found


def _numbers_in(typed: str, finding: personal.Finding, label: str | None) -> Iterator[Mention]:
    """A run of digits may be a whole number with a false start or the 三 of 张三 before it, or a year after it."""
    plain, start, whole = typed.translate(SPOKEN_DIGITS), finding.start, []
    if not SURE_NUMBER.fullmatch(digits_of(plain[start : finding.end])):
        whole = list(UNBROKEN.finditer(typed, start, finding.end)) or list(UNBROKEN.finditer(plain, start, finding.end))
    for inner in whole:
        yield from _number(plain, start, inner.start(), personal.NUMBER, label)
        yield from _number(plain, *inner.span(), PHONE if inner[1] else ID_CARD, label)
        start = inner.end()
    yield from _number(plain, start, finding.end, personal.NUMBER if whole else finding.kind, label)


def _number(plain: str, start: int, end: int, kind: str, label: str | None) -> Iterator[Mention]:
    trimmed = re.compile(r"[+(\d].*[\dXx]", re.DOTALL).search(plain, start, end)
    if not trimmed or len(digits := digits_of(trimmed[0])) < FEWEST_DIGITS:
        return
    start, end = trimmed.span()
    sure = SURE_NUMBER.fullmatch(digits)
    cued = bool(CUE.search(plain, max(start - CUE_REACH, 0), start) or CUE.search(label or ""))
    if label is None:
        amount = digits.endswith("0000") and plain.startswith(personal.UNITS, end)
        certain = not amount and bool(sure or cued or re.fullmatch(r"\d{11,}", trimmed[0]))
    elif cued or (sure and sure.lastindex):
        certain = True
    else:
        return
    yield Mention(start, end, kind, (sure and sure[1]) or digits[:100], certain)


def numbers_along(texts: Sequence[str]) -> list[list[Mention]]:
    """For each of a document's sentences. A number that is dictated across several is found in each of them."""
    found = [numbers(text) for text in texts]
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    for mention in numbers("\n".join(texts)):
        first, last = (bisect_right(starts, at) - 1 for at in (mention.start, mention.end - 1))
        pieces = {
            index: replace(
                mention,
                start=max(mention.start - starts[index], 0),
                end=min(mention.end - starts[index], len(texts[index])),
            )
            for index in range(first, last + 1)
        }
        if first == last:  # its cue may be the question before it
            found[first] = [pieces[first] if own.start == pieces[first].start else own for own in found[first]]
        elif mention.certain and not any(
            SURE_NUMBER.fullmatch(own.value) for index in pieces for own in found[index] if _overlap(own, pieces[index])
        ):
            for index, piece in pieces.items():
                said = plain_form(texts[index]).translate(SPOKEN_DIGITS)
                if digits := re.compile(r"\d(?:.*[\dXx])?").search(said, piece.start, piece.end):
                    others = [own for own in found[index] if not _overlap(own, piece)]
                    found[index] = [*others, replace(piece, start=digits.start(), end=digits.end())]
    return found


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def likely(text: str) -> list[Mention]:
    """Addresses and people's names, which no rule can be sure of."""
    plain = plain_form(text)
    spans = [(*found.span(), ADDRESS) for found in POSTAL.finditer(plain)] if POSTAL_HINT.search(plain) else []
    if names.is_name(plain):
        spans.append((0, len(plain), NAME))
    elif names.FULL.search(plain) or names.TITLED.search(plain):
        spans += ((*span, NAME) for span in _names_in(plain))
    return apart([Mention(start, end, kind, value_of(kind, plain[start:end])) for start, end, kind in spans])


def _names_in(plain: str) -> Iterator[tuple[int, int]]:
    tagged = rjieba.tag(plain)
    edges = list(accumulate((len(word) for word, _tag in tagged), initial=0))
    for (word, tag), start in zip(tagged, edges, strict=False):
        if tag.startswith("nr") and names.FULL.fullmatch(word) and word not in names.NO_NAMES:
            yield start, start + len(word)
        elif (titled := names.TITLED.match(plain, start)) and titled.end() in edges and names.is_name(titled[0]):
            yield titled.span()
    for found in INTRODUCED.finditer(plain):
        if end := next((end for end in (found.end(), found.end() - 1) if end in edges and end > found.start() + 1), 0):
            yield found.start(), end


def apart(found: Sequence[Mention]) -> list[Mention]:
    """In order. Of two that overlap, the first grows to cover both."""
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if kept and mention.start < kept[-1].end:
            kept[-1] = replace(kept[-1], end=max(kept[-1].end, mention.end))
        else:
            kept.append(mention)
    return kept
