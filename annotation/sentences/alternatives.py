"""The other versions that a ruling has found acceptable. With the final they are a sentence's references.

A ruling holds only their ids, so they follow whatever happens to those annotations.
"""

from collections.abc import Iterable, Mapping

from annotation.models import Annotation
from corpus.base.batches import in_batches


def texts_by_id(id_lists: Iterable[list[int] | None]) -> dict[int, str]:
    """The rewrites of the alternatives of many rulings. It makes no query if there are none."""
    texts: dict[int, str] = {}
    for batch in in_batches(pk for ids in id_lists if ids for pk in ids):
        texts.update(Annotation.unfiltered.filter(pk__in=batch).values_list("pk", "written_text"))
    return texts


def of_final(final: Annotation | None) -> tuple[str, ...]:
    ids = final.alternatives if final else None
    return texts_of(ids, texts_by_id([ids]))


def texts_of(ids: list[int] | None, texts: Mapping[int, str]) -> tuple[str, ...]:
    """One ruling's. An erasure may have deleted them since the ruling was read."""
    return tuple(texts[pk] for pk in ids if pk in texts) if ids else ()
