"""Reads CSV and TSV, whatever the separator and quoting, and writes CSV in which no cell runs as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.tables import grid
from corpus.text.records import MAX_VALUE

SEPARATORS = "\t,;|，；"
# A first line such as sep=; that tells Excel the separator.
EXCEL_HINT = re.compile(r'\A"?sep=.?"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
# A spreadsheet runs a cell that starts so, unless an apostrophe comes first. Reading takes that apostrophe off.
FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")


class _Fit(NamedTuple):
    """How well a separator suits a text. The greater fit is the better."""

    header_score: int
    columns: int


def cells(text: str, score: grid.Score) -> Iterator[grid.Cells]:
    csv.field_size_limit(MAX_VALUE)  # the csv module has no limit for one reader alone
    text = EXCEL_HINT.sub("", text)
    fits = {separator: _fit(text[:100_000], separator, score) for separator in SEPARATORS}
    separator = max(fits, key=lambda candidate: fits[candidate])
    single_column = fits[separator].columns <= 1
    if single_column:
        separator = ","
    # Programs quote cells. Whoever types tabs, or one sentence to a line, does not, and may begin with a quotation.
    unquoted = (single_column or separator == "\t") and not _is_well_quoted(text, separator)
    for line, row in _parse(text, separator, csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL):
        if single_column:
            row = [",".join(row)]
        yield line, [_unescape_formula(cell) for cell in row]


def to_csv(rows: Iterable[Sequence[Any]]) -> str:
    """The rows as CSV that no spreadsheet runs."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([_escape_formula(cell) for cell in row] for row in rows)
    return text.getvalue()


def _escape_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _fit(text: str, separator: str, score: grid.Score) -> _Fit:
    """The best header's score and width; with no known header, the width that the first rows all reach."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    first_rows: list[list[str]] = []
    with suppress(csv.Error):
        first_rows.extend(islice(filter(grid.filled_count, reader), grid.HEADER_WITHIN))
    best = max((_Fit(score(grid.names_in(row)), len(row)) for row in first_rows), default=_Fit(0, 0))
    if best.header_score:
        return best
    below_any_title = first_rows[len(first_rows) // 2 :]
    return _Fit(0, min(map(len, below_any_title), default=0))


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        for _row in _parse(text, separator, csv.QUOTE_MINIMAL):
            pass
    except Refusal:
        return False
    return True


def _parse(text: str, separator: str, quoting: Any) -> Iterator[tuple[int, list[str]]]:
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
