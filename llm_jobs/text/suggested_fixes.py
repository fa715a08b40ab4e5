"""What a model suggests for misread characters, and for text that is not speech. None of it changes the text.

A suggestion is first placed among the stream's words, because the sentences are not final until the whole document
is answered. It is then quoted from its sentence, as `Sentence.suggested_fixes` stores it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rapidfuzz.distance import Postfix, Prefix

from corpus.text.segmentation import PAUSE_MARKS
from llm_jobs.text.masking import ANY_PLACEHOLDER
from llm_jobs.text.word_stream import word_spans, words

MOST_PER_SENTENCE = 5
# A quote that fits several places is suggested for each, as the same character is often misread again.
MOST_PLACES = 3
# In characters. More than a few is a rewrite, which is the drafter's job.
LONGEST_CHANGE = 6
LONGEST_QUOTE = 100
WIDEST_CONTEXT = 12


@dataclass(frozen=True, slots=True)
class Fix:
    words: range  # their places in the stream
    new: str  # empty if they are not speech


def read_fixes(listed: Any, sentence_words: Sequence[str], start: int, masked: Collection[int]) -> list[Fix]:
    """The usable ones of a reply's fixes for the sentence that starts at this place in the stream.

    `masked` has the places of the words that the model did not see.
    """
    fixes: list[Fix] = []
    for item in listed[:MOST_PER_SENTENCE] if isinstance(listed, list) else []:
        old, new = (item.get("old"), item.get("new")) if isinstance(item, dict) else (None, None)
        if not (_is_quotable(old) and _is_quotable(new)):
            continue
        for fix in _placed(str(old), str(new), sentence_words, start):
            taken = {place for other in fixes for place in other.words}
            if not any(place in masked or place in taken for place in fix.words):
                fixes.append(fix)
    return sorted(fixes, key=lambda fix: fix.words.start)


def _is_quotable(text: Any) -> bool:
    if not isinstance(text, str) or len(text) > LONGEST_QUOTE:
        return False
    return text.isprintable() and "\ufffd" not in text and not ANY_PLACEHOLDER.search(text)


def _placed(old: str, new: str, sentence_words: Sequence[str], start: int) -> list[Fix]:
    """Punctuation is ignored, and so are the neighbours that the model quotes to show the place."""
    old_words, new_words = words(old), words(new)
    if not old_words or old_words == new_words:
        return []
    places = [start + at for at in range(len(sentence_words)) if sentence_words[at : at + len(old_words)] == old_words]
    if not new.strip():
        return [Fix(range(places[0], places[0] + len(old_words)), "")] if len(places) == 1 else []
    if not new_words or len(places) > MOST_PLACES:
        return []
    # A word stays on both sides: an insertion needs a place, and a deletion must not read as "not speech".
    most_trimmed = min(len(old_words), len(new_words)) - 1
    head = min(Prefix.similarity(old_words, new_words), most_trimmed)
    tail = min(Postfix.similarity(old_words, new_words), most_trimmed - head)
    new_spans = word_spans(new)
    replacement = new[new_spans[head][0] : new_spans[-1 - tail][1]]
    replaced = "".join(old_words[head : len(old_words) - tail])
    if max(len(replaced), len(replacement)) > LONGEST_CHANGE:
        return []
    return [Fix(range(place + head, place + len(old_words) - tail), replacement) for place in places]


def quoted(text: str, start: int, fixes: Sequence[Fix], masked: Collection[int]) -> list[dict[str, str]]:
    """The fixes that fall in the sentence which starts at this place in the stream, as they are stored."""
    spans = word_spans(text)
    inside = range(start, start + len(spans))
    # Accepting one suggestion must not change what another quotes.
    unquotable = {place for place in inside if place in masked or any(place in fix.words for fix in fixes)}
    suggestions = []
    for fix in fixes:
        first, end = max(fix.words.start, inside.start) - start, min(fix.words.stop, inside.stop) - start
        if first >= end or (fix.new and end - first < len(fix.words)):
            continue
        if fix.new:
            others = [spans[place - start] for place in unquotable if place not in fix.words]
            options = _widened(text, spans[first][0], spans[end - 1][1], fix.new, others)
        else:
            options = iter([(_removed(text, spans, first, end), "")])
        for old, new in options:
            if text.find(old) == text.rfind(old):
                suggestions.append({"old": old, "new": new})
                break
    return suggestions


def _widened(text: str, start: int, end: int, new: str, others: Sequence[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """The old and the new text with ever more neighbours, short of the other spans."""
    leftmost = max((other_end for _start, other_end in others if other_end <= start), default=0)
    rightmost = min((other_start for other_start, _end in others if other_start >= end), default=len(text))
    for added in range(WIDEST_CONTEXT + 1):
        for before in range(added + 1):
            left, right = start - before, end + added - before
            if leftmost <= left and right <= rightmost:
                yield text[left:right], text[left:start] + new + text[end:right]


def _removed(text: str, spans: Sequence[tuple[int, int]], first: int, end: int) -> str:
    """These words, with the punctuation that would be stranded without them."""
    if first == 0 and end == len(spans):
        return text
    left, right = spans[first][0], spans[end - 1][1]
    separators = PAUSE_MARKS + " "
    if end == len(spans):
        left = len(text[:left].rstrip(separators))
    elif first == 0 or text[left - 1] in separators:
        right = len(text) - len(text[right:].lstrip(separators))
    return text[left:right]
