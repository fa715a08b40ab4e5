"""Mentions of personal data in sentences and speakers, each with the value that it stands for.

A mention is certain where the text gives evidence for it. Those are replaced unless a lead keeps them; the rest are
hints, which wait for a decision.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain

from corpus.pii import addresses, digits, emails, introductions, long_numbers
from corpus.pii.digits import digits_of
from corpus.pii.kinds import ADDRESS, EMAIL, HAN, NAME, Mention, compact_form, merge_overlapping, plain_form
from corpus.text import chinese_names

__all__ = [
    "Mention",
    "as_text",
    "certain_values",
    "digits_of",
    "likely",
    "merge_overlapping",
    "names_and_addresses",
    "names_and_addresses_by_sentence",
    "numbers",
    "numbers_by_sentence",
    "of_speaker",
    "value_of",
]

ANSWER_REACH = 2  # sentences after a question for a name, since the first may be just 啊？
# A name with any role before it or title after it: 受访者王秀兰, 王秀兰奶奶.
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


def numbers(text: str, field_name: str | None = None) -> list[Mention]:
    """Numbers and e-mail addresses. Text with a `field_name` is no speech but a field, where long ids are usual."""
    email_mentions = emails.find(text)
    number_mentions = long_numbers.find(text, field_name)
    return merge_overlapping([*email_mentions, *number_mentions]) if email_mentions else number_mentions


def numbers_by_sentence(texts: Sequence[str], standalone: bool) -> list[list[Mention]]:
    """The numbers in each of a document's sentences. One that is dictated across several is found in each of them."""
    by_sentence = [numbers(text) for text in texts]
    if standalone:
        return by_sentence
    starts = _line_starts(texts)
    for mention in long_numbers.find("\n".join(texts)):
        if not mention.certain:
            continue
        first = bisect_right(starts, mention.start) - 1
        last = bisect_right(starts, mention.end - 1) - 1
        for index in range(first, last + 1):
            start = max(mention.start - starts[index], 0)
            end = min(mention.end - starts[index], len(texts[index]))
            if first < last:  # trim the piece to its digits
                groups = digits.groups(plain_form(texts[index]), start, end)
                if not groups:
                    continue
                if index > first:
                    start = groups[0].start
                end = groups[-1].end
            by_sentence[index] = _with_piece(by_sentence[index], replace(mention, start=start, end=end))
    return by_sentence


def _line_starts(texts: Sequence[str]) -> list[int]:
    """Where each text begins, once they are joined by newlines."""
    return list(accumulate((len(text) + 1 for text in texts), initial=0))


def _with_piece(mentions: list[Mention], piece: Mention) -> list[Mention]:
    """The piece replaces the sentence's mentions that it overlaps, unless one of those is complete by itself."""
    overlapped = [mention for mention in mentions if mention.overlaps(piece)]
    if any(mention.kind == EMAIL or (_is_whole(mention) and not _is_whole(piece)) for mention in overlapped):
        return mentions
    return merge_overlapping([*(mention for mention in mentions if mention not in overlapped), piece])


def _is_whole(mention: Mention) -> bool:
    return mention.certain and bool(long_numbers.WELL_FORMED.fullmatch(mention.value))


def names_and_addresses(text: str) -> list[Mention]:
    """Only those that are certain. They may overlap."""
    return [*introductions.find(text), *(address for address in addresses.with_doors(text) if address.certain)]


def likely(text: str) -> list[Mention]:
    """Addresses and people's names: those that are certain, and hints."""
    plain = plain_form(text)
    with_evidence = merge_overlapping([*introductions.find(text), *addresses.with_doors(text)])
    hints = [
        Mention(start, end, NAME, compact_form(plain[start:end])) for start, end in chinese_names.likely_spans(plain)
    ]
    hints += addresses.without_doors(text)
    if not hints:
        return with_evidence
    taken = {offset for mention in with_evidence for offset in range(mention.start, mention.end)}
    return merge_overlapping(
        [*with_evidence, *(hint for hint in hints if taken.isdisjoint(range(hint.start, hint.end)))]
    )


def of_speaker(name: str) -> list[Mention]:
    """A speaker's full name is certain, also beside a role or a title. 王奶奶 and 老李 are hints."""
    plain = plain_form(name)
    spans = [
        match.span("name")
        for match in SPEAKER_NAME.finditer(plain)
        if chinese_names.may_be_full_name(compact_form(match["name"])) and not KIND_OF_PERSON.search(match["name"])
    ]
    if not SPEAKER_ROLE.search(plain):
        spans += (match.span() for match in introductions.FOREIGN_NAME.finditer(plain))
    full_names = [Mention(start, end, NAME, compact_form(plain[start:end]), certain=True) for start, end in spans]
    return merge_overlapping(full_names) or likely(name)


def certain_values(texts: Sequence[str], speakers: Iterable[str], standalone: bool) -> dict[str, str]:
    """The kind of each value that is certain in one document's consecutive sentences, or in its speakers."""
    mentions = list(chain(*numbers_by_sentence(texts, standalone), *names_and_addresses_by_sentence(texts, standalone)))
    for speaker in dict.fromkeys(speakers):
        mentions += of_speaker(speaker)
        mentions += numbers(speaker, field_name="")
    return {mention.value: mention.kind for mention in mentions if mention.certain}


def names_and_addresses_by_sentence(texts: Sequence[str], standalone: bool) -> list[list[Mention]]:
    """For each of a document's sentences, those that are certain. One sentence may ask for the name in the next."""
    by_sentence = [names_and_addresses(text) for text in texts]
    if not standalone:
        for index, name in _names_across_sentences(texts):
            by_sentence[index].append(name)
    return by_sentence


def _names_across_sentences(texts: Sequence[str]) -> Iterator[tuple[int, Mention]]:
    """The names that follow a question or an unfinished introduction, each after its sentence's index."""
    for first, text in enumerate(texts):
        if introductions.may_lead_to_name(text):
            turns = texts[first : first + 1 + ANSWER_REACH]
            starts = _line_starts(turns)
            for name in introductions.find("\n".join(turns)):
                turn = bisect_right(starts, name.start) - 1
                end = min(name.end - starts[turn], len(turns[turn]))
                yield first + turn, replace(name, start=name.start - starts[turn], end=end)
