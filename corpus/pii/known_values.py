"""Finds values that are known to be personal data, however a text spells them. The cost does not grow with the list."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from corpus.pii import addresses, digits
from corpus.pii.addresses import NUMERALS
from corpus.pii.kinds import (
    ADDRESS,
    HESITATION,
    NAME,
    NUMBER_KINDS,
    Mention,
    compact_form,
    merge_overlapping,
    plain_form,
)
from corpus.text import chinese_names

SHORTEST_PIECE = 3
NAME_BREAK = re.compile(rf"(?:[\s,、…·]|{HESITATION})+")
CALLED = ("叫", "名", "名字是")
TWO_DIGITS = re.compile(f"[{digits.ANY_DIGIT}十].{{0,6}}[{digits.ANY_DIGIT}十]", re.DOTALL)
LATIN = re.compile("[a-z]")
# An address's outline is what its spellings share: every number is #, every building is 栋, and there are no pauses.
ADDRESS_VARIANT = re.compile(
    rf"(?P<number>[{NUMERALS}#]+(?:[\s-][{NUMERALS}#]+)*)|(?P<building>号楼|[幢座])|{addresses.PAUSE}+"
)
# The regions at the start of an outline: 上海市杨浦区.
REGIONS = re.compile(f"(?:.{{2,}}?{addresses.REGION}(?=[^#]{{2}}))*")
# A part of a door in an outline: #号, 东#单元, b栋.
DOOR_OUTLINE = re.compile("[甲乙丙东西南北第附]?(?:#|(?<![a-z])[a-z]#?)(?:[号栋室楼层弄组队门区期排巷条户杠]|单元|$)")
BARE_NUMBER = re.compile(f"[{NUMERALS}]{{2,}}+(?!\\w)")


class KnownValues:
    """`replaced` gives the kind of each value to replace. `kept` are values that a lead has said to keep."""

    def __init__(self, replaced: Mapping[str, str] | None = None, kept: Collection[str] = ()) -> None:
        self.replaced: Mapping[str, str] = replaced or {}
        self.kept = frozenset(kept)

    def find(self, text: str) -> list[Mention]:
        """Where the replaced names and addresses stand, in order. Each has its key in `replaced` as its value."""
        if not (self._names or self._addresses):
            return []
        plain = plain_form(text)
        lower = plain.lower()
        if len(lower) == len(plain):  # a few letters, such as İ, grow in lower case and would shift the offsets
            plain = lower
        mentions = list(self._find_names(plain)) if self._names else []
        if self._addresses:
            mentions += self._find_addresses(plain)
        return merge_overlapping(mentions) if mentions else mentions

    def keeps(self, mention: Mention) -> bool:
        """A kept address stays in its other spellings too, unless one of those is to be replaced."""
        if mention.value in self.kept:
            return True
        is_undecided_address = mention.kind == ADDRESS and mention.value not in self.replaced
        return is_undecided_address and street_of(mention.value) in self._kept_streets

    def pieces(self, text: str, shortest: int = SHORTEST_PIECE, quantities: bool = True) -> Iterator[Mention]:
        """The digits that are a part of a replaced number. Without `quantities`, 1958年 is left out."""
        if not (self._number_suffixes and TWO_DIGITS.search(text)):
            return
        plain = plain_form(text)
        for run in digits.runs(plain, digits.groups(plain)):
            whole = digits.joined(run)
            candidates = [whole] if self._number_with(whole.digits) else run
            for group in candidates:
                is_piece = len(group.digits) >= shortest and (quantities or not group.has_unit)
                if is_piece and (number := self._number_with(group.digits)):
                    yield Mention(group.start, group.end, self.replaced[number], number, certain=True)

    def _values(self, *kinds: str) -> list[str]:
        return [value for value, kind in self.replaced.items() if kind in kinds and value not in self.kept]

    @cached_property
    def _number_suffixes(self) -> list[tuple[str, str]]:
        """Every suffix of every number, with that number. Sorted, so that a piece can be found by bisection."""
        numbers = self._values(*NUMBER_KINDS)
        return sorted((number[start:], number) for number in numbers for start in range(len(number)))

    def _number_with(self, piece: str) -> str | None:
        """A replaced number that contains these digits."""
        index = bisect_left(self._number_suffixes, (piece, ""))
        if index == len(self._number_suffixes):
            return None
        suffix, number = self._number_suffixes[index]
        return number if suffix.startswith(piece) else None

    @cached_property
    def _names(self) -> "_Lexicon":
        spellings = {NAME_BREAK.sub("", compact_form(name)) or name: name for name in self._values(NAME)}
        given_names = {chinese_names.given_name(spelling): name for spelling, name in spellings.items()}
        return _Lexicon(given_names | spellings)

    def _find_names(self, plain: str) -> Iterator[Mention]:
        for start, end, spelling in self._names.find(plain, NAME_BREAK):
            name = self._names[spelling]
            if spelling == chinese_names.given_name(compact_form(name)):
                fits = plain.endswith(CALLED, 0, start) or chinese_names.stands_as_name(plain, start, end)
            elif spelling.isascii():
                fits = not (LATIN.match(plain, end) or (start and LATIN.match(plain, start - 1)))
            else:  # two characters with a comma between them are more likely two words
                fits = len(spelling) > 2 or "".join(plain[start:end].split()) == spelling
            if fits:
                yield Mention(start, end, NAME, name, certain=True)

    @cached_property
    def _addresses(self) -> "_Lexicon":
        """Each address under its whole outline, and under its street alone."""
        values = self._values(ADDRESS)
        return _Lexicon({street_of(value): value for value in values} | {_outline(value): value for value in values})

    @cached_property
    def _kept_streets(self) -> set[str]:
        return {street_of(value) for value in self.kept if "#" in value}

    def _find_addresses(self, plain: str) -> Iterator[Mention]:
        longest: dict[int, tuple[int, str]] = {}  # by start: the end and the value
        for start, end, outline in self._addresses.find(plain, ADDRESS_VARIANT):
            if address_end := _address_end(plain, start, end, outline):
                longest[start] = address_end, self._addresses[outline]
        covered_to = 0
        for street_start, (end, value) in longest.items():
            if end <= covered_to:
                continue
            covered_to = end
            start = addresses.regions_start(plain, street_start)
            value_here = addresses.value_of(plain[start:end])
            if value_here not in self.kept:
                is_listed = self.replaced.get(value_here) == ADDRESS
                yield Mention(start, end, ADDRESS, value_here if is_listed else value, certain=True)


def street_of(address: str) -> str:
    """What the spellings of an address share: 控江路# for 杨浦区控江路#号#室. Without a street, its whole outline."""
    outline = _outline(address)
    regions = REGIONS.match(outline)
    local = outline[regions.end() :] if regions else outline
    door = DOOR_OUTLINE.search(local)
    if not door:
        return local if len(local) > 2 else outline
    street = local[: door.start()]
    return street + "#" if len(street.replace("#", "")) >= 2 else outline


def _outline(address: str) -> str:
    return ADDRESS_VARIANT.sub(_canonical, compact_form(address))


def _canonical(variant: re.Match[str]) -> str:
    """What a variant becomes: a symbol for a number or a building, and nothing for a pause."""
    return {"number": "#", "building": "栋"}.get(variant.lastgroup or "", "")


def _address_end(plain: str, start: int, end: int, outline: str) -> int | None:
    """Where the address ends, with the rest of its door. None if no house number follows, as in 幸福路三十年了."""
    if outline.startswith("#室") and not addresses.DOOR.match(plain, start):
        return None
    if outline.endswith("#号") and re.match(addresses.NUMBERED_THING, plain[end : end + 2]):
        return None
    if not outline.endswith("#") or DOOR_OUTLINE.search(outline[:-1]):
        return addresses.door_end(plain, end)
    number_start = end - 1
    while number_start > start and re.match(rf"[{NUMERALS}#\s-]", plain[number_start - 1]):
        number_start -= 1
    door_end = addresses.door_end(plain, number_start)
    if door_end >= end:
        return door_end
    return end if BARE_NUMBER.match(plain[number_start : end + 1].lstrip()) else None


class _Lexicon(dict[str, str]):
    """Spellings, each with its value."""

    def __init__(self, values: Mapping[str, str]) -> None:
        super().__init__({spelling: value for spelling, value in values.items() if spelling})
        self._initials = {spelling[0] for spelling in self}
        self._begins_with_a_symbol = not self._initials.isdisjoint("#栋")
        self._prefixes = {spelling[:end] for spelling in self for end in range(1, len(spelling) + 1)}

    def find(self, plain: str, variants: re.Pattern[str]) -> Iterable[tuple[int, int, str]]:
        """The start, end and spelling of each, once the `variants` in the text are canonical. Shorter ones first."""
        if not self._begins_with_a_symbol and self._initials.isdisjoint(plain):
            return []
        canonical = variants.sub(_canonical, plain)
        matches = []
        for start in [offset for offset, char in enumerate(canonical) if char in self._initials]:
            for end in range(start + 1, len(canonical) + 1):
                spelling = canonical[start:end]
                if spelling not in self._prefixes:
                    break
                if spelling in self:
                    matches.append((start, end, spelling))
        if not matches:
            return []
        starts, ends = zip(*_source_spans(plain, variants), strict=True)
        return [(starts[start], ends[end - 1], spelling) for start, end, spelling in matches]


def _source_spans(plain: str, variants: re.Pattern[str]) -> list[tuple[int, int]]:
    """For each character of the canonical text, the span of the plain text that it stands for."""
    spans = []
    offset = 0
    for variant in variants.finditer(plain):
        spans += [(index, index + 1) for index in range(offset, variant.start())]
        if _canonical(variant):
            spans.append(variant.span())
        offset = variant.end()
    return spans + [(index, index + 1) for index in range(offset, len(plain))]
