"""A sentence's context, given the rewrites that the caller may see."""

from collections.abc import Sequence
from dataclasses import dataclass

WINDOW = 2


@dataclass(frozen=True, slots=True)
class Mode:
    reach: int | None  # sentences on each side; None is the whole document
    rewritten: bool  # whether the preceding ones appear as their rewrites


MODES = {
    "none": Mode(0, False),
    "window-raw": Mode(WINDOW, False),
    "window": Mode(WINDOW, True),
    "document-raw": Mode(None, False),
    "document": Mode(None, True),
}
DEFAULT_MODE = "window"


@dataclass(frozen=True, slots=True)
class DocumentSentence:
    position: int
    spoken_text: str
    rewrite: str | None = None
    speaker: str = ""
    sensitive: bool = False
    given_context: str | None = None


@dataclass(frozen=True, slots=True)
class Neighbour:
    position: int
    text: str
    rewritten: bool
    speaker: str


@dataclass(frozen=True, slots=True)
class Context:
    spoken_text: str
    before: tuple[Neighbour, ...] = ()
    after: tuple[Neighbour, ...] = ()
    given: str | None = None

    @property
    def text(self) -> str:
        """As COAS2W stores it: one string, with the sentence itself in its place."""
        if self.given is not None:
            return self.given
        text = ""
        for part in (*(n.text for n in self.before), self.spoken_text, *(n.text for n in self.after)):
            text += " " + part if text and text[-1].isascii() and part[0].isascii() else part
        return text


def context_of(lines: Sequence[DocumentSentence], index: int, standalone: bool, mode: str = DEFAULT_MODE) -> Context:
    """The context of lines[index], where the lines are consecutive sentences of one document."""
    reach, rewritten = MODES[mode].reach, MODES[mode].rewritten
    line = lines[index]
    if reach == 0 or (standalone and line.given_context is None):
        return Context(line.spoken_text)
    reach = reach or len(lines)
    before, after = lines[max(index - reach, 0) : index], lines[index + 1 : index + 1 + reach]
    # An imported context quotes the neighbours, so it has to go once one of them is sensitive.
    if line.given_context is not None and not any(near.sensitive for near in (*before, *after)):
        return Context(line.spoken_text, given=line.given_context)
    return Context(line.spoken_text, _neighbours(before, rewritten), _neighbours(after, False))


def _neighbours(lines: Sequence[DocumentSentence], rewritten: bool) -> tuple[Neighbour, ...]:
    neighbours = []
    for line in lines:
        if not line.sensitive:
            rewrite = line.rewrite if rewritten else None
            neighbours.append(Neighbour(line.position, rewrite or line.spoken_text, bool(rewrite), line.speaker))
    return tuple(neighbours)
