"""M2, the form in which grammatical error correction keeps its edits. Tokens are characters, as in ChERRANT."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice, product

from annotation.text.edits import character_edits
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from evaluation.metrics.maxmatch import Edit
from evaluation.metrics.rouge import characters

NOTHING = "-NONE-"
MOST_VARIANTS = 64  # of one annotator's rewrite, where edits allow several corrections
SIGNATURE = re.compile(r"\A\s*S .*\n(?:T\d.*\n)?(?:A -?\d+ -?\d+\|\|\||\s*S |\s*\Z)")
# ChERRANT opens each alignment of a rewrite with such a line: T0-A1 is annotator 0's second.
TARGET = re.compile(r"T\d+(?:-A(\d{1,4}))?")
ANNOTATION = re.compile(r"A (-?\d{1,6}) (-?\d{1,6})\|\|\|([^|]*)\|\|\|(.*)\|\|\|[^|]+\|\|\|[^|]*\|\|\| ?(\d{1,4})")


@dataclass
class Block:
    source: str
    # By annotator and alignment. Each edit is on characters, and comes as the list of its allowed corrections.
    edits: dict[tuple[int, int], list[list[Edit]]] = field(default_factory=dict)

    def targets(self) -> Iterator[tuple[str, frozenset[Edit]]]:
        """Each rewrite, once for each set of edits that leads to it."""
        for options in self.edits.values() or [[]]:
            for edits in islice(product(*options), MOST_VARIANTS):
                text = self.source
                for start, end, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
                    text = text[:start] + "".join(new) + text[end:]
                yield text, frozenset(edits)


def block(spoken: str, written: str) -> str:
    """White space is no token, so it is left out."""
    source, target = characters(spoken), characters(written)
    edits = [
        (
            edit.start,
            edit.end,
            "S" if edit.old and edit.new else "R" if edit.old else "M",
            " ".join(edit.new) or NOTHING,
        )
        for edit in character_edits(source, target)
    ]
    lines = (
        f"A {a} {b}|||{kind}|||{text}|||REQUIRED|||{NOTHING}|||0\n"
        for a, b, kind, text in edits or [(-1, -1, "noop", NOTHING)]
    )
    return f"S {' '.join(source)}\n{''.join(lines)}\n"


def read(text: str) -> list[Block]:
    blocks: list[Block] = []
    offsets = [0]
    alignment = 0
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("S "):
            blocks.append(Block(characters(line[2:])))
            offsets = list(accumulate(map(len, line[2:].split()), initial=0))
            alignment = 0
        elif target := TARGET.match(line):
            alignment = int(target[1] or 0)
        elif (found := ANNOTATION.fullmatch(line)) and blocks and int(found[1]) <= int(found[2]) < len(offsets):
            earlier = blocks[-1].edits.setdefault((int(found[5]), alignment), [])
            if int(found[1]) >= 0:
                start, end = offsets[int(found[1])], offsets[int(found[2])]
                if any(start < other.end and other.start < end for other, *_alternatives in earlier):
                    raise Refusal(_("This edit overlaps another of the same annotator."), number)
                corrections = map(characters, found[4].split("||"))
                earlier.append([Edit(start, end, () if new == NOTHING else tuple(new)) for new in corrections])
        elif line:
            raise Refusal(_("This is no line of M2, or its edit lies outside the sentence."), number)
    return blocks
