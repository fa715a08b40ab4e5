"""Finds where sentences, which may have been corrected since, stand in the lines that they were made of."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from corpus.text.characters import content

# Tells the aligner that the texts are much alike, so that its time grows with the differences.
FEW_DIFFERENCES = 32


def lines_of_letters(lines: Sequence[str], text: str) -> list[int]:
    """For each letter or digit of the text, the index of its line. One that was added counts to the line before it."""
    indexes: list[int] = []
    for index in _source_lines(lines, text):
        if index is None:
            index = indexes[-1] if indexes else 0
        indexes.append(index)
    return indexes


def line_spans(lines: Sequence[str], sentences: Sequence[str]) -> list[tuple[int, int]]:
    """For each sentence, the indexes of its first and its last line. One that was added gets the line before it."""
    indexes = _source_lines(lines, "".join(sentences))
    spans = []
    last = 0
    for start, end in pairwise([0, *accumulate(len(content(sentence)) for sentence in sentences)]):
        quoted = [index for index in indexes[start:end] if index is not None] or [last]
        last = quoted[-1]
        spans.append((quoted[0], last))
    return spans


def _source_lines(lines: Sequence[str], text: str) -> list[int | None]:
    """For each letter or digit of the text, the index of its line, or None if it was added."""
    letters_by_line = [content(line) for line in lines]
    line_at = [index for index, letters in enumerate(letters_by_line) for _letter in letters]
    indexes: list[int | None] = []
    opcodes = Levenshtein.opcodes("".join(letters_by_line), content(text), score_hint=FEW_DIFFERENCES)
    for kind, line_start, line_end, text_start, text_end in opcodes.as_list():
        if kind == "insert":
            indexes += [None] * (text_end - text_start)
        elif kind != "delete":
            indexes += line_at[line_start:line_end]
    return indexes
