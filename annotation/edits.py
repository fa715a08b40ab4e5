"""The character edits that turn a spoken sentence into its rewrite."""

from dataclasses import dataclass

from rapidfuzz.distance import Indel


@dataclass(frozen=True, slots=True)
class Edit:
    """Puts `text` in the place of spoken[start:end]."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Piece:
    spoken: str
    written: str

    @property
    def changed(self) -> bool:
        return self.spoken != self.written


def edits(spoken: str, written: str) -> list[Edit]:
    found: list[Edit] = []
    for step in Indel.opcodes(spoken, written):
        if step.tag == "equal":
            continue
        edit = Edit(step.src_start, step.src_end, written[step.dest_start : step.dest_end])
        floor = found[-1].end if found else 0
        # Of two repeats the speaker abandons the first, so a deletion goes as far left as it can.
        while not edit.text and edit.start > floor and spoken[edit.start - 1] == spoken[edit.end - 1]:
            edit = Edit(edit.start - 1, edit.end - 1, "")
        if found and edit.start == floor:
            last = found.pop()
            edit = Edit(last.start, edit.end, last.text + edit.text)
        found.append(edit)
    return found


def diff(spoken: str, written: str) -> list[Piece]:
    """Both texts, side by side, in pieces that are either kept or changed."""
    pieces = []
    at = 0
    for edit in edits(spoken, written):
        pieces += [
            Piece(spoken[at : edit.start], spoken[at : edit.start]),
            Piece(spoken[edit.start : edit.end], edit.text),
        ]
        at = edit.end
    pieces.append(Piece(spoken[at:], spoken[at:]))
    return [piece for piece in pieces if piece.spoken or piece.written]
