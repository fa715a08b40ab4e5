"""Translating and shortening messages. Text logic may not import Django, so the app sets `translator` at start."""

from collections.abc import Callable, Sequence
from functools import reduce

translator: Callable[[str], str] = str


def _(text: str, /, **values: object) -> str:
    """The text in the reader's language, with its {placeholders} filled."""
    return translator(text).format(**values)


def excerpt(value: object, length: int = 40) -> str:
    """A user's value, made short and printable enough to quote in a one-line message."""
    text = "".join(char if char.isprintable() else " " for char in str(value)[: length + 1])
    return text if len(text) <= length else text[:length] + "…"


def short_list(names: Sequence[str], most: int = 5) -> str:
    """The first few names as a list, with an ellipsis if there are more."""
    listed = [*names[:most], "…"] if len(names) > most else names
    return reduce(lambda first, second: _("{first}, {second}", first=first, second=second), listed) if listed else ""
