"""Sets many sentences aside by a rule, and brings them back, in short transactions.

A rule's exclusion has no author, and nobody is named as lifting it. That tells it from what a person did to one
sentence, which no rule overrides.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from annotation.documents import context_speakers
from annotation.models import Annotation, Exclusion, Flag, Kind, Run, SentenceState, Slot, Status
from annotation.models.bulk import BulkAction, undone_in_bulk
from annotation.models.work import States
from annotation.reviewing import review_settings
from annotation.sentences import states
from corpus.base.batches import in_batches
from corpus.models import Project

Documents = Sequence[int] | None  # their ids, or None for the whole project


@dataclass(frozen=True, slots=True)
class Standing:
    """What a rule has to know of a sentence."""

    pk: int
    document: int
    spoken_text: str
    excluded: bool
    context_speaker: bool
    worked_on: bool  # it has an answer other than a draft, has been flagged, or was restored by a person
    held: bool  # someone is reviewing its run, and may have it on screen


def within(sentences: States, documents: Documents) -> States:
    return sentences if documents is None else sentences.filter(run__document__in=documents)


def in_force(project: Project, documents: Documents, reason: Exclusion.Reason) -> QuerySet[Exclusion]:
    """The rule's exclusions, also of sentences that have been withheld since."""
    sentences = within(SentenceState.unfiltered.of(project), documents)
    return Exclusion.objects.filter(reason=reason, author=None, lifted_at=None, sentence__in=sentences.values("pk"))


def standings(project: Project, sentences: States) -> Iterator[Standing]:
    """For sentences from the gate. Read them all before writing."""
    answers = Annotation.unfiltered.filter(sentence=OuterRef("pk")).exclude(kind=Kind.DRAFT)
    flags = Flag.objects.filter(~undone_in_bulk(BulkAction.Kind.FLAG), sentence=OuterRef("pk"))
    lifted = Exclusion.objects.filter(sentence=OuterRef("pk"), lifted_by__isnull=False)
    lifted = lifted.filter(~undone_in_bulk(BulkAction.Kind.EXCLUDE))
    # A lead who gives a speaker back to review lifts all that speaker's exclusions, and so chooses no sentence.
    restored = lifted.exclude(reason=Exclusion.Reason.CONTEXT_ONLY, author=None)
    leases = Slot.objects.filter(run=OuterRef("run"), done=False, expires_at__gt=timezone.now())
    columns: dict[str, Any] = {
        "document": F("sentence__document"),
        "spoken_text": F("sentence__spoken_text"),
        "speaker": F("sentence__speaker"),
        "role": F("sentence__role"),
        "guess": F("sentence__guess"),
        "context_names": F("sentence__document__context_speakers"),
        "has_work": Exists(answers) | Exists(flags) | Exists(restored),
        "held": Exists(leases),
    }
    rows: QuerySet[Any, Any] = sentences.annotate(**columns).values_list("pk", "exclusion", *columns, named=True)
    subject_only = context_speakers.reviews_only_the_subject(project)
    for row in rows.iterator():
        context_speaker = context_speakers.is_context_only(row, row.context_names, subject_only)
        # A context-only speaker's sentence is in review only if someone has restored it.
        worked_on = row.has_work or (context_speaker and not row.exclusion)
        yield Standing(row.pk, row.document, row.spoken_text, bool(row.exclusion), context_speaker, worked_on, row.held)


def set_aside(
    project: Project, ids: Sequence[int], reason: Exclusion.Reason, check: Callable[[], None] | None = None
) -> int:
    """Returns how many were set aside. One that someone has worked on, taken or excluded by now is passed over.

    `check` runs under the project's lock, with the first batch. If it raises, nothing is changed.
    """
    count = 0
    for number, batch in enumerate(in_batches(ids)):
        with transaction.atomic():
            project.lock()
            if check and number == 0:
                check()
            sentences = SentenceState.unfiltered.filter(pk__in=batch, exclusion=None)
            locked = states.lock_all(sentences)
            untouched = [row.pk for row in standings(project, sentences) if not (row.worked_on or row.held)]
            Exclusion.objects.bulk_create(Exclusion(sentence_id=pk, reason=reason) for pk in untouched)
            apply_exclusions(project, untouched)
            close_empty_runs({state.run_id for state in locked})
            count += len(untouched)
    return count


def bring_back(
    project: Project, ids: Sequence[int], reason: Exclusion.Reason, check: Callable[[], None] | None = None
) -> tuple[int, int]:
    """Returns how many are back in review, and how many stay excluded for another reason. `check` is as above."""
    back_count = lifted_count = 0
    for number, batch in enumerate(in_batches(ids)):
        with transaction.atomic():
            project.lock()
            if check and number == 0:
                check()
            exclusions = Exclusion.objects.filter(reason=reason, author=None, lifted_at=None)
            sentences = SentenceState.unfiltered.filter(
                Exists(exclusions.filter(sentence=OuterRef("pk"))), pk__in=batch
            )
            lifted = [state.pk for state in states.lock_all(sentences)]
            exclusions.filter(sentence__in=lifted).update(lifted_at=timezone.now())
            follow_run_plans(project, lifted)
            apply_exclusions(project, lifted)
            context_speakers.apply_to(project, lifted)
            lifted_count += len(lifted)
            back_count += SentenceState.unfiltered.filter(pk__in=lifted, exclusion=None).count()
    return back_count, lifted_count - back_count


def apply_exclusions(project: Project, ids: Sequence[int]) -> None:
    """Gives each state its latest exclusion that is in force, if it has one, and derives its status."""
    latest = Exclusion.objects.filter(sentence=OuterRef("pk"), lifted_at=None).order_by("-pk").values("pk")[:1]
    sentences = SentenceState.unfiltered.filter(pk__in=ids)
    # A row may not have both a final and an exclusion, even for a moment.
    sentences.update(exclusion=Subquery(latest), status=Status.EXCLUDED, final=None)
    states.derive_statuses(list(sentences), project.scheme)


def close_empty_runs(runs: set[int]) -> None:
    """So that the queue need not look through them. Their slots reopen when a sentence returns."""
    has_work = Exists(SentenceState.unfiltered.filter(run=OuterRef("run"), status=Status.OPEN))
    emptied = Slot.objects.filter(~has_work, run__in=runs, second_round=False, done=False)
    slots = Slot.objects.filter(pk__in=list(emptied.values_list("pk", flat=True)))
    # The second look is for a sentence that reopened while the first UPDATE waited for its slot.
    slots.update(done=True, holder=None, expires_at=None)
    slots.filter(has_work).update(done=False)


def follow_run_plans(project: Project, ids: Sequence[int]) -> None:
    """A run's overlap, blindness and second round may have been decided while these sentences were out of it."""
    settings = review_settings.settings_of(project)
    sentences = SentenceState.unfiltered.filter(pk__in=ids, passes=0)
    sentences.filter(run__planned=False).update(blind=review_settings.always_blind(settings))
    for run in Run.objects.filter(pk__in=sentences.values("run"), planned=True).prefetch_related("slots"):
        is_second_round = [slot.second_round for slot in run.slots.all()]
        of_run = sentences.filter(run=run)
        if run.blind:
            of_run.filter(blind=False, draft__isnull=False).update(draft_exposed=True)
        of_run.update(wanted=is_second_round.count(False), second_round=any(is_second_round), blind=run.blind)
    review_settings.apply_drafts_switch(settings, sentences)
