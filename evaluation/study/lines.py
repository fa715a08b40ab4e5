"""A line of a concordance: a keyword in its sentence, beside its counterpart in the other text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from annotation.text.edits import Edit
from evaluation.study import counterparts
from evaluation.study.counterparts import SPOKEN
from evaluation.study.finals import Final

CONTEXT_SHOWN = 45  # characters, which fill a wide screen


class Occurrence(NamedTuple):
    final: Final
    text: str  # the side that was searched
    start: int
    end: int


class Parts(NamedTuple):
    left: str
    middle: str
    right: str

    @staticmethod
    def of(text: str, start: int, end: int) -> "Parts":
        return Parts(text[:start], text[start:end], text[end:])

    @property
    def near_left(self) -> str:
        return self.left[-CONTEXT_SHOWN:]

    @property
    def near_right(self) -> str:
        return self.right[:CONTEXT_SHOWN]


class Line(NamedTuple):
    final: Final
    keyword: Parts
    counterpart: Parts
    fate: str
    fate_name: str


def lines_of(occurrences: Iterable[Occurrence], side: str) -> Iterator[Line]:
    names = counterparts.fate_names(side)
    last_final = None
    changes: list[Edit] = []
    for final, text, start, end in occurrences:
        if final is not last_final:
            last_final = final
            changes = counterparts.edits_from(side, final.spoken, final.written)
        other = final.written if side == SPOKEN else final.spoken
        found = counterparts.counterpart(text, other, changes, (start, end))
        counterpart = Parts.of(other, found.start, found.end)
        yield Line(final, Parts.of(text, start, end), counterpart, found.fate, names[found.fate])
