"""Each person's work in a period. Labs pay by it, so a count never depends on what became of the work later.

docs/overview.md says what counts. Only counts and lengths are read, so withheld sentences are among them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, field
from datetime import date
from typing import Any, TypeVar

from django.db.models import Case, Count, Exists, F, Model, OuterRef, Q, QuerySet, Sum, Value, When
from django.db.models.functions import Length, TruncDate

from annotation.models import Annotation, BulkAction, BulkChange, Exclusion, Flag, Kind, Repair
from corpus.base.days import Period
from corpus.base.i18n import _
from corpus.formats.tables import delimited
from corpus.models import Project, User
from evaluation.display.tables import Cell, Table, decimal

LONGEST_SAVE = 300  # seconds. A page that was open for longer is taken to have been left.
SECONDS_IN_HOUR = 3600
ACTIVE_SECONDS = Case(When(seconds__gt=LONGEST_SAVE, then=Value(float(LONGEST_SAVE))), default="seconds")

Row = TypeVar("Row", bound=Model)


@dataclass(slots=True)
class Counts:
    reviews: int = 0
    characters: int = 0  # spoken, of those reviews
    reviews_again: int = 0
    second_rounds: int = 0
    rulings: int = 0
    spot_checks: int = 0
    flags: int = 0
    exclusions: int = 0


@dataclass(slots=True)
class Work:
    counts: Counts = field(default_factory=Counts)
    seconds: float = 0
    days: set[date] = field(default_factory=set)

    def add(self, days: set[date], seconds: float, counts: dict[str, int]) -> None:
        self.days |= days
        self.seconds += seconds
        for name, count in counts.items():
            setattr(self.counts, name, getattr(self.counts, name) + count)

    @property
    def hours(self) -> float:
        return round(self.seconds / SECONDS_IN_HOUR, 2)


def _made_here(rows: QuerySet[Row], project: Any) -> QuerySet[Row]:
    """A history that is older than its document came with the import."""
    return rows.filter(
        sentence__document__project=project,
        sentence__document__batch__published=True,
        created_at__gte=F("sentence__document__batch__created_at"),
    )


def _by_hand() -> QuerySet[Annotation]:
    return Annotation.unfiltered.filter(author__isnull=False, file_name="", in_bulk=False)


def saves(project: Any) -> QuerySet[Annotation]:
    """Every answer that a person saved in this project, also to a sentence that a repair has replaced since.

    The fix of a typo copies a sentence's answers with their times. Those copies are left out.
    """
    later_fixes = Repair.objects.filter(new=OuterRef("sentence"), kept_answers=True)
    is_copy = Exists(later_fixes.filter(created_at__gte=OuterRef("created_at")))
    return _made_here(_by_hand(), project).filter(~is_copy)


def is_first_save() -> Q:
    """As a condition on saves: its author has saved no earlier answer of that kind to the sentence."""
    same = {name: OuterRef(name) for name in ("sentence", "author", "kind")}
    return Q(~Exists(_by_hand().filter(**same, pk__lt=OuterRef("pk"))))


def _by_day(rows: QuerySet[Any], person: str, period: Period, **figures: Any) -> Iterator[Any]:
    in_period = rows.filter(created_at__gte=period.start, created_at__lt=period.end)
    groups = in_period.values(person=F(person), day=TruncDate("created_at", tzinfo=period.zone))
    yield from groups.annotate(**figures).order_by().iterator()


def _answers(project: Project, period: Period) -> Iterator[Any]:
    is_first = is_first_save()
    is_review = Q(kind=Kind.REVIEW)
    return _by_day(
        saves(project),
        "author",
        period,
        active=Sum(ACTIVE_SECONDS, default=0),
        reviews=Count("pk", filter=is_review & is_first),
        characters=Sum(Length("sentence__spoken_text"), filter=is_review & is_first, default=0),
        # A save names the review that it replaces, unless a reopening has set that one aside.
        reviews_again=Count("pk", filter=is_review & Q(parent=None) & ~is_first),
        second_rounds=Count("pk", filter=Q(kind=Kind.SECOND_ROUND) & is_first),
        rulings=Count("pk", filter=Q(kind=Kind.RULING) & is_first),
        spot_checks=Count("pk", filter=Q(kind=Kind.PRACTICE, spot_check=True) & is_first),
    )


def _one_by_one(rows: QuerySet[Row], person: str, project: Project, bulk_kind: BulkAction.Kind) -> QuerySet[Row]:
    """Each person's first flag or exclusion of a sentence, unless an action on many sentences made it."""
    in_bulk = BulkChange.objects.filter(action__project=project, action__kind=bulk_kind, row_id__isnull=False)
    by_hand = rows.exclude(pk__in=in_bulk.values("row_id"))
    earlier = by_hand.filter(**{name: OuterRef(name) for name in ("sentence", person)}, pk__lt=OuterRef("pk"))
    return _made_here(by_hand, project).filter(~Exists(earlier))


def _flags(project: Project, period: Period) -> Iterator[Any]:
    flags = _one_by_one(Flag.objects.all(), "raised_by", project, BulkAction.Kind.FLAG)
    return _by_day(flags, "raised_by", period, flags=Count("pk"))


def _exclusions(project: Project, period: Period) -> Iterator[Any]:
    authored = Exclusion.objects.filter(author__isnull=False, original=None)
    is_inherited = Exists(Repair.objects.filter(new=OuterRef("sentence"), old__exclusions__author=OuterRef("author")))
    exclusions = _one_by_one(authored, "author", project, BulkAction.Kind.EXCLUDE).filter(~is_inherited)
    return _by_day(exclusions, "author", period, exclusions=Count("pk"))


def by_person(project: Project, period: Period) -> dict[str, Work]:
    """By username, in their order. It has only those who did something in the period."""
    by_id: dict[int, Work] = defaultdict(Work)
    for read in (_answers, _flags, _exclusions):
        for row in read(project, period):
            work = by_id[row.pop("person")]
            work.add({row.pop("day")}, row.pop("active", 0), row)
    names = User.objects.filter(pk__in=by_id).values_list("username", "pk")
    return {name: by_id[pk] for name, pk in sorted(names)}


def total_of(people: dict[str, Work]) -> Work:
    """Its hours are the sum of the people's rounded hours, so that the column adds up."""
    total = Work()
    for work in people.values():
        total.add(work.days, work.hours * SECONDS_IN_HOUR, asdict(work.counts))
    return total


def cells(work: Work) -> list[Cell]:
    return [*astuple(work.counts), len(work.days), decimal(work.hours)]


def table(people: dict[str, Work], period: Period) -> Table:
    header = [
        _("Person"),
        _("Reviews"),
        _("Characters reviewed"),
        _("Reviewed again"),
        _("Second rounds"),
        _("Rulings"),
        _("Spot checks"),
        _("Flags"),
        _("Exclusions"),
        _("Active days"),
        _("Active hours"),
    ]
    rows = [[name, *cells(work)] for name, work in people.items()]
    return Table("work", _("Work by person: {period}", period=period), header, rows)


def to_csv(people: dict[str, Work], period: Period) -> str:
    """Each row names its period, so that several periods' rows can go into one sheet. There is no row of totals."""
    header = [*table(people, period).header, _("First day"), _("Last day"), _("Time zone")]
    rows = [
        [name, *astuple(work.counts), len(work.days), work.hours, *period.query.values()]
        for name, work in people.items()
    ]
    return delimited.to_csv([header, *rows])
