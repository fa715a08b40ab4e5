"""Where each of several rewrites of one sentence differs from the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from annotation.text.edits import Span, edits
from corpus.text.characters import content


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of a text. An empty one stands where another text has something more."""

    text: str
    marked: bool = False

    @property
    def is_punctuation(self) -> bool:
        return bool(self.text) and not content(self.text)


def marked_against_each_other(texts: Sequence[str]) -> list[list[Piece]]:
    """Each text in pieces, with all marked that some other text lacks."""
    spans: dict[str, list[Span]] = {text: [] for text in texts}
    # Sorted, so that the marks do not depend on the order of the texts.
    for first, second in combinations(sorted(spans), 2):
        for edit in edits(first, second):
            spans[first].append(edit.spoken_span)
            spans[second].append(edit.written_span)
    return [pieces(text, spans[text]) for text in texts]


def pieces(text: str, spans: Iterable[Span]) -> list[Piece]:
    """The whole text, with the spans marked. Those that touch or overlap become one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            last_start, last_end = joined.pop()
            joined.append((last_start, max(last_end, end)))
        else:
            joined.append((start, end))
    result = []
    position = 0
    for start, end in joined:
        result += [Piece(text[position:start]), Piece(text[start:end], marked=True)]
        position = end
    result.append(Piece(text[position:]))
    return [piece for piece in result if piece.text or piece.marked]
