"""A list kept in a temporary file, so that a large import or release need not hold all its documents in memory."""

import os
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, Generic, TypeVar

from corpus.base.copies import field_getter

T = TypeVar("T")


class Spool(Generic[T]):
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.offsets: list[int] = []

    def add(self, item: T) -> Callable[[], T]:
        """Stores the item, and returns a function that reads it back."""
        offset = self.file.seek(0, os.SEEK_END)
        self.offsets.append(offset)
        _Pickler(self.file).dump(item)
        return partial(self._read_at, offset)

    def __iter__(self) -> Iterator[T]:
        return map(self._read_at, self.offsets)

    def _read_at(self, offset: int) -> T:
        self.file.seek(offset)
        item: T = pickle.load(self.file)
        return item


class _Pickler(pickle.Pickler):
    """Looks a dataclass's fields up once. By default that is done for each instance, and takes most of the time."""

    def reducer_override(self, value: Any) -> Any:
        get_fields = field_getter(type(value))  # type: ignore[arg-type]
        return (type(value), get_fields(value)) if get_fields else NotImplemented
