"""The types of a JSON file's columns, as a dataset card declares them.

Left to guess, `datasets` takes them from the first rows, and fails on a later split whose lists are not all empty.
"""

from typing import Any

ANY = "json"
DTYPES = {str: "string", bool: "bool", int: "int64", float: "float64"}

# None while only nulls were seen; a dtype; a list of one shape; or a dict of shapes.
Shape = Any


def widen(shape: Shape, value: Any) -> Shape:
    """The narrowest shape that holds both the values so far and this one. Lists and dicts are changed in place."""
    if value is None or shape == ANY:
        return shape
    if isinstance(value, dict):
        return _widen_dict({} if shape is None else shape, value)
    if isinstance(value, list):
        return _widen_list([None] if shape is None else shape, value)
    dtype = DTYPES.get(type(value), ANY)
    if shape is None or shape == dtype:
        return dtype
    if (shape, dtype) in (("int64", "float64"), ("float64", "int64")):
        return "float64"
    return ANY


def _widen_dict(shape: Shape, row: dict[str, Any]) -> Shape:
    if not isinstance(shape, dict):
        return ANY
    for key, value in row.items():
        # Most values are of the type seen before, and this runs for every value of a release.
        if key in shape and (value is None or shape[key] == DTYPES.get(type(value), ANY)):
            continue
        shape[key] = widen(shape.get(key), value)
    return shape


def _widen_list(shape: Shape, values: list[Any]) -> Shape:
    if not isinstance(shape, list):
        return ANY
    for value in values:
        shape[0] = widen(shape[0], value)
    return shape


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
