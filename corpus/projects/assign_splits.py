"""Stores the sides that corpus.text.splits chooses."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Max, QuerySet

from corpus.base.batches import in_batches, weighed
from corpus.models import Document, Project, Sentence
from corpus.text.splits import Ratio, Unit, place

# The sentences that a filter picks, and the side that they get.
Change = tuple[QuerySet[Sentence], str]

UNITS_AT_ONCE = 40


def set_plan(project: Project, ratio: Ratio, seed: int, afresh: bool) -> None:
    """With `afresh`, every side that was not imported is forgotten."""
    own = Project.objects.filter(pk=project.pk)
    own.update(split_ratio=str(ratio), split_seed=seed, split_version=F("split_version") + 1)
    project.split_ratio, project.split_seed = str(ratio), seed
    for documents in weighed(
        Document.objects.filter(project=project).only("size") if afresh else [], attrgetter("size")
    ):
        with transaction.atomic():
            own.update(split_version=F("split_version") + 1)
            Sentence.unfiltered.filter(document__in=documents, split_given=False).exclude(split="").update(split="")


def has_chosen_splits(project: Project) -> bool:
    return Sentence.unfiltered.filter(document__project=project, split_given=False).exclude(split="").exists()


def splits_of(documents: Sequence[int]) -> dict[int, list[str]]:
    splits: dict[int, list[str]] = {pk: [] for pk in documents}
    assigned = Sentence.unfiltered.filter(document__in=documents).exclude(split="")
    for pk, split in assigned.values_list("document", "split").distinct().order_by("-split"):
        splits[pk].append(split)
    return splits


def assign_splits(project: Project, final_states: QuerySet[Any]) -> None:
    """Gives a side to each of the finals that has none.

    Sides are set up to a document's last final, and its later sentences follow that side when their turn
    comes. A lone interview that is released early can thus still be cut further on.
    """
    finals = Sentence.unfiltered.filter(state__in=final_states)
    while True:
        project.refresh_from_db(fields=["split_ratio", "split_seed", "split_version"])
        if all(_stored(project, changes) for changes in _changes(project, finals)):
            return


def _stored(project: Project, changes: Iterable[Change]) -> bool:
    """False if a rival has changed sides since these were chosen."""
    with transaction.atomic():
        unchanged = Project.objects.filter(pk=project.pk, split_version=project.split_version)
        if not unchanged.update(split_version=F("split_version") + 1):
            return False
        for sentences, split in changes:
            sentences.update(split=split)
    project.split_version += 1
    return True


def _changes(project: Project, finals: QuerySet[Sentence]) -> Iterator[list[Change]]:
    """In short batches, so that no reviewer waits. What splits together is in one batch."""
    planned = Counter(dict(finals.exclude(split="").values_list("split").annotate(Count("pk")).order_by()))
    running, documents = _document_units(project, finals)
    single, sentences = _sentence_units(project, finals.filter(split="", document__standalone=True))
    placed = place([*running, *single], planned, Ratio.parse(project.split_ratio), project.split_seed)
    for units in in_batches(running, UNITS_AT_ONCE):
        yield [one for unit in units for own in documents[unit.key] for one in _of_document(*own, placed[unit.key])]
    for units in in_batches(single):
        by_split: dict[str, list[int]] = defaultdict(list)
        for unit in units:
            by_split[placed[unit.key][unit.positions[0]]] += sentences[unit.key]
        yield [
            (Sentence.unfiltered.filter(pk__in=own), split)
            for split, ids in by_split.items()
            for own in in_batches(ids)
        ]


def _document_units(
    project: Project, finals: QuerySet[Sentence]
) -> tuple[list[Unit], dict[str, list[tuple[int, int]]]]:
    """A unit for each family of documents, and each one's documents with the position of their last final."""
    families = dict(Document.objects.of(project).filter(standalone=False).values_list("pk", "family"))
    family_sizes = Counter(families.values())
    earlier = dict(finals.exclude(split="").values_list("document").annotate(Count("pk")).order_by())
    assigned = Sentence.unfiltered.filter(document__project=project, document__standalone=False, retired=False).exclude(
        split=""
    )
    ends = assigned.values_list("document__family", "split").annotate(last=Max("position")).order_by("last")
    last_splits = {family: split for family, split, _last in ends}

    positions: dict[str, list[int]] = defaultdict(list)
    documents = defaultdict(list)
    rows = finals.filter(split="", document__standalone=False).order_by("document", "position")
    for document, group in groupby(rows.values_list("document", "position").iterator(), lambda row: row[0]):
        if family := families.get(document):
            positions[family] += [position for _document, position in group]
            documents[family].append((document, positions[family][-1]))
    units = [
        Unit(key, tuple(found), last_splits.get(key, ""), family_sizes[key] == 1, earlier.get(documents[key][0][0], 0))
        for key, found in positions.items()
    ]
    return units, documents


def _sentence_units(project: Project, waiting: QuerySet[Sentence]) -> tuple[list[Unit], dict[str, list[int]]]:
    """A unit for each standalone text, so that equal sentences never stand on both sides."""
    sentences = defaultdict(list)
    for pk, text in waiting.values_list("pk", "spoken_text").iterator():
        sentences[_key(text)].append(pk)
    splits = {}
    if sentences:
        assigned = Sentence.unfiltered.filter(document__project=project, document__standalone=True).exclude(split="")
        splits = {_key(text): split for text, split in assigned.values_list("spoken_text", "split").iterator()}
    return [Unit(key, tuple(ids), splits.get(key, "")) for key, ids in sentences.items()], sentences


def _key(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:24]


def _of_document(document: int, last: int, splits: dict[int, str]) -> Iterator[Change]:
    """A side runs from its first final up to the next side's."""
    waiting = Sentence.unfiltered.filter(document=document, position__lte=last, split="")
    (_first, split), *cuts = (next(run) for _split, run in groupby(splits.items(), lambda pair: pair[1]))
    for position, later in reversed(cuts):
        yield waiting.filter(position__gte=position), later
    yield waiting, split
