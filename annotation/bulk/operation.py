"""What a kind of action on many sentences has to provide."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence

from django.db import models
from django.utils.translation import gettext_lazy

from annotation.bulk.targets import Target
from annotation.models import BulkAction, BulkChange, SentenceState
from corpus.models import User

MOST_SENTENCES = 100_000  # in one action


class Obstacle(models.TextChoices):
    """Why an action passes over a sentence. The values are stored."""

    GOLD = "gold", gettext_lazy("gold")
    EXAMPLE = "example", gettext_lazy("an example in the guideline")
    EXCLUDED = "excluded", gettext_lazy("excluded")
    FLAGGED = "flagged", gettext_lazy("flagged already")
    UNDECIDED = "undecided", gettext_lazy("still in review or in discussion")
    REVIEWED = "reviewed", gettext_lazy("not waiting for a first review")
    NO_FINAL = "no_final", gettext_lazy("without a final")
    UNLABELLED = "unlabelled", gettext_lazy("imported without labels")
    UNCHANGED = "unchanged", gettext_lazy("nothing to change")
    TOO_MANY_HITS = "too_many_hits", gettext_lazy("too many hits to show")
    INVALID = "invalid", gettext_lazy("the rewrite would be empty, too long or not ordinary text")
    QUOTES_WITHHELD = "quotes_withheld", gettext_lazy("the rewrite would quote withheld text")


class Operation(ABC):
    """`apply` and `undo` run under the project's lock, on locked states whose stamps are as expected."""

    batch_size = 250  # so that one transaction keeps nobody waiting for long
    most_sentences = MOST_SENTENCES

    def __init__(self, action: BulkAction) -> None:
        self.action = action
        self.project = action.project
        self.options = action.options

    @abstractmethod
    def description(self) -> str:
        """What it does, as a heading."""

    @abstractmethod
    def explanation(self) -> str:
        """What follows from it, for the preview."""

    def prepare(self, targets: Sequence[Target]) -> None:  # noqa: B027
        """Loads whatever else the methods below need for these sentences."""

    @abstractmethod
    def obstacle(self, target: Target) -> Obstacle | None: ...

    def basis(self, target: Target) -> tuple[object, ...]:
        """What the lead's judgement of this sentence rests on. If that changes, the sentence is left alone."""
        return target.work

    def basis_for_undo(self, target: Target) -> tuple[object, ...]:
        return self.basis(target)

    def stamp(self, target: Target) -> str:
        return _digest(self.basis(target))

    def stamp_for_undo(self, target: Target) -> str:
        return _digest(self.basis_for_undo(target))

    def is_ticked(self, target: Target, unticked: set[str]) -> bool:
        return str(target.pk) not in unticked

    @abstractmethod
    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        """Returns an unsaved change, with its sentence, `row_id` and `before`, for each sentence that it changed."""

    @abstractmethod
    def undo(self, user: User, locked: Sequence[SentenceState], changes: Sequence[BulkChange]) -> None:
        """The states and the changes are in the same order."""


def held_up_as_right(target: Target) -> Obstacle | None:
    """Others learn from these, and each has an explanation that must go on fitting, so they are changed one by one."""
    if target.gold:
        return Obstacle.GOLD
    return Obstacle.EXAMPLE if target.is_example else None


def row_ids(changes: Sequence[BulkChange]) -> list[int]:
    return [change.row_id for change in changes if change.row_id]


def _digest(values: tuple[object, ...]) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=6).hexdigest()
