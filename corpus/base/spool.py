"""Keeps what a large import or release has read on disk, until its turn comes."""

import os
import pickle
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache, partial
from operator import attrgetter
from typing import IO, Any, Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.places: list[int] = []

    def add(self, item: T) -> Callable[[], T]:
        """Returns what reads the item back."""
        self.places.append(self.file.seek(0, os.SEEK_END))
        _Pickler(self.file).dump(item)
        return partial(self._at, self.places[-1])

    def __iter__(self) -> Iterator[T]:
        return map(self._at, self.places)

    def _at(self, place: int) -> T:
        self.file.seek(place)
        item: T = pickle.load(self.file)
        return item


class _Pickler(pickle.Pickler):
    """Left to itself, a frozen dataclass looks its fields up anew for each instance, which takes most of the time."""

    def reducer_override(self, value: Any) -> Any:
        arguments = _arguments_of(type(value))  # type: ignore[arg-type]
        return (type(value), arguments(value)) if arguments else NotImplemented


@cache
def _arguments_of(kind: type) -> Callable[[Any], tuple[Any, ...]] | None:
    return attrgetter(*(field.name for field in fields(kind))) if is_dataclass(kind) else None
