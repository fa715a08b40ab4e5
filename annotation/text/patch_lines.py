"""Carries the correction of a source line into the sentences that segmentation made of it."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from corpus.text.segmentation import PAUSE_MARKS, STOPS

MARKS = PAUSE_MARKS + STOPS


def patched(sentences: Sequence[str], before: str, old: str, new: str) -> list[str] | None:
    """None if they no longer hold the line. A sentence with no word left comes back empty.

    `before` is what the lines before it gave to these sentences, which tells a line from its own repeat.
    """
    text, old, new = "\n".join(sentences), " ".join(old.split()), " ".join(new.split())
    pattern = r"[\W_]*".join(map(re.escape, letters := _letters(old)))
    found = [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)] if letters else []
    if not found:
        return None
    start, end = min(found, key=lambda span: abs(len(_letters(text[: span[0]])) - len(_letters(before))))
    # Where each of the line's characters stands in the text; a mark that is not there has no width.
    places: list[tuple[int, int]] = []
    at = start - _shared(old[: old.index(letters[0])][::-1], text[:start][::-1])
    for char in old:
        here = text.index(char, at, end) if char.isalnum() else at
        at = here + text.startswith(char, here)
        places.append((here, at))
    for kind, low, high, new_low, new_high in reversed(Levenshtein.opcodes(old, new).as_list()):
        if kind != "equal":
            left = places[low][0] if low < high or not low else places[low - 1][1]
            right = places[high - 1][1] if low < high else left
            text = text[:left] + new[new_low:new_high] + "\n" * text.count("\n", left, right) + text[right:]
    return [own if own == was else _tidied(own) for own, was in zip(text.split("\n"), sentences, strict=True)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _shared(one: str, other: str) -> int:
    return next(
        (n for n, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), min(len(one), len(other))
    )


def _tidied(sentence: str) -> str:
    """Without the commas that joined a line which has gone, or which now has a mark of its own."""
    sentence = re.sub(f"，+(?=[{MARKS}])", "", sentence)
    sentence = re.sub(f"(?<=[{MARKS}])，|(?<=[{STOPS}])。$", "", sentence).strip().lstrip("，")
    return sentence if _letters(sentence) else ""
