"""A table of figures, and its forms for a page, a spreadsheet, a README and a paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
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
    "–": "--",
    "·": r"$\cdot$",
    "↔": r"$\leftrightarrow$",
    "−": "$-$",
}
DECIMAL_NUMBER = re.compile(r"[-+]?\d[\d,]*\.\d+")
WITH_INTERVAL = re.compile(r"([-+\d.%]+) \[([-\d.%]+), ([-\d.%]+)\]")

Cell = str | int | None


class PageCell(NamedTuple):
    value: str
    interval: str  # without its brackets, or empty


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
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    links: Sequence[str] = ()  # on a page, where each row leads

    @property
    def shown(self) -> list[list[str]]:
        """The rows, with each cell as text."""
        return [[_as_text(cell) for cell in row] for row in self.rows]

    @property
    def page_rows(self) -> list[PageRow]:
        links = self.links or [""] * len(self.rows)
        return [
            PageRow(link, name, [_page_cell(cell) for cell in cells])
            for link, (name, *cells) in zip(links, self.shown, strict=True)
        ]

    @property
    def csv(self) -> str:
        """An interval's two ends get columns of their own."""
        header = []
        rows: list[list[Cell]] = [[] for _row in self.rows]
        for index, name in enumerate(self.header):
            column = [row[index] for row in self.rows]
            has_intervals = any(WITH_INTERVAL.fullmatch(str(cell)) for cell in column)
            header += [name, f"{name} low", f"{name} high"] if has_intervals else [name]
            for row, cell in zip(rows, column, strict=True):
                row.extend(_value_low_high(cell) if has_intervals else [cell])
        return delimited.to_csv([header, *([_for_spreadsheet(cell) for cell in row] for row in rows)])

    @property
    def markdown(self) -> str:
        """Cells are not padded, so that in a dataset card a changed figure changes only its own line."""
        header, *rows = ([as_markdown(cell) for cell in row] for row in (self.header, *self.shown))
        alignments = ["---"] + ["--:"] * (len(header) - 1)
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, alignments, *rows))

    @property
    def latex(self) -> str:
        header, *rows = (" & ".join(map(_as_latex, row)) + r" \\" for row in (self.header, *self.shown))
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
    return "".join(char if char.isprintable() else " " for char in text)


def as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", one_line(text))


def _as_latex(text: str) -> str:
    return "".join(LATEX_ESCAPES.get(char, char) for char in one_line(text))


def _as_text(cell: Cell) -> str:
    if cell is None:
        return "–"
    return f"{cell:,}" if isinstance(cell, int) else cell


def _page_cell(text: str) -> PageCell:
    value, _bracket, interval = text.partition(" [")
    return PageCell(value, interval.removesuffix("]"))


def _value_low_high(cell: Cell) -> Sequence[Cell]:
    if match := WITH_INTERVAL.fullmatch(str(cell)):
        return match.groups()
    return cell, None, None


def _for_spreadsheet(cell: Cell) -> Cell | float:
    """A figure goes to a spreadsheet as a number, so that a minus sign is not taken for a formula."""
    if isinstance(cell, str) and DECIMAL_NUMBER.fullmatch(cell):
        return float(cell.replace(",", ""))
    return cell
