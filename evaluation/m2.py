"""M2, the form in which grammatical error correction keeps its edits. Tokens are characters, as in ChERRANT."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from annotation.edits import character_edits
from corpus.language import _
from corpus.refusal import Refusal
from evaluation.metrics.maxmatch import Edit
from evaluation.metrics.overlap import characters

NOTHING = "-NONE-"
SIGNATURE = re.compile(r"\A\s*S .*\n(?:T\d.*\n)?(?:A -?\d+ -?\d+\|\|\||\s*S |\s*\Z)")
ANNOTATION = re.compile(r"A (-?\d{1,6}) (-?\d{1,6})\|\|\|([^|]*)\|\|\|(.*)\|\|\|[^|]+\|\|\|[^|]*\|\|\| ?(\d{1,4})")


@dataclass
class Block:
    source: str
    # By annotator, on characters.
    edits: dict[int, list[Edit]] = field(default_factory=dict)

    def targets(self) -> Iterator[tuple[str, frozenset[Edit]]]:
        for own in self.edits.values() or [[]]:
            text = self.source
            for start, end, new in sorted(own, key=lambda edit: edit[:2])[::-1]:
                text = text[:start] + "".join(new) + text[end:]
            yield text, frozenset(own)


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
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("S "):
            blocks.append(Block(characters(line[2:])))
            offsets = list(accumulate(map(len, line[2:].split()), initial=0))
        elif (found := ANNOTATION.fullmatch(line)) and blocks and int(found[1]) <= int(found[2]) < len(offsets):
            own = blocks[-1].edits.setdefault(int(found[5]), [])
            if int(found[1]) >= 0:
                new = "" if found[4] == NOTHING else characters(found[4])
                own.append(Edit(offsets[int(found[1])], offsets[int(found[2])], tuple(new)))
        elif line and not re.match(r"T\d", line):
            raise Refusal(_("This is no line of M2, or its edit lies outside the sentence."), number)
    return blocks
