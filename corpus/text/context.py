"""A sentence's context, given the rewrites that the caller may see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

WINDOW = 2


@dataclass(frozen=True, slots=True)
class Mode:
    reach: int | None  # sentences before and after; None is the whole document
    rewritten: bool  # whether the preceding ones appear as their rewrites


MODES = {
    "none": Mode(reach=0, rewritten=False),
    "window-raw": Mode(reach=WINDOW, rewritten=False),
    "window": Mode(reach=WINDOW, rewritten=True),
    "document-raw": Mode(reach=None, rewritten=False),
    "document": Mode(reach=None, rewritten=True),
}
DEFAULT_MODE = "window"


@dataclass(frozen=True, slots=True)
class DocumentSentence:
    position: int
    spoken_text: str
    rewrite: str | None = None
    speaker: str = ""
    sensitive: bool = False
    imported_context: str | None = None
    role: str = ""  # this and `guess` take the values in corpus.text.speakers
    guess: str = ""
    is_draft: bool = False  # the rewrite is a model's; only pages need to know


@dataclass(frozen=True, slots=True)
class Neighbour:
    position: int
    text: str
    rewritten: bool
    speaker: str
    role: str = ""
    guess: str = ""
    is_draft: bool = False


@dataclass(frozen=True, slots=True)
class Background:
    """What is known of the whole document."""

    note: str = ""
    summary: str = ""


NO_BACKGROUND = Background()


@dataclass(frozen=True, slots=True)
class Context:
    spoken_text: str
    before: tuple[Neighbour, ...] = ()
    after: tuple[Neighbour, ...] = ()
    imported: str | None = None  # the context that an imported row came with
    # Who says the sentence itself.
    speaker: str = ""
    role: str = ""
    guess: str = ""
    background: Background = NO_BACKGROUND

    @property
    def text(self) -> str:
        """As COAS2W stores it: one string, with the sentence itself in its place."""
        if self.imported is not None:
            return self.imported
        text = ""
        for part in (*(n.text for n in self.before), self.spoken_text, *(n.text for n in self.after)):
            if text and text[-1].isascii() and part[0].isascii():
                text += " "
            text += part
        return text


def context_of(
    lines: Sequence[DocumentSentence],
    index: int,
    standalone: bool,
    mode: str = DEFAULT_MODE,
    background: Background = NO_BACKGROUND,
) -> Context:
    """The context of lines[index], where the lines are consecutive sentences of one document."""
    reach = MODES[mode].reach
    line = lines[index]
    if reach == 0:
        return Context(line.spoken_text)
    context = partial(
        Context, line.spoken_text, speaker=line.speaker, role=line.role, guess=line.guess, background=background
    )
    if standalone and line.imported_context is None:
        return context()
    reach = reach or len(lines)
    before = lines[max(index - reach, 0) : index]
    after = lines[index + 1 : index + 1 + reach]
    # An imported context quotes the neighbours, so it has to go once one of them is sensitive.
    if line.imported_context is not None and not any(neighbour.sensitive for neighbour in (*before, *after)):
        return context(imported=line.imported_context)
    return context(_neighbours(before, MODES[mode].rewritten), _neighbours(after, rewritten=False))


def _neighbours(lines: Sequence[DocumentSentence], rewritten: bool) -> tuple[Neighbour, ...]:
    neighbours = []
    for line in lines:
        if not line.sensitive:
            rewrite = line.rewrite if rewritten else None
            text = rewrite or line.spoken_text
            is_draft = bool(rewrite) and line.is_draft
            neighbours.append(
                Neighbour(line.position, text, bool(rewrite), line.speaker, line.role, line.guess, is_draft)
            )
    return tuple(neighbours)
