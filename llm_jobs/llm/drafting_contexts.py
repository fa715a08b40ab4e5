"""The contexts that a drafter gets: an earlier sentence appears as its final, else its draft, else as spoken."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q

from annotation import gate
from corpus.models import Project
from corpus.text.context import MODES, Context, DocumentSentence, context_of

# No model takes more, and reading a longer document for each of its sentences would take quadratic time.
WIDEST_REACH = 2_000
FIELDS = (
    *("sentence__document", "pk", "sentence__position", "sentence__spoken_text", "sentence__given"),
    *("final__written_text", "draft__written_text", "exclusion__reason"),
)


class Place(NamedTuple):
    sentence: int
    position: int
    document: int
    standalone: bool


PLACE_FIELDS = ("pk", "sentence__position", "sentence__document", "sentence__document__standalone")


def contexts_for(project: Project, places: Sequence[Place], mode: str, drafts: bool = True) -> dict[int, Context]:
    """By sentence id. A sentence that has been replaced or is withheld has none."""
    gate.stamp(project)
    reach = MODES[mode].reach
    reach = WIDEST_REACH if reach is None else reach
    spans: dict[int, list[list[int]]] = defaultdict(list)
    for place in sorted(places, key=lambda place: place.position):
        margin = 0 if place.standalone else reach
        own = spans[place.document]
        if own and place.position - margin <= own[-1][1] + 1:
            own[-1][1] = place.position + margin
        else:
            own.append([place.position - margin, place.position + margin])
    near = (Q(sentence__document=pk, sentence__position__range=span) for pk, own in spans.items() for span in own)
    rows = gate.counted(project).filter(Q(*near, Q(pk__in=[]), _connector=Q.OR)).in_order().values_list(*FIELDS)
    lines: dict[int, list[DocumentSentence]] = defaultdict(list)
    index = {}
    for document, pk, position, spoken, given, final, draft, excluded in rows:
        line = gate.context_line(project, position, spoken, final or (draft if drafts else None), "", excluded, given)
        if not line.sensitive:
            index[pk] = len(lines[document])
        lines[document].append(line)
    return {
        place.sentence: context_of(lines[place.document], index[place.sentence], place.standalone, mode)
        for place in places
        if place.sentence in index
    }
