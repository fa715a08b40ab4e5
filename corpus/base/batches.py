"""Large writes go in short batches, so that no reviewer waits for one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

BATCH_SIZE = 500

T = TypeVar("T")


def in_batches(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def in_weighted_batches(items: Iterable[T], weight: Callable[[T], int], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    """Batches by weight: each ends with the item that brings its total to `size`."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= size:
            yield batch
            batch = []
            total = 0
    if batch:
        yield batch
