"""The types of a JSON file's columns, as a dataset card declares them.

Left to guess, `datasets` takes them from the first rows, and fails on a later split whose lists are not all empty.
"""

from itertools import chain, repeat
from types import NoneType
from typing import Any

ROWS_AT_ONCE = 200
ANY = "json"
DTYPES = {str: "string", bool: "bool", int: "int64", float: "float64"}

# None while only nulls were seen; a dtype; a list of one shape; or a dict of shapes.
Shape = Any


class ShapeFinder:
    """Finds the narrowest shape that holds all the rows. For speed it takes many at a time, column by column."""

    def __init__(self) -> None:
        self._shape: Shape = None
        self._waiting: list[dict[str, Any]] = []

    def add(self, row: dict[str, Any]) -> None:
        self._waiting.append(row)
        if len(self._waiting) >= ROWS_AT_ONCE:
            self.shape()

    def shape(self) -> Shape:
        self._shape = _widened(self._shape, self._waiting)
        self._waiting = []
        return self._shape


def _widened(shape: Shape, values: list[Any]) -> Shape:
    """The narrowest shape that holds both the values so far and these."""
    types = set(map(type, values)) - {NoneType}
    if not types:
        return shape
    if all(issubclass(each, dict) for each in types) and isinstance(shape, dict | None):
        rows = list(filter(None, values))
        columns = dict(shape or {})
        for key in dict.fromkeys(chain.from_iterable(rows)):
            columns[key] = _widened(columns.get(key), list(map(dict.get, rows, repeat(key))))
        return columns
    if all(issubclass(each, list) for each in types) and isinstance(shape, list | None):
        (element_shape,) = shape or [None]
        return [_widened(element_shape, list(chain.from_iterable(filter(None, values))))]
    if isinstance(shape, dict | list):
        return ANY
    dtypes = {shape, *(DTYPES.get(each, ANY) for each in types)} - {None}
    if dtypes == {"int64", "float64"}:
        return "float64"
    return dtypes.pop() if len(dtypes) == 1 else ANY


def declare(shape: dict[str, Shape]) -> list[dict[str, Any]]:
    """The card's `features` for rows of this shape."""
    return [{"name": name, **_feature_type(column_shape)} for name, column_shape in shape.items()]


def _feature_type(shape: Shape) -> dict[str, Any]:
    if isinstance(shape, list):
        (element_shape,) = shape
        element = _feature_type(element_shape)
        return {"list": element.get("dtype") or element.get("struct") or element}
    if isinstance(shape, dict):
        return {"struct": declare(shape)} if shape else {"dtype": ANY}
    return {"dtype": shape or "string"}
