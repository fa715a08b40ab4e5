"""Loads the reviews that agreement is measured on: each person's last save before a sentence was unveiled."""

from collections.abc import Sequence
from itertools import groupby

from django.db.models import Count, F, Q

from annotation import gate
from annotation.answers import labels_where
from annotation.models import Annotation, Kind, Status
from corpus.base.batches import in_batches
from corpus.models import Project
from corpus.text.records import Answer
from evaluation.agreement.measures import Item, Rating

FIELDS = ("pk", "sentence_id", "author__username", "written_text", "labelled", "file_name", "draft_seen", "created_at")
TEXTS = ("sentence__spoken_text", "shown_draft__written_text", "sentence__state__draft__written_text")
# Add overlap and Reopen hide a sentence's answers again. Those that had been unveiled go on counting, and a
# newcomer's waits for the next unveiling, since a figure would give it away.
WAS_REVEALED = Q(sentence__state__peers_revealed=True) | Q(created_at__lte=F("sentence__state__hidden_again_at"))


def items_of(project: Project, only: Sequence[int] | None = None) -> list[Item]:
    counted = gate.sentences(project).exclude(status=Status.EXCLUDED)
    counted = counted if only is None else counted.filter(pk__in=only)
    independent = Annotation.unfiltered.filter(WAS_REVEALED, kind=Kind.REVIEW, independent=True)
    shared = independent.filter(sentence__in=counted.values("pk")).values("sentence")
    shared = shared.annotate(people=Count("author", distinct=True)).filter(people__gt=1).order_by("sentence")
    items = []
    for sentences in in_batches(shared.values_list("sentence", flat=True)):
        own = independent.filter(sentence__in=sentences).order_by("sentence", "pk")
        rows = list(own.values_list(*FIELDS, *TEXTS, named=True))
        labels = labels_where(project.scheme, annotation__sentence__in=sentences)
        for pk, group in groupby(rows, lambda row: row.sentence_id):
            last = [row for _name, row in sorted({row.author__username: row for row in group}.items())]
            ratings = tuple(
                Rating(
                    row.author__username,
                    Answer(row.written_text, labels.get(row.pk, ()), row.labelled),
                    None if row.file_name or row.draft_seen else row.shown_draft__written_text is not None,
                )
                for row in last
            )
            shown = filter(None, (row.shown_draft__written_text for row in last))
            draft = next(shown, last[0].sentence__state__draft__written_text)
            day = max(row.created_at for row in last).date()
            items.append(Item(pk, last[0].sentence__spoken_text, ratings, day, draft))
    return items
