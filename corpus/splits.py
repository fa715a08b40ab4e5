"""Stores the sides that corpus.splitting chooses."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Max, QuerySet

from corpus.batches import in_batches, weighed
from corpus.models import Document, Project, Sentence
from corpus.splitting import Ratio, Unit, place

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
            Sentence.unfiltered.filter(document__in=documents, side_given=False).exclude(side="").update(side="")


def has_chosen_sides(project: Project) -> bool:
    return Sentence.unfiltered.filter(document__project=project, side_given=False).exclude(side="").exists()


def sides_of(documents: Sequence[int]) -> dict[int, list[str]]:
    sides: dict[int, list[str]] = {pk: [] for pk in documents}
    sided = Sentence.unfiltered.filter(document__in=documents).exclude(side="")
    for pk, side in sided.values_list("document", "side").distinct().order_by("-side"):
        sides[pk].append(side)
    return sides


def assign_sides(project: Project, final_states: QuerySet[Any]) -> None:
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
        for sentences, side in changes:
            sentences.update(side=side)
    project.split_version += 1
    return True


def _changes(project: Project, finals: QuerySet[Sentence]) -> Iterator[list[Change]]:
    """In short batches, so that no reviewer waits. What splits together is in one batch."""
    settled = Counter(dict(finals.exclude(side="").values_list("side").annotate(Count("pk")).order_by()))
    running, documents = _document_units(project, finals)
    single, sentences = _sentence_units(project, finals.filter(side="", document__standalone=True))
    placed = place([*running, *single], settled, Ratio.parse(project.split_ratio), project.split_seed)
    for units in in_batches(running, UNITS_AT_ONCE):
        yield [one for unit in units for own in documents[unit.key] for one in _of_document(*own, placed[unit.key])]
    for units in in_batches(single):
        by_side: dict[str, list[int]] = defaultdict(list)
        for unit in units:
            by_side[placed[unit.key][unit.positions[0]]] += sentences[unit.key]
        yield [
            (Sentence.unfiltered.filter(pk__in=own), side) for side, ids in by_side.items() for own in in_batches(ids)
        ]


def _document_units(
    project: Project, finals: QuerySet[Sentence]
) -> tuple[list[Unit], dict[str, list[tuple[int, int]]]]:
    """A unit for each family of documents, and each one's documents with the position of their last final."""
    families = dict(Document.objects.of(project).filter(standalone=False).values_list("pk", "family"))
    family_sizes = Counter(families.values())
    earlier = dict(finals.exclude(side="").values_list("document").annotate(Count("pk")).order_by())
    sided = Sentence.unfiltered.filter(document__project=project, document__standalone=False, retired=False).exclude(
        side=""
    )
    ends = sided.values_list("document__family", "side").annotate(last=Max("position")).order_by("last")
    last_sides = {family: side for family, side, _last in ends}

    positions: dict[str, list[int]] = defaultdict(list)
    documents = defaultdict(list)
    rows = finals.filter(side="", document__standalone=False).order_by("document", "position")
    for document, group in groupby(rows.values_list("document", "position").iterator(), lambda row: row[0]):
        if family := families.get(document):
            positions[family] += [position for _document, position in group]
            documents[family].append((document, positions[family][-1]))
    units = [
        Unit(key, tuple(found), last_sides.get(key, ""), family_sizes[key] == 1, earlier.get(documents[key][0][0], 0))
        for key, found in positions.items()
    ]
    return units, documents


def _sentence_units(project: Project, waiting: QuerySet[Sentence]) -> tuple[list[Unit], dict[str, list[int]]]:
    """A unit for each standalone text, so that equal sentences never stand on both sides."""
    sentences = defaultdict(list)
    for pk, text in waiting.values_list("pk", "spoken_text").iterator():
        sentences[_key(text)].append(pk)
    sides = {}
    if sentences:
        sided = Sentence.unfiltered.filter(document__project=project, document__standalone=True).exclude(side="")
        sides = {_key(text): side for text, side in sided.values_list("spoken_text", "side").iterator()}
    return [Unit(key, tuple(ids), sides.get(key, "")) for key, ids in sentences.items()], sentences


def _key(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:24]


def _of_document(document: int, last: int, sides: dict[int, str]) -> Iterator[Change]:
    """A side runs from its first final up to the next side's."""
    waiting = Sentence.unfiltered.filter(document=document, position__lte=last, side="")
    (_first, side), *cuts = (next(run) for _side, run in groupby(sides.items(), lambda pair: pair[1]))
    for position, later in reversed(cuts):
        yield waiting.filter(position__gte=position), later
    yield waiting, side
