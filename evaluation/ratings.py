"""Loads the reviews that agreement is measured on: each person's last save before a sentence was unveiled."""

from itertools import groupby

from django.db.models import Count

from annotation.answers import answer_of
from annotation.models import Annotation, Kind, SentenceState, Status
from annotation.visibility import VEILED
from corpus.batches import BATCH_SIZE
from corpus.models import Project
from evaluation.agreement import Item, Rating


def items_of(project: Project) -> list[Item]:
    counted = SentenceState.objects.of(project).exclude(VEILED).exclude(status=Status.EXCLUDED)
    independent = Annotation.objects.filter(kind=Kind.REVIEW, independent=True)
    shared = independent.filter(sentence__in=counted.values("pk")).values("sentence")
    shared = shared.annotate(people=Count("author", distinct=True)).filter(people__gt=1).order_by()
    rows = independent.filter(sentence__in=shared.values("sentence")).order_by("sentence", "pk")
    rows = rows.select_related("author", "sentence__state__draft", "shown_draft").prefetch_related("marks")
    items = []
    for _pk, group in groupby(rows.iterator(BATCH_SIZE), lambda row: row.sentence_id):
        last = sorted({str(row.author): row for row in group}.items())
        sentence = last[0][1].sentence
        ratings = tuple(
            Rating(name, answer_of(row, project.scheme), None if row.file_name else row.shown_draft_id is not None)
            for name, row in last
        )
        draft = next((row.shown_draft for _name, row in last if row.shown_draft), sentence.state.draft)
        day = max(row.created_at for _name, row in last).date()
        items.append(Item(sentence.pk, sentence.spoken_text, ratings, day, draft.written_text if draft else None))
    return items
