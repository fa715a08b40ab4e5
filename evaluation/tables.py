"""A table of figures, and its forms for a spreadsheet, a README, a paper and a terminal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from corpus.formats import delimited

LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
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
}
NUMBER = re.compile(r"[-+]?\d[\d,]*(?:\.\d+)?%?")

Cell = str | int | None


@dataclass(frozen=True, slots=True)
class Table:
    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def shown(self) -> list[list[str]]:
        return [[_shown(cell) for cell in row] for row in self.rows]

    @property
    def csv(self) -> str:
        return delimited.lines([self.header, *([_bare(cell) for cell in row] for row in self.rows)])

    @property
    def markdown(self) -> str:
        rule = ["---", *["--:"] * (len(self.header) - 1)]
        rows = [[*map(as_markdown, self.header)], rule, *([*map(as_markdown, row)] for row in self.shown)]
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    @property
    def latex(self) -> str:
        header, *rows = (" & ".join(map(_as_latex, row)) + r" \\" for row in (self.header, *self.shown))
        lines = [r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}", r"\hline"]
        lines += [header, r"\hline", *rows, r"\hline", r"\end{tabular}", rf"\caption{{{_as_latex(self.title)}}}"]
        return "\n".join([*lines, r"\end{table}", ""])

    @property
    def text(self) -> str:
        rows = [[_one_line(cell) for cell in row] for row in (self.header, *self.shown)]
        widths = [max(cell_len(row[column]) for row in rows) for column in range(len(self.header))]
        lines = []
        for first, *rest in rows:
            padded = (" " * (width - cell_len(cell)) + cell for cell, width in zip(rest, widths[1:], strict=True))
            lines.append("  ".join([first + " " * (widths[0] - cell_len(first)), *padded]).rstrip())
        return "\n".join(filter(None, [self.title, *lines, self.note])) + "\n"

    def written_as(self, form: str) -> str:
        """With its title, for a command that prints several."""
        heads = {"markdown": f"## {as_markdown(self.title)}\n\n", "csv": delimited.lines([[self.title]])}
        return heads.get(form, "") + str(getattr(self, form))


FORMS = ("text", "markdown", "csv", "latex")


def decimal(value: float | None, places: int = 2) -> str | None:
    return None if value is None else f"{value:,.{places}f}"


def mean(total: float, count: int, places: int = 2) -> str | None:
    return decimal(total / count if count else None, places)


def percent(part: float, whole: float) -> str | None:
    return f"{part / whole:.2%}" if whole else None


def as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", _one_line(text))


def _as_latex(text: str) -> str:
    return "".join(LATEX.get(char, char) for char in _one_line(text))


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _shown(cell: Cell) -> str:
    return "–" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


def _bare(cell: Cell) -> Cell | float:
    """A figure goes to a spreadsheet as a number, so that a minus sign is not taken for a formula."""
    figure = isinstance(cell, str) and NUMBER.fullmatch(cell) and "." in cell and "%" not in cell
    return float(str(cell).replace(",", "")) if figure else cell
