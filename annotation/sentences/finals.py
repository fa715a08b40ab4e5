"""When a sentence became final, and whose work its final is. The Overview counts by these, and lists filter by them."""

from django.db.models import Case, OuterRef, QuerySet, Subquery, When

from annotation.models import Annotation, Kind, Status
from annotation.models.work import States, of_judged_final
from corpus.base.days import Period

DECIDING_KINDS = (Kind.REVIEW, Kind.SECOND_ROUND, Kind.RULING)


def _newest_answers() -> QuerySet[Annotation]:
    answers = Annotation.unfiltered.filter(sentence=OuterRef("pk"), kind__in=DECIDING_KINDS, in_bulk=False)
    return answers.order_by("-pk")


def last_answered_at() -> Subquery:
    """For each state, the time of its last review, second round or ruling. A change in bulk is none of these."""
    return Subquery(_newest_answers().values("created_at")[:1])


def finished_at() -> Subquery:
    """The same, but null where that answer came in a file, since the day of an import says nothing of the pace."""
    saved_here_at = Case(When(file_name="", author__isnull=False, then="created_at"))
    return Subquery(_newest_answers().values(time=saved_here_at)[:1])


def finished_in(states: States, period: Period) -> States:
    finals = states.filter(status=Status.FINAL).alias(finished=finished_at())
    return finals.filter(finished__gte=period.start, finished__lt=period.end)


def by_author(states: States, author_id: int | None) -> States:
    """None finds those that were imported as final, under nobody's name."""
    finals = states.filter(status=Status.FINAL).alias(final_author=of_judged_final("author"))
    return finals.filter(final_author=author_id)
