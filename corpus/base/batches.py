"""Large writes go in short batches, so that no reviewer waits for one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

BATCH_SIZE = 500

T = TypeVar("T")


def in_batches(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def weighed(items: Iterable[T], weight: Callable[[T], int]) -> Iterator[list[T]]:
    """Each batch ends with the item that takes it to the usual size."""
    batch, total = list[T](), 0
    for item in items:
        batch.append(item)
        if (total := total + weight(item)) >= BATCH_SIZE:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
