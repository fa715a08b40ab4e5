"""Taking times, and printing figures."""

import time
from collections.abc import Callable

from tabulate import tabulate


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.monotonic()
    work(*arguments)
    return time.monotonic() - began


def cell(figure: float | str) -> str:
    if isinstance(figure, str):
        return figure
    if isinstance(figure, int) or figure >= 100:
        return f"{figure:,.0f}"
    return f"{figure:.2f}" if figure < 1 else f"{figure:.1f}"


def markdown_table(headers: list[str], rows: list[list[str]]) -> str:
    """The first column has the titles, and the others have figures."""
    alignment = ["left"] + ["right"] * (len(headers) - 1)
    return str(tabulate(rows, headers, tablefmt="pipe", colalign=alignment, disable_numparse=True))
