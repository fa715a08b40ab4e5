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
    "·": r"$\cdot$",
    "↔": r"$\leftrightarrow$",
    "−": "$-$",
}
NUMBER = re.compile(r"[-+]?\d[\d,]*(?:\.\d+)?%?")
RANGED = re.compile(r"([-+\d.%]+) \[([-\d.%]+), ([-\d.%]+)\]")

Cell = str | int | None


@dataclass(frozen=True, slots=True)
class Table:
    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    links: Sequence[str] = ()  # on a page, where each row leads

    @property
    def shown(self) -> list[list[str]]:
        return [[_shown(cell) for cell in row] for row in self.rows]

    @property
    def on_a_page(self) -> list[tuple[str, str, list[tuple[str, str]]]]:
        """Each row's link and name, and its figures apart from their intervals."""
        return [
            (
                link,
                name,
                [(value, edges.removesuffix("]")) for value, _gap, edges in (cell.partition(" [") for cell in cells)],
            )
            for link, (name, *cells) in zip(self.links or [""] * len(self.rows), self.shown, strict=True)
        ]

    @property
    def csv(self) -> str:
        """An interval's two ends get columns of their own."""
        ranged = [any(RANGED.fullmatch(str(row[n])) for row in self.rows) for n in range(len(self.header))]

        def spread(cell: Cell, wide: bool) -> Sequence[Cell]:
            return found.groups() if (found := RANGED.fullmatch(str(cell))) else [cell, None, None] if wide else [cell]

        header = [
            f"{name}{end}"
            for name, wide in zip(self.header, ranged, strict=True)
            for end in (("", " low", " high") if wide else ("",))
        ]
        rows = ([_bare(part) for pair in zip(row, ranged, strict=True) for part in spread(*pair)] for row in self.rows)
        return delimited.lines([header, *rows])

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
        notes = (
            {"markdown": f"\n{as_markdown(self.note)}\n", "latex": f"% {_one_line(self.note)}\n"} if self.note else {}
        )
        return heads.get(form, "") + str(getattr(self, form)) + notes.get(form, "")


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
