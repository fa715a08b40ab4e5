"""Loads the reviews that agreement is measured on: each person's last save before peers' answers were revealed."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from annotation import gate
from annotation.answers import labels_where
from annotation.models import Annotation, Kind, Status
from annotation.models.work import States
from corpus.base.batches import in_batches
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project
from corpus.text.records import Answer, AppliedLabel
from evaluation.agreement.items import RatedItem, Rating

COLUMNS = (
    "pk",
    "sentence_id",
    "author__username",
    "written_text",
    "labelled",
    "file_name",
    "draft_seen",
    "created_at",
    "sentence__spoken_text",
    "shown_draft__written_text",
    "sentence__state__draft__written_text",
)
# Add overlap and Reopen hide a sentence's answers again. Those that had been revealed go on counting. A new one counts
# only once it is revealed too, since a figure would give it away.
WAS_REVEALED = Q(sentence__state__peers_revealed=True) | Q(created_at__lte=F("sentence__state__hidden_again_at"))


def _counted_states(project: Any) -> States:
    return gate.sentences(project).exclude(status=Status.EXCLUDED)


def _counted_reviews() -> QuerySet[Annotation]:
    return Annotation.unfiltered.filter(WAS_REVEALED, kind=Kind.REVIEW, independent=True)


def _overlapped(states: States) -> QuerySet[Annotation, int]:
    by_sentence = _counted_reviews().filter(sentence__in=states.values("pk")).values("sentence")
    people = by_sentence.annotate(people=Count("author", distinct=True))
    return people.filter(people__gt=1).values_list("sentence", flat=True)


def items_of(project: Project, sentence_ids: Iterable[Any] | None = None) -> list[RatedItem]:
    """The project's sentences, or those among the given ones, that two or more people have reviewed independently.

    The ids may be a query.
    """
    states = _counted_states(project)
    if sentence_ids is not None:
        states = states.filter(pk__in=sentence_ids)
    reviews = _counted_reviews()
    overlapped_ids = _overlapped(states).order_by("sentence")
    items = []
    for batch in in_batches(overlapped_ids):
        rows = list(reviews.filter(sentence__in=batch).order_by("sentence", "pk").values_list(*COLUMNS, named=True))
        labels = labels_where(project.scheme, annotation__sentence__in=batch)
        for _sentence_id, saves in groupby(rows, lambda row: row.sentence_id):
            items.append(_item(saves, labels))
    return items


@compiled_query
def _label_rows(project: Any) -> QuerySet[Annotation, Any]:
    reviews = _counted_reviews().filter(sentence__in=_overlapped(_counted_states(project))).order_by("sentence", "pk")
    return reviews.values_list("sentence", "pk", "author", "labelled", "created_at", "labels__label")


def label_items_of(project: Project) -> list[RatedItem]:
    """The same items with nothing but their label sets and days, which are several times quicker to read."""

    @cache
    def rating(labelled: bool, label_ids: frozenset[int | None]) -> Rating:
        labels = (AppliedLabel(project.scheme.by_id[pk].code) for pk in label_ids if pk)
        return Rating("", Answer("", project.scheme.tidy(labels), labelled))

    items = []
    for sentence_id, rows in groupby(_label_rows(project.pk), itemgetter(0)):
        last_by_author = {}
        for (_pk, author, labelled, saved_at), label_rows in groupby(rows, itemgetter(1, 2, 3, 4)):
            last_by_author[author] = rating(labelled, frozenset(row[-1] for row in label_rows)), saved_at
        ratings, times = zip(*last_by_author.values(), strict=True)
        items.append(RatedItem(sentence_id, "", ratings, max(times).date()))
    return items


def _item(saves: Iterable[Any], labels: Mapping[int, tuple[AppliedLabel, ...]]) -> RatedItem:
    """From one sentence's saves, oldest first."""
    last_save_by_author = {save.author__username: save for save in saves}
    reviews = [last_save_by_author[author] for author in sorted(last_save_by_author)]
    ratings = tuple(_rating(review, labels.get(review.pk, ())) for review in reviews)
    first = reviews[0]
    shown_drafts = (review.shown_draft__written_text for review in reviews if review.shown_draft__written_text)
    draft = next(shown_drafts, first.sentence__state__draft__written_text)
    day = max(review.created_at for review in reviews).date()
    return RatedItem(first.sentence_id, first.sentence__spoken_text, ratings, day, draft)


def _rating(review: Any, labels: tuple[AppliedLabel, ...]) -> Rating:
    saw_draft: bool | None = review.shown_draft__written_text is not None
    if review.file_name or review.draft_seen:  # it was imported, or its author may have seen the draft elsewhere
        saw_draft = None
    return Rating(review.author__username, Answer(review.written_text, labels, review.labelled), saw_draft)
