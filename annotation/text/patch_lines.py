"""Carries the correction of a source line into the sentences that segmentation made of it."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein, Postfix

from annotation.text.edits import Span
from corpus.text.segmentation import PAUSE_MARKS, STOPS

PUNCTUATION = PAUSE_MARKS + STOPS


def patched(sentences: Sequence[str], before: str, old: str, new: str) -> list[str] | None:
    """The sentences with the line `old` changed to `new`, or None if they no longer hold that line.

    A sentence with no word left comes back empty. `before` is the text of the earlier lines in these sentences. Where
    the same line is said twice, it decides which of the two is meant.
    """
    text = "\n".join(sentences)
    old = " ".join(old.split())
    new = " ".join(new.split())
    line_span = _find_line(text, old, before)
    if line_span is None:
        return None
    starts, ends = _character_places(text, old, line_span)
    for kind, old_start, old_end, new_start, new_end in reversed(Levenshtein.opcodes(old, new).as_list()):
        if kind == "equal":
            continue
        if old_start < old_end:
            left, right = starts[old_start], ends[old_end - 1]
        elif old_start:
            left = right = ends[old_start - 1]
        else:
            left = right = starts[0]
        sentence_breaks = "\n" * text.count("\n", left, right)
        text = text[:left] + new[new_start:new_end] + sentence_breaks + text[right:]
    pairs = zip(sentences, text.split("\n"), strict=True)
    return [original if changed == original else _tidied(changed) for original, changed in pairs]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _find_line(text: str, line: str, before: str) -> Span | None:
    """From the line's first letter to its last, whatever punctuation stands between them."""
    if not (letters := _letters(line)):
        return None
    pattern = r"[\W_]*".join(map(re.escape, letters))
    letters_before = len(_letters(before))

    def distance_from_expected(match: re.Match[str]) -> int:
        return abs(len(_letters(text[: match.start()])) - letters_before)

    # The lookahead also finds matches that overlap.
    nearest = min(re.finditer(f"(?=({pattern}))", text), key=distance_from_expected, default=None)
    return nearest.span(1) if nearest else None


def _character_places(text: str, line: str, line_span: Span) -> tuple[list[int], list[int]]:
    """Where each character of the line starts and ends in the text. Punctuation that is not there has no width."""
    first_letter, line_end = line_span
    leading_punctuation = line[: line.index(text[first_letter])]
    at = first_letter - Postfix.similarity(leading_punctuation, text[:first_letter])  # their common ending
    starts = []
    ends = []
    for char in line:
        if char.isalnum():
            at = text.index(char, at, line_end)
        starts.append(at)
        if text.startswith(char, at):
            at += 1
        ends.append(at)
    return starts, ends


def _tidied(sentence: str) -> str:
    """Without the commas that joined a line which has gone, or which now has punctuation of its own."""
    sentence = re.sub(f"，+(?=[{PUNCTUATION}])", "", sentence)
    comma_after_punctuation = f"(?<=[{PUNCTUATION}])，"
    second_full_stop = f"(?<=[{STOPS}])。$"
    sentence = re.sub(f"{comma_after_punctuation}|{second_full_stop}", "", sentence).strip().lstrip("，")
    return sentence if _letters(sentence) else ""
