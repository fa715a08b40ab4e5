"""What changed between two versions of a text, line by line, and within a line word by word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from rapidfuzz.distance import Indel

LEAST_SIMILARITY = 0.5  # of a line and its revision; below it, one is removed and the other added
MARKUP = re.compile(r"^(?:#+|[-*+]) +|\*\*|\\([!-/:-@\[-`{-~])")
LOOKAHEAD = 20  # lines among which a revision is looked for


@dataclass(frozen=True, slots=True)
class LineChange:
    old: str  # empty for a line that was added
    new: str  # empty for a line that was removed
    heading: str  # the Markdown heading that it stands under, if any


def between(old_text: str, new_text: str) -> list[LineChange]:
    """Blank lines and indentation are no changes."""
    old_lines, new_lines = _lines(old_text), _lines(new_text)
    old_headings, new_headings = _headings(old_lines), _headings(new_lines)
    changes = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if tag == "equal":
            continue
        for old, new in _paired(old_lines, range(old_start, old_end), new_lines, range(new_start, new_end)):
            if new is None:
                assert old is not None
                changes.append(LineChange(old_lines[old], "", old_headings[old]))
            else:
                changes.append(LineChange("" if old is None else old_lines[old], new_lines[new], new_headings[new]))
    shown = (LineChange(_as_read(change.old), _as_read(change.new), change.heading) for change in changes)
    return [change for change in shown if change.old != change.new]


def _as_read(line: str) -> str:
    """Without the Markdown that would only get in the way: its bullet or heading mark, bold, and escapes."""
    return MARKUP.sub(lambda match: match[1] or "", line)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _headings(lines: Sequence[str]) -> list[str]:
    headings = []
    current = ""
    for line in lines:
        is_heading = line.startswith("#")
        headings.append("" if is_heading else current)
        if is_heading:
            current = line.strip("# ")
    return headings


def _paired(
    old_lines: Sequence[str], old_indexes: range, new_lines: Sequence[str], new_indexes: range
) -> Iterator[tuple[int | None, int | None]]:
    """Each old line with its revision, in order. None stands for the missing side."""
    for old in old_indexes:
        similarity = {
            new: Indel.normalized_similarity(old_lines[old], new_lines[new]) for new in new_indexes[:LOOKAHEAD]
        }
        best = max(similarity, key=similarity.__getitem__, default=None)
        if best is None or similarity[best] < LEAST_SIMILARITY:
            yield old, None
            continue
        yield from ((None, new) for new in range(new_indexes.start, best))
        yield old, best
        new_indexes = range(best + 1, new_indexes.stop)
    yield from ((None, new) for new in new_indexes)
