"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import grid
from corpus.text.records import MAX_VALUE

SEPARATORS = "\t,;|，；"
EXCEL_HINT = re.compile(r'\A"?sep=.?"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
# A spreadsheet runs a cell that starts so, unless an apostrophe comes first. Reading takes that apostrophe off.
FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")

csv.field_size_limit(MAX_VALUE)


def cells(text: str, score: grid.Score) -> Iterator[grid.Cells]:
    text = EXCEL_HINT.sub("", text)
    fits = {separator: _fit(text[:100_000], separator, score) for separator in SEPARATORS}
    separator = max(fits, key=fits.__getitem__)
    alone = fits[separator][1] <= 1
    # Programs quote cells. Whoever types tabs, or one sentence to a line, does not, and may begin with a quotation.
    bare = (alone or separator == "\t") and not _is_well_quoted(text, "," if alone else separator)
    for line, row in _parsed(text, "," if alone else separator, csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL):
        yield line, [_unguarded(cell) for cell in ([",".join(row)] if alone else row)]


def lines(rows: Iterable[Sequence[Any]]) -> str:
    """The rows as CSV that no spreadsheet runs."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([_guarded(cell) for cell in row] for row in rows)
    return text.getvalue()


def _guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _fit(text: str, separator: str, score: grid.Score) -> tuple[int, int]:
    """The best header's score and width; with no known header, the width that the first rows all reach."""
    top: list[list[str]] = []
    with suppress(csv.Error):
        top += islice(
            filter(grid.width, csv.reader(io.StringIO(text, newline=""), delimiter=separator)), grid.HEADER_WITHIN
        )
    best = max(((score(grid.names_in(row)), len(row)) for row in top), default=(0, 0))
    return best if best[0] else (0, min((len(row) for row in top[len(top) // 2 :]), default=0))


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        return all(line for line, _row in _parsed(text, separator, csv.QUOTE_MINIMAL))
    except Refusal:
        return False


def _parsed(text: str, separator: str, quoting: Any) -> Iterator[tuple[int, list[str]]]:
    spaced = 2 * text.count(f"{separator} ") > text.count(separator)
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=spaced)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise Refusal(
            _("A cell is too long, or its quotation marks do not pair up ({error}).", error=error), line
        ) from error
