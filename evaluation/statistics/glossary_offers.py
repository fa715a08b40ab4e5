"""The replacements that reviewers keep making, which a lead is offered for the glossary."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Case, F, Q, When

from annotation import gate
from annotation.models import Kind, Status
from annotation.models.work import States
from annotation.text import word_replacements
from annotation.text.word_replacements import HabitualReplacement, Rewrite
from corpus.models import DismissedOffer, Document, Project
from corpus.pii import mentions
from corpus.pii.known_values import KnownValues
from corpus.projects import glossaries
from corpus.text.glossary import Term
from corpus.text.records import DEV, TEST

LATEST_FINALS = 20_000
MOST_OFFERS = 30
EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Offer:
    replacement: HabitualReplacement
    examples: list[Rewrite]

    @property
    def term(self) -> Term:
        return self.replacement.term


def find(project: Project) -> list[HabitualReplacement]:
    """It reads many finals, so pages get it from `figures.OFFERS`."""
    gate.reload_stamps(project)
    # A ruling or a second round is shown no draft, but its sentence's reviews began from one.
    draft = Case(
        When(final__in_bulk=True, then=F("final__written_text")),  # one action is no habit of reviewers
        When(final__shown_draft__isnull=False, then=F("final__shown_draft__written_text")),
        When(~Q(final__kind=Kind.REVIEW), then=F("draft__written_text")),
    )
    latest = _usable_finals(project).order_by("-final")[:LATEST_FINALS]
    rows = latest.values_list("pk", "sentence__spoken_text", "final__written_text", draft)
    known = gate.personal_data_of(project)
    rewrites = [
        Rewrite(pk, spoken, written, draft_text or "")
        for pk, spoken, written, draft_text in rows
        if not (_may_be_personal(spoken, known) or _may_be_personal(written, known))
    ]
    return word_replacements.habitual(rewrites)


def still_open(project: Project, found: Sequence[HabitualReplacement]) -> list[Offer]:
    """Those that have been neither accepted nor dismissed. Their examples are read now, through the gate."""
    listed = {term.spoken for term in glossaries.terms_of(project)}
    dismissed = set(project.dismissed_offers.values_list("digest", flat=True))
    undecided = [
        replacement
        for replacement in found
        if replacement.term.spoken not in listed and glossaries.digest_of(replacement.term) not in dismissed
    ][:MOST_OFFERS]
    ids = [pk for replacement in undecided for pk in replacement.by_hand[:EXAMPLES]]
    rows = _usable_finals(project).filter(pk__in=ids).values_list("pk", "sentence__spoken_text", "final__written_text")
    examples = {pk: Rewrite(pk, spoken, written) for pk, spoken, written in rows}
    return [
        Offer(replacement, [examples[pk] for pk in replacement.by_hand[:EXAMPLES] if pk in examples])
        for replacement in undecided
    ]


def dismiss(project: Project, term: Term) -> None:
    dismissal = DismissedOffer(project=project, digest=glossaries.digest_of(term))
    DismissedOffer.objects.bulk_create([dismissal], ignore_conflicts=True)


def _usable_finals(project: Project) -> States:
    """Neither in dev or test, nor about to join them because their document is there."""
    held_out = Document.objects.of(project).filter(standalone=False, sentences__split__in=(DEV, TEST))
    joins_held_out = Q(sentence__split="", sentence__document__family__in=held_out.values("family"))
    finals = gate.sentences(project).filter(status=Status.FINAL).exclude(gate.PEERS_HIDDEN)
    return finals.exclude(sentence__split__in=(DEV, TEST)).exclude(joins_held_out)


def _may_be_personal(text: str, known: KnownValues) -> bool:
    detected = [*known.find(text), *mentions.numbers(text), *mentions.likely(text)]
    return not all(map(known.keeps, detected))
