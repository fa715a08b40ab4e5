"""Mentions of personal data in sentences and speakers, each with the value that it stands for.

A mention is certain where the text gives evidence for it. Those are replaced unless a lead keeps them; the rest are
hints, which wait for a decision.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from corpus.pii import addresses, digits, emails, introductions, long_numbers
from corpus.pii.digits import digits_of
from corpus.pii.kinds import ADDRESS, EMAIL, HAN, NAME, Mention, apart, compact_form, plain_form
from corpus.text import chinese_names

__all__ = [
    "Mention",
    "apart",
    "as_text",
    "digits_of",
    "evidence",
    "likely",
    "names_and_addresses",
    "names_and_addresses_along",
    "numbers",
    "numbers_along",
    "of_speaker",
    "value_of",
]

ANSWER_REACH = 2  # sentences after a question for a name, since the first may be just 啊？
SPEAKER_NAME = re.compile(
    rf"(?<!{HAN})(?:[受被采]访[者人]|[口讲]述[者人]|主持人?|记者|嘉宾|老人|{introductions.RELATION})? ?"
    rf"(?P<name>{HAN}(?: {{0,2}}{HAN}){{1,3}}?) ?(?:{chinese_names.TITLE}|老人)?(?!{HAN})"
)
KIND_OF_PERSON = re.compile("[师员人者]$")
SPEAKER_ROLE = re.compile("speaker|interview|participant|respondent|host|guest|unknown|voice|track", re.IGNORECASE)


def as_text(value: object) -> str:
    """A cell's value. pandas writes a column of phone numbers with gaps as 13812345678.0."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else ""
    return str(value) if isinstance(value, str | int) else ""


def value_of(kind: str, text: str) -> str:
    return addresses.value_of(text) if kind == ADDRESS else compact_form(text)


def numbers(text: str, label: str | None = None) -> list[Mention]:
    """Numbers and e-mail addresses. Text with a `label` is no speech but a field, where long ids are usual."""
    found = emails.find(text)
    return apart([*found, *long_numbers.find(text, label)]) if found else long_numbers.find(text, label)


def numbers_along(texts: Sequence[str]) -> list[list[Mention]]:
    """For each of a document's sentences. A number that is dictated across several is found in each of them."""
    found = [numbers(text) for text in texts]
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    for mention in long_numbers.find("\n".join(texts)):
        if not mention.certain:
            continue
        first, last = (bisect_right(starts, at) - 1 for at in (mention.start, mention.end - 1))
        for index in range(first, last + 1):
            start, end = max(mention.start - starts[index], 0), min(mention.end - starts[index], len(texts[index]))
            if first < last:
                groups = digits.groups(plain_form(texts[index]), start, end)
                if not groups:
                    continue
                start, end = (start if index == first else groups[0].start), groups[-1].end
            found[index] = _with_piece(found[index], replace(mention, start=start, end=end))
    return found


def _with_piece(own: list[Mention], piece: Mention) -> list[Mention]:
    """What a sentence has by itself gives way to the piece, unless it is whole already."""
    overlapped = [mention for mention in own if mention.overlaps(piece)]
    if any(mention.kind == EMAIL or (_is_whole(mention) and not _is_whole(piece)) for mention in overlapped):
        return own
    return apart([*(mention for mention in own if mention not in overlapped), piece])


def _is_whole(mention: Mention) -> bool:
    return mention.certain and bool(long_numbers.WELL_FORMED.fullmatch(mention.value))


def names_and_addresses(text: str) -> list[Mention]:
    """Only those that are certain. They may overlap."""
    return [*introductions.find(text), *(address for address in addresses.with_doors(text) if address.certain)]


def likely(text: str) -> list[Mention]:
    """Addresses and people's names: those that are certain, and hints."""
    plain = plain_form(text)
    found = apart([*introductions.find(text), *addresses.with_doors(text)])
    hints = [Mention(start, end, NAME, compact_form(plain[start:end])) for start, end in chinese_names.guessed(plain)]
    hints += addresses.without_doors(text)
    if not hints:
        return found
    taken = {at for mention in found for at in range(mention.start, mention.end)}
    return apart([*found, *(hint for hint in hints if taken.isdisjoint(range(hint.start, hint.end)))])


def of_speaker(name: str) -> list[Mention]:
    """A speaker's full name is certain, also beside a role or a title. 王奶奶 and 老李 are hints."""
    plain = plain_form(name)
    spans = [
        found.span("name")
        for found in SPEAKER_NAME.finditer(plain)
        if chinese_names.may_be_full_name(compact_form(found["name"])) and not KIND_OF_PERSON.search(found["name"])
    ]
    if not SPEAKER_ROLE.search(plain):
        spans += (found.span() for found in introductions.FOREIGN.finditer(plain))
    full_names = [Mention(start, end, NAME, compact_form(plain[start:end]), certain=True) for start, end in spans]
    return apart(full_names) or likely(name)


def evidence(texts: Sequence[str], speakers: Iterable[str], standalone: bool) -> dict[str, str]:
    """The kind of each value that is certain in one document's consecutive sentences, or in its speakers."""
    along = map(numbers, texts) if standalone else numbers_along(texts)
    found = [mention for own in along for mention in own]
    found += (mention for own in names_and_addresses_along(texts, standalone) for mention in own)
    for speaker in dict.fromkeys(speakers):
        found += (*of_speaker(speaker), *numbers(speaker, ""))
    return {mention.value: mention.kind for mention in found if mention.certain}


def names_and_addresses_along(texts: Sequence[str], standalone: bool) -> list[list[Mention]]:
    """For each of a document's sentences, those that are certain. One sentence may ask for the name in the next."""
    found = [names_and_addresses(text) for text in texts]
    if not standalone:
        for index, name in _answers(texts):
            found[index].append(name)
    return found


def _answers(texts: Sequence[str]) -> Iterator[tuple[int, Mention]]:
    for first, text in enumerate(texts):
        if introductions.goes_on(text):
            turns = texts[first : first + 1 + ANSWER_REACH]
            starts = list(accumulate((len(turn) + 1 for turn in turns), initial=0))
            for name in introductions.find("\n".join(turns)):
                turn = bisect_right(starts, name.start) - 1
                end = min(name.end - starts[turn], len(turns[turn]))
                yield first + turn, replace(name, start=name.start - starts[turn], end=end)
