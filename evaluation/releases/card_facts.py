"""What the dataset card says of the review, read once so that its two languages give the same figures."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from annotation import gate
from annotation.documents.context_speakers import NOT_THE_SUBJECT
from annotation.models import SETTLED_BY_RULE, Annotation, Kind, Status
from annotation.models.work import States, of_judged_final
from annotation.reviewing import settlements
from corpus.models import Project
from corpus.projects import guidelines
from evaluation.agreement import measures, ratings


@dataclass(frozen=True, slots=True)
class ReviewFacts:
    finals: dict[str, int]  # their "total", and how many were reached in each way
    reviewer_count: int
    guideline_version: int  # 0 until a lead has written one
    has_guideline: bool
    # Of the sentences that the rule settled: how many seniors ruled on, and how many of those they overruled.
    settled_sample: tuple[int, int] | None
    agreement: dict[str, Any]


def read(project: Project, subject_only: bool) -> ReviewFacts:
    finals = gate.sentences(project).filter(status=Status.FINAL)
    items = ratings.items_of(project)
    if subject_only:
        finals = finals.exclude(NOT_THE_SUBJECT)
        other_ids = set(gate.counted(project).filter(NOT_THE_SUBJECT).values_list("pk", flat=True))
        items = [item for item in items if item.id not in other_ids]
    counts = _count_finals(finals)
    settled_sample = None
    if counts["settled"]:
        sample = settlements.sample_result(project, finals)
        settled_sample = (sample.ruled, sample.overruled)
    guideline = guidelines.current(project)
    return ReviewFacts(
        finals=counts,
        reviewer_count=_count_reviewers(finals),
        guideline_version=guideline.version,
        has_guideline=bool(guideline.text),
        settled_sample=settled_sample,
        agreement=measures.headline(items, project.scheme),
    )


def _count_finals(finals: States) -> dict[str, int]:
    reviews = Annotation.unfiltered.filter(
        sentence=OuterRef("pk"), kind=Kind.REVIEW, pk__gt=OuterRef("set_aside_up_to")
    )
    reviews_with_draft = reviews.filter(Q(draft_seen=True) | Q(shown_draft__isnull=False))
    judged = finals.alias(
        judged_kind=of_judged_final("kind"),
        judged_by=of_judged_final("author"),
        is_repeated=of_judged_final("from_earlier_answer"),
    )
    return judged.aggregate(
        total=Count("pk"),
        overlapped=Count("pk", filter=Q(passes__gt=1)),
        without_draft=Count("pk", filter=Q(~Exists(reviews_with_draft), blind=True)),
        repeated=Count("pk", filter=Q(is_repeated=True)),
        with_second_round=Count("pk", filter=Q(second_round=True)),
        ruled=Count("pk", filter=Q(judged_kind=Kind.RULING, judged_by__isnull=False)),
        settled=Count("pk", filter=SETTLED_BY_RULE),
        imported=Count("pk", filter=Q(judged_by__isnull=True)),
        in_bulk=Count("pk", filter=Q(final__in_bulk=True)),
    )


def _count_reviewers(finals: States) -> int:
    annotations = Annotation.unfiltered.filter(
        sentence__in=finals.values("pk"), kind__in=[Kind.REVIEW, Kind.SECOND_ROUND, Kind.RULING], in_bulk=False
    )
    return annotations.exclude(author=None).values("author").distinct().count()
