"""What an action on many sentences has to know of each. These are plain values, since it may read 100,000."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import OuterRef, Subquery

from annotation import gate
from annotation.models import Annotation, Comment, Kind, SentenceState, Slot
from annotation.reviewing import examples
from corpus.models import Project


class Target(NamedTuple):
    pk: int
    run: int
    status: str
    passes: int
    set_aside_up_to: int
    final: int | None
    flag: int | None
    exclusion: int | None
    exclusion_reason: str | None
    withheld_original: int | None
    gold: int | None
    last_answer: int | None
    last_comment: int | None
    assignee: int | None
    spoken: str
    written: str | None  # this and the next two are the final's
    labelled: bool | None
    alternatives: list[int] | None
    is_example: bool  # in the current guideline

    @property
    def work(self) -> tuple[object, ...]:
        """It changes with whatever a person does to the sentence. Undoing an action puts it back."""
        answers = (self.last_answer, self.final, self.passes, self.set_aside_up_to)
        return (self.status, *answers, self.flag, self.last_comment, self.exclusion, self.gold, self.is_example)


def load(project: Project, ids: Sequence[int]) -> list[Target]:
    """In the order of `ids`, without those that have been replaced or whose consent is withdrawn."""
    answers = Annotation.unfiltered.filter(sentence=OuterRef("pk"), undone_at=None)
    answers = answers.exclude(kind__in=[Kind.DRAFT, Kind.PRACTICE])
    comments = Comment.unfiltered.filter(flag=OuterRef("flag"))
    first_slots = Slot.objects.filter(run=OuterRef("run"), extra=False, second_round=False)
    rows = SentenceState.unfiltered.filter(gate.CONSENTED, pk__in=ids).values_list(
        "pk",
        "run",
        "status",
        "passes",
        "set_aside_up_to",
        "final",
        "flag",
        "exclusion",
        "exclusion__reason",
        "exclusion__original",
        "sentence__gold",
        Subquery(answers.order_by("-pk").values("pk")[:1]),
        Subquery(comments.order_by("-pk").values("pk")[:1]),
        Subquery(first_slots.values("assignee")[:1]),
        "sentence__spoken_text",
        "final__written_text",
        "final__labelled",
        "final__alternatives",
    )
    example_ids = examples.sentence_ids(project)
    by_id = {row[0]: Target._make((*row, row[0] in example_ids)) for row in rows}
    return [by_id[pk] for pk in ids if pk in by_id]
