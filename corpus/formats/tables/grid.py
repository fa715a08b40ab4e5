"""From a sheet's cells to rows with named columns: finds the header, and passes over what is not data."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.tables.columns import plain_key
from corpus.text.records import MAX_ROWS, MAX_VALUE, validate_text

MAX_COLUMNS = 500
HEADER_WITHIN = 30

Cells = tuple[int, Sequence[Any]]  # a line's number, and its cells
Row = tuple[int, dict[str, Any]]
# How well these names would do as the header; 0 if not at all.
Score = Callable[[Sequence[str]], int]


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    lines: Iterable[Cells]
    hidden: bool = False


def is_blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def filled_count(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def names_in(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def rows(lines: Iterable[Cells], score: Score, header: bool = True, ragged: bool = False) -> Iterator[Row]:
    """Without a header, columns are named by their numbers. Only where rows may be `ragged`, as on a spreadsheet,
    can a cell stand beyond the header; in a text file it means a stray separator."""
    nonblank = _nonblank_lines(lines)
    if not header:
        for line, cells in nonblank:
            yield line, {str(number): cell for number, cell in enumerate(cells, 1)}
        return
    first_lines = list(islice(nonblank, HEADER_WITHIN))
    if not first_lines:
        return
    header_index = _header_index([cells for _line, cells in first_lines], score)
    header_line, header_cells = first_lines[header_index]
    names = names_in(header_cells)
    keys = _unique_keys(names, score, header_line)
    # A short row of a ragged file has left its last cells empty. Elsewhere a missing cell has no value.
    empty_row = dict.fromkeys(filter(None, keys), "" if ragged else None)
    for line, cells in chain(first_lines[header_index + 1 :], nonblank):
        may_be_header = cells[0] in (names[0], None)  # a quick test, since this runs for every row
        if may_be_header and names_in(cells) == names:
            continue  # the header again, where files were joined
        if not ragged and filled_count(cells[len(names) :]):
            raise Refusal(
                _(
                    "The row has {n} cells, and the header {header}. Put quotes around text that holds the separator.",
                    n=len(cells),
                    header=len(names),
                ),
                line,
            )
        yield line, empty_row | _by_key(cells, keys)


def _header_index(first_rows: Sequence[Sequence[Any]], score: Score) -> int:
    """The row with the best score, then the widest, then the first. If none scores, the first with several cells."""
    ranks = [(score(names_in(cells)), filled_count(cells)) for cells in first_rows]
    best_score, best_width = max(ranks)
    if not best_score:
        for index, cells in enumerate(first_rows):
            if filled_count(cells) > 1:
                return index
    return ranks.index((best_score, best_width))


def _by_key(cells: Sequence[Any], keys: Sequence[str]) -> dict[str, Any]:
    """A filled cell in a column without a name goes under the column's number."""
    row = {key: cell for key, cell in zip(keys, cells, strict=False) if key}
    for index, cell in enumerate(cells):
        is_unnamed = index >= len(keys) or not keys[index]
        if is_unnamed and not is_blank(cell):
            row[str(index + 1)] = cell
    return row


def _nonblank_lines(lines: Iterable[Cells]) -> Iterator[Cells]:
    for count, (line, cells) in enumerate(lines):
        if count > MAX_ROWS + HEADER_WITHIN:
            raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))
        if filled_count(cells[MAX_COLUMNS:]):
            raise Refusal(_("The table has over {limit} columns.", limit=MAX_COLUMNS), line)
        cells = cells[:MAX_COLUMNS]
        if filled_count(cells):
            yield line, [validate_text(cell, MAX_VALUE, line) if isinstance(cell, str) else cell for cell in cells]


def _unique_keys(names: Sequence[str], score: Score, line: int) -> list[str]:
    """A repeated name gets a number, unless it names a column that is read: then it is unclear which is meant."""
    uses: Counter[str] = Counter()
    keys = []
    for name in names:
        plain = plain_key(name)
        uses[plain] += 1
        if name and uses[plain] > 1:
            other_names = [other for other in names if plain_key(other) != plain]
            if score(other_names) < score(names):
                raise Refusal(_("Two columns are named “{name}”. Rename one of them.", name=name), line)
            name = f"{name} {uses[plain]}"
        keys.append(name)
    return keys
