"""Stores the sides that corpus.splitting chooses."""

import hashlib
from collections import Counter, defaultdict
from itertools import groupby

from django.db import transaction
from django.db.models import Count, Max, QuerySet

from corpus.batches import in_batches
from corpus.models import Document, Project, Sentence
from corpus.splitting import Ratio, Unit, place


def set_plan(project: Project, ratio: Ratio, seed: int, afresh: bool) -> None:
    """With `afresh`, every side that was not imported is forgotten."""
    with transaction.atomic():
        project.split_ratio, project.split_seed = str(ratio), seed
        project.save(update_fields=["split_ratio", "split_seed"])
        if afresh:
            Sentence.objects.filter(document__project=project, side_given=False).exclude(side="").update(side="")


def assign_sides(project: Project, finals: QuerySet[Sentence]) -> None:
    """Gives a side to each of the finals that has none.

    Sides are set up to a document's last final, and its later sentences follow that side when their turn
    comes. A lone interview that is released early can thus still be cut further on.
    """
    with transaction.atomic():
        project.lock()
        project.refresh_from_db(fields=["split_ratio", "split_seed"])
        settled = Counter(dict(finals.exclude(side="").values_list("side").annotate(Count("pk")).order_by()))
        waiting = finals.filter(side="")
        running, documents = _document_units(project, finals)
        single, sentences = _sentence_units(project, waiting.filter(document__standalone=True))
        placed = place([*running, *single], settled, Ratio.parse(project.split_ratio), project.split_seed)
        for unit in running:
            for document, last in documents[unit.key]:
                _store(document, last, placed[unit.key])
        by_side: dict[str, list[int]] = defaultdict(list)
        for unit in single:
            by_side[placed[unit.key][unit.positions[0]]] += sentences[unit.key]
        for side, ids in by_side.items():
            for chunk in in_batches(ids):
                Sentence.objects.filter(pk__in=chunk).update(side=side)


def _document_units(
    project: Project, finals: QuerySet[Sentence]
) -> tuple[list[Unit], dict[str, list[tuple[int, int]]]]:
    """A unit for each family of documents, and each one's documents with the position of their last final."""
    families = dict(Document.objects.of(project).filter(standalone=False).values_list("pk", "family"))
    family_sizes = Counter(families.values())
    earlier = dict(finals.exclude(side="").values_list("document").annotate(Count("pk")).order_by())
    sided = Sentence.objects.filter(document__project=project, document__standalone=False, retired=False).exclude(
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
        sided = Sentence.objects.filter(document__project=project, document__standalone=True).exclude(side="")
        sides = {_key(text): side for text, side in sided.values_list("spoken_text", "side").iterator()}
    return [Unit(key, tuple(ids), sides.get(key, "")) for key, ids in sentences.items()], sentences


def _key(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:24]


def _store(document: int, last: int, sides: dict[int, str]) -> None:
    """A side runs from its first final up to the next side's."""
    waiting = Sentence.objects.filter(document=document, position__lte=last, side="")
    (_first, side), *cuts = (next(run) for _side, run in groupby(sides.items(), lambda pair: pair[1]))
    for position, later in reversed(cuts):
        waiting.filter(position__gte=position).update(side=later)
    waiting.update(side=side)
