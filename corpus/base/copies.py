"""Copies of dataclasses, for code that makes one for every sentence. The fields of each class are looked up once."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

T = TypeVar("T")


def changed(original: T, /, **changes: Any) -> T:
    """As `dataclasses.replace`, in half the time. The constructor must take all the fields, in their order."""
    cls: type = type(original)
    get_fields = field_getter(cls)
    assert get_fields
    values = list(get_fields(original))
    positions = _positions(cls)
    for name, value in changes.items():
        values[positions[name]] = value
    copy: T = cls(*values)
    return copy


@cache
def field_getter(cls: type) -> Callable[[Any], tuple[Any, ...]] | None:
    """For a dataclass with several fields, a function that gives their values."""
    return attrgetter(*_positions(cls)) if is_dataclass(cls) else None


@cache
def _positions(cls: type) -> dict[str, int]:
    return {field.name: position for position, field in enumerate(fields(cls))}
