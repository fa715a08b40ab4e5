"""A table of figures, and its forms for a page, a spreadsheet, a README and a paper."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpus.formats.tables import delimited

LATEX_ESCAPES = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "≥": r"$\geq$",
    "±": r"$\pm$",
    "α": r"$\alpha$",
    "κ": r"$\kappa$",
    "–": "--",
    "·": r"$\cdot$",
    "↔": r"$\leftrightarrow$",
    "−": "$-$",
}
LATEX_TRANSLATION = str.maketrans(LATEX_ESCAPES)
MARKDOWN_TRANSLATION = str.maketrans({char: f"\\{char}" for char in "\\`*_[]<>|&~"})
DECIMAL_NUMBER = re.compile(r"[-+]?\d[\d,]*\.\d+")
WITH_INTERVAL = re.compile(r"([-+\d.%]+) \[([-\d.%]+), ([-\d.%]+)\]")
LEADING_NUMBER = re.compile(r"[-+]?\d[\d,]*(?:\.\d+)?")

Cell = str | int | None


@dataclass(frozen=True, slots=True)
class Figure:
    """A cell that says how many sentences it rests on, and on a page leads to them."""

    text: Cell  # None where it is undefined, or there is no data
    count: int | None = None
    link: str = ""
    reason: str = ""  # why it has no value
    heat: int = 0  # its shade in a heat map


class PageCell(NamedTuple):
    value: str
    interval: str  # without its brackets, or empty
    is_best: bool
    figure: Figure | None


class PageRow(NamedTuple):
    link: str
    name: str
    cells: list[PageCell]


@dataclass(frozen=True, slots=True)
class Table:
    """The first column names the rows, and the others hold figures."""

    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | Figure]]
    note: str = ""
    links: Sequence[str] = ()  # on a page, where each row leads
    best: Sequence[tuple[int, int]] = ()  # the row and column of each cell that `with_best` marked

    def with_best(self, higher_is_better: Mapping[int, bool], groups: Sequence[Hashable] | None = None) -> "Table":
        """Marks the best value in each of these columns. Values that are printed alike are tied, and all are marked.

        `groups` has a key for each row. Only rows with the same key are compared, and those with None are not.
        """
        keys = [""] * len(self.rows) if groups is None else groups
        rivals: dict[tuple[Hashable, int], dict[int, float]] = defaultdict(dict)
        for row, (key, cells) in enumerate(zip(keys, self.shown, strict=True)):
            for column in higher_is_better:
                number = LEADING_NUMBER.match(cells[column])
                if number and key is not None:
                    rivals[key, column][row] = float(number[0].replace(",", ""))
        best = []
        for (_key, column), values in rivals.items():
            if len(values) > 1:
                winning = max(values.values()) if higher_is_better[column] else min(values.values())
                best += [(row, column) for row, value in values.items() if value == winning]
        return replace(self, best=sorted(best))

    @property
    def shown(self) -> list[list[str]]:
        """The rows, with each cell as text."""
        return [[_as_text(cell) for cell in row] for row in self.rows]

    def marked(self, escape: Callable[[str], str], emphasise: Callable[[str], str]) -> list[list[str]]:
        """The header and the rows, escaped. A best value is emphasised, and its interval is not."""
        rows = [[escape(cell) for cell in row] for row in self.shown]
        for row, column in self.best:
            value, space, rest = rows[row][column].partition(" ")
            rows[row][column] = emphasise(value) + space + rest
        return [[escape(name) for name in self.header], *rows]

    @property
    def page_rows(self) -> list[PageRow]:
        links = self.links or [""] * len(self.rows)
        best = set(self.best)
        rows = []
        for row, (link, (name, *cells)) in enumerate(zip(links, self.rows, strict=True)):
            page_cells = [page_cell(cell, (row, column) in best) for column, cell in enumerate(cells, 1)]
            rows.append(PageRow(link, _as_text(name), page_cells))
        return rows

    @property
    def csv(self) -> str:
        """An interval's two ends get columns of their own, and so does a figure's number of sentences."""
        header = []
        rows: list[list[Cell]] = [[] for _row in self.rows]
        for index, name in enumerate(self.header):
            column = [_without_details(row[index]) for row in self.rows]
            counts = [_count_of(row[index]) for row in self.rows]
            has_intervals = any(WITH_INTERVAL.fullmatch(str(cell)) for cell in column)
            has_counts = any(count is not None for count in counts)
            header += [name, f"{name} low", f"{name} high"] if has_intervals else [name]
            if has_counts:
                header.append(f"{name} n")
            for row, cell, count in zip(rows, column, counts, strict=True):
                row.extend(_value_low_high(cell) if has_intervals else [cell])
                if has_counts:
                    row.append(count)
        return delimited.to_csv([header, *([_for_spreadsheet(cell) for cell in row] for row in rows)])

    @property
    def markdown(self) -> str:
        """Cells are not padded, so that in a dataset card a changed figure changes only its own line."""
        header, *rows = self.marked(as_markdown, lambda value: f"**{value}**")
        alignments = ["---"] + ["--:"] * (len(header) - 1)
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, alignments, *rows))

    @property
    def latex(self) -> str:
        cells = self.marked(_as_latex, lambda value: rf"\textbf{{{value}}}")
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        alignments = "l" + "r" * (len(self.header) - 1)
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}",
            rf"\caption{{{_as_latex(self.title)}}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def decimal(value: float | None, places: int = 2) -> str | None:
    return None if value is None else f"{value:,.{places}f}"


def mean(total: float, count: int, places: int = 2) -> str | None:
    return decimal(total / count if count else None, places)


def percent(part: float, whole: float) -> str | None:
    return f"{part / whole:.2%}" if whole else None


def one_line(text: str) -> str:
    """Line breaks and control characters become spaces."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " for char in text)


def as_markdown(text: str) -> str:
    return one_line(text).translate(MARKDOWN_TRANSLATION)


def _as_latex(text: str) -> str:
    return one_line(text).translate(LATEX_TRANSLATION)


def _without_details(cell: Cell | Figure) -> Cell:
    return cell.text if isinstance(cell, Figure) else cell


def _count_of(cell: Cell | Figure) -> int | None:
    return cell.count if isinstance(cell, Figure) else None


def _as_text(cell: Cell | Figure) -> str:
    if isinstance(cell, Figure):
        return f"{_as_text(cell.text)} (n={cell.count:,})" if cell.count else _as_text(cell.text)
    if cell is None:
        return "–"
    return f"{cell:,}" if isinstance(cell, int) else cell


def page_cell(cell: Cell | Figure, is_best: bool = False) -> PageCell:
    value, _bracket, interval = _as_text(_without_details(cell)).partition(" [")
    return PageCell(value, interval.removesuffix("]"), is_best, cell if isinstance(cell, Figure) else None)


def _value_low_high(cell: Cell) -> Sequence[Cell]:
    if match := WITH_INTERVAL.fullmatch(str(cell)):
        return match.groups()
    return cell, None, None


def _for_spreadsheet(cell: Cell) -> Cell | float:
    """A figure goes to a spreadsheet as a number, so that a minus sign is not taken for a formula."""
    if isinstance(cell, str) and DECIMAL_NUMBER.fullmatch(cell):
        return float(cell.replace(",", ""))
    return cell
