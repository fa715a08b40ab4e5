"""From a sheet's cells to rows with named columns: finds the header, and passes over what is not data."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.columns import plain_key
from corpus.text.records import MAX_ROWS, MAX_VALUE, check_text

MAX_COLUMNS = 500
HEADER_WITHIN = 30

Cells = tuple[int, Sequence[Any]]  # a line's number, and its cells
Row = tuple[int, dict[str, Any]]
# How well these names would do as the header; 0 if not at all.
Score = Callable[[Sequence[str]], int]


def is_blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def width(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def names_in(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def rows(lines: Iterable[Cells], score: Score, header: bool = True, ragged: bool = False) -> Iterator[Row]:
    """Without a header, columns are named by their numbers. Only where rows may be `ragged`, as on a spreadsheet,
    can a cell stand beyond the header; in a text file it means a stray separator."""
    filled = _filled(lines)
    top = list(islice(filled, HEADER_WITHIN))
    if not top:
        return
    at, names = -1, []
    if header:
        at = max(range(len(top)), key=lambda n: (score(names_in(top[n][1])), width(top[n][1]), -n))
        if not score(names_in(top[at][1])):
            at = next(n for n, (_line, cells) in enumerate(top) if width(cells) > 1 or n == at)
        names = names_in(top[at][1])
    keys = _keys(names, score, top[at][0])
    for line, cells in chain(top[at + 1 :], filled):
        if header and cells[0] in (names[0], None) and names_in(cells) == names:
            continue  # the header again, where files were joined
        if header and not ragged and width(cells[len(names) :]):
            raise Refusal(
                _(
                    "The row has {n} cells, and the header {header}. Put quotes around text that holds the separator.",
                    n=len(cells),
                    header=len(names),
                ),
                line,
            )
        row = {key: cell for key, cell in zip(keys, cells, strict=False) if key}
        unnamed = ((n, cell) for n, cell in enumerate(cells) if n >= len(keys) or not keys[n])
        row |= {str(n + 1): cell for n, cell in unnamed if not (header and is_blank(cell))}
        yield line, dict.fromkeys(filter(None, keys), "" if ragged else None) | row


def _filled(lines: Iterable[Cells]) -> Iterator[Cells]:
    for count, (line, cells) in enumerate(lines):
        if count > MAX_ROWS + HEADER_WITHIN:
            raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))
        if width(cells[MAX_COLUMNS:]):
            raise Refusal(_("The table has over {limit} columns.", limit=MAX_COLUMNS), line)
        if width(cells := cells[:MAX_COLUMNS]):
            yield line, [check_text(cell, MAX_VALUE, line) if isinstance(cell, str) else cell for cell in cells]


def _keys(names: Sequence[str], score: Score, line: int) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for name in names:
        seen[plain_key(name)] += 1
        if name and seen[plain_key(name)] > 1:
            if score([other for other in names if plain_key(other) != plain_key(name)]) < score(names):
                raise Refusal(_("Two columns are named “{name}”. Rename one of them.", name=name), line)
            name = f"{name} {seen[plain_key(name)]}"
        keys.append(name)
    return keys
