"""M2, the format in which grammatical error correction keeps its edits. Tokens are characters, as in ChERRANT."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice, product

from annotation.text.edits import character_edits
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from evaluation.metrics.sentences import TokenEdit, without_spaces

NOTHING = "-NONE-"
MAX_VARIANTS = 64  # of one annotator's rewrite, where edits allow several corrections
FILE_START = re.compile(r"\A\s*S .*\n(?:T\d.*\n)?(?:A -?\d+ -?\d+\|\|\||\s*S |\s*\Z)")
# ChERRANT opens each alignment of a rewrite with such a line: T0-A1 is annotator 0's second.
TARGET_LINE = re.compile(r"T\d+(?:-A(?P<alignment>\d{1,4}))?")
EDIT_LINE = re.compile(
    r"A (?P<start>-?\d{1,6}) (?P<end>-?\d{1,6})\|\|\|[^|]*\|\|\|(?P<corrections>.*)"
    r"\|\|\|[^|]+\|\|\|[^|]*\|\|\| ?(?P<annotator>\d{1,4})"
)


@dataclass
class Block:
    """One sentence of a file."""

    source: str
    # By annotator and alignment. Each edit is on characters, and comes as the list of its allowed corrections.
    edits: dict[tuple[int, int], list[list[TokenEdit]]] = field(default_factory=dict)

    def targets(self) -> Iterator[tuple[str, frozenset[TokenEdit]]]:
        """Each rewrite, once for each set of edits that leads to it."""
        for alternatives in self.edits.values() or [[]]:
            for edits in islice(product(*alternatives), MAX_VARIANTS):
                text = self.source
                in_order = sorted(edits, key=lambda edit: (edit.start, edit.end))
                for start, end, new in reversed(in_order):
                    text = text[:start] + "".join(new) + text[end:]
                yield text, frozenset(edits)


def is_m2(text: str) -> bool:
    return bool(FILE_START.match(text)) and "|||" in text


def block(spoken: str, *rewrites: str) -> str:
    """One sentence as M2, with an annotator for each rewrite. White space is no token, so it is left out."""
    source = without_spaces(spoken)
    lines = []
    for annotator, target in enumerate(dict.fromkeys(map(without_spaces, rewrites))):
        edit_lines = [
            _edit_line(edit.start, edit.end, _edit_type(edit.old, edit.new), " ".join(edit.new) or NOTHING, annotator)
            for edit in character_edits(source, target)
        ]
        lines += edit_lines or [_edit_line(-1, -1, "noop", NOTHING, annotator)]
    return f"S {' '.join(source)}\n{''.join(lines)}\n"


def _edit_line(start: int, end: int, edit_type: str, correction: str, annotator: int) -> str:
    return f"A {start} {end}|||{edit_type}|||{correction}|||REQUIRED|||{NOTHING}|||{annotator}\n"


def _edit_type(old: str, new: str) -> str:
    """ChERRANT's Missing, Substitute and Redundant."""
    if not old:
        return "M"
    return "S" if new else "R"


def read(text: str) -> list[Block]:
    blocks: list[Block] = []
    offsets = [0]  # in characters, of each token of the current sentence and of its end
    alignment = 0
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("S "):
            tokens = line.removeprefix("S ").split()
            blocks.append(Block("".join(tokens)))
            offsets = list(accumulate(map(len, tokens), initial=0))
            alignment = 0
        elif target := TARGET_LINE.match(line):
            alignment = int(target["alignment"] or 0)
        elif line:
            edit = EDIT_LINE.fullmatch(line)
            if not (edit and blocks and int(edit["start"]) <= int(edit["end"]) < len(offsets)):
                raise Refusal(_("This line is not valid M2, or its edit lies outside the sentence."), number)
            edits = blocks[-1].edits.setdefault((int(edit["annotator"]), alignment), [])
            if int(edit["start"]) >= 0:  # -1 stands for "no edit"
                start, end = offsets[int(edit["start"])], offsets[int(edit["end"])]
                if any(start < other.end and other.start < end for other, *_alternatives in edits):
                    raise Refusal(_("This edit overlaps another of the same annotator."), number)
                corrections = map(without_spaces, edit["corrections"].split("||"))
                edits.append([TokenEdit(start, end, () if new == NOTHING else tuple(new)) for new in corrections])
    return blocks
