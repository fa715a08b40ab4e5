"""The types of a JSON file's columns, as a dataset card declares them.

Left to guess, `datasets` takes them from the first rows, and fails on a later split whose lists are not all empty.
"""

from typing import Any

ANY = "json"
SCALARS = {str: "string", bool: "bool", int: "int64", float: "float64"}

# None while only nulls were seen; a dtype; a list of one shape; or a dict of shapes.
Shape = Any


def widened(shape: Shape, value: Any) -> Shape:
    """The narrowest shape that holds both what this one did and the value."""
    if value is None or shape == ANY:
        return shape
    if isinstance(value, dict) and isinstance(shape := {} if shape is None else shape, dict):
        for key, inner in value.items():
            known = shape.get(key, ...)
            if known is ... or not (inner is None or known == SCALARS.get(type(inner), ...)):  # most are as before
                shape[key] = widened(shape.get(key), inner)
        return shape
    if isinstance(value, list) and isinstance(shape := [None] if shape is None else shape, list):
        for inner in value:
            shape[0] = widened(shape[0], inner)
        return shape
    own = SCALARS.get(type(value), ANY)
    if shape is None or shape == own:
        return own
    return "float64" if isinstance(shape, str) and {shape, own} == {"int64", "float64"} else ANY


def declared(shape: dict[str, Shape]) -> list[dict[str, Any]]:
    return [{"name": name, **_typed(inner)} for name, inner in shape.items()]


def _typed(shape: Shape) -> dict[str, Any]:
    if isinstance(shape, list):
        inner = _typed(shape[0])
        return {"list": inner.get("dtype") or inner.get("struct") or inner}
    if isinstance(shape, dict):
        return {"struct": declared(shape)} if shape else {"dtype": ANY}
    return {"dtype": shape or "string"}
