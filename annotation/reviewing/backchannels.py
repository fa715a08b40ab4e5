"""Makes the utterances that are only a backchannel or filler context only, in one step that can be taken back."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.db.models import Count, Max

from annotation import gate
from annotation.models import Exclusion
from annotation.reviewing import bulk_exclusions
from annotation.reviewing.bulk_exclusions import Documents
from annotation.text import backchannels
from annotation.text.backchannels import Backchannel, Utterance
from corpus.base.batches import in_batches
from corpus.models import Project

REASON = Exclusion.Reason.FILLER


@dataclass(frozen=True, slots=True)
class FoundBackchannels:
    """The backchannels that are in review."""

    free: list[Backchannel]  # those that may be set aside; a key is a sentence's id
    worked_on: int
    held: int

    def wordings(self, may_answer: bool) -> list[tuple[str, int]]:
        """With their counts, the most frequent first."""
        return Counter(item.wording for item in self.free if item.may_answer == may_answer).most_common()


def find(project: Project, documents: Documents) -> FoundBackchannels:
    by_id = {item.key: item for item in _backchannels(project, documents)}
    free = []
    worked_on_count = held_count = 0
    for ids in in_batches(by_id):
        in_review = gate.sentences(project).filter(pk__in=ids, exclusion=None)
        for row in bulk_exclusions.standings(project, in_review):
            if row.worked_on:
                worked_on_count += 1
            elif row.held:
                held_count += 1
            else:
                free.append(by_id[row.pk])
    return FoundBackchannels(free, worked_on_count, held_count)


def set_aside(
    project: Project, documents: Documents, wordings: Collection[str], answers: Collection[str], newest_shown: int
) -> tuple[int, int]:
    """Returns how many were set aside, and how many with these wordings stay for someone's work or a held run.

    `answers` are the wordings to take after a question too. Sentences newer than `newest_shown` are left alone.
    """
    chosen = [
        item.key
        for item in _backchannels(project, documents)
        if item.wording in (answers if item.may_answer else wordings) and item.key <= newest_shown
    ]
    count = bulk_exclusions.set_aside(project, chosen, REASON)
    left_count = sum(gate.sentences(project).filter(pk__in=ids, exclusion=None).count() for ids in in_batches(chosen))
    return count, left_count


def already_set_aside(project: Project, documents: Documents) -> tuple[int, int]:
    """How many there are, and the id of the newest of their exclusions."""
    totals = bulk_exclusions.in_force(project, documents, REASON).aggregate(n=Count("pk"), newest=Max("pk", default=0))
    return totals["n"], totals["newest"]


def take_back(project: Project, documents: Documents, newest_shown: int) -> tuple[int, int]:
    """Lifts the exclusions up to the newest that the lead saw. Returns what bulk_exclusions.bring_back does."""
    shown = bulk_exclusions.in_force(project, documents, REASON).filter(pk__lte=newest_shown)
    return bulk_exclusions.bring_back(project, sorted(shown.values_list("sentence", flat=True)), REASON)


def _backchannels(project: Project, documents: Documents) -> Iterator[Backchannel]:
    sentences = bulk_exclusions.within(gate.sentences(project), documents).in_order()
    rows = sentences.values_list(
        "pk",
        "sentence__document",
        "sentence__document__standalone",
        "sentence__position",
        "sentence__spoken_text",
        "sentence__speaker",
        named=True,
    )
    for _conversation, group in groupby(rows.iterator(), _conversation_of):
        yield from backchannels.find(_utterances(group))


def _conversation_of(row: Any) -> tuple[int, int]:
    """Unrelated sentences are each a conversation of their own."""
    return row.sentence__document, row.pk if row.sentence__document__standalone else 0


def _utterances(rows: Iterator[Any]) -> Iterator[Utterance]:
    expected_position = 1
    for row in rows:
        if row.sentence__position != expected_position and not row.sentence__document__standalone:
            yield Utterance(0, None)
        expected_position = row.sentence__position + 1
        yield Utterance(row.pk, row.sentence__spoken_text, row.sentence__speaker)
