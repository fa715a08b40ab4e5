"""Which sentences repairs have made of which, and what a repair did to the work on them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from annotation import gate
from annotation.models import Annotation, Exclusion, Gold, Kind, Repair, SentenceState
from annotation.text.carry_answers import carried, is_typo
from corpus.base.i18n import _
from corpus.models import Document, Project, Sentence
from corpus.text.records import Answer


def is_replaced(project: Project, sentence_id: int) -> bool:
    return Sentence.unfiltered.filter(pk=sentence_id, document__project=project, retired=True).exists()


def successor(project: Project, sentence_id: int) -> int | None:
    """The first of the sentences that repairs have made of this one."""
    heir_ids = {heir for repair in Repair.objects.filter(old=sentence_id) for heir in heirs(repair)}
    current = SentenceState.unfiltered.filter(project=project, pk__in=heir_ids)
    return current.in_order().values_list("pk", flat=True).first()


def open_successor(project: Project, sentence_id: int) -> SentenceState | None:
    """The successor's state. None if there is no successor, or it is withheld."""
    return gate.sentences(project).filter(pk=successor(project, sentence_id) or 0).first()


def carried_past_typo(project: Project, sentence_id: int, answer: Answer) -> tuple[SentenceState, Answer] | None:
    """If this sentence has been replaced for a typo alone: its successor, and the answer as it fits that one."""
    if not (heir := open_successor(project, sentence_id)):
        return None
    old = Sentence.unfiltered.get(pk=sentence_id).spoken_text
    new = heir.sentence.spoken_text
    if not is_typo(old, new):
        return None
    (corrected,) = carried([(old, answer)], [new])
    return heir, corrected


def outcome(sentence_id: int) -> str:
    """What the repair that has just made this sentence did to the work on the old ones, in words."""
    repair = Repair.objects.filter(new=sentence_id).latest("pk")
    if exclusion := Exclusion.objects.filter(sentence__in=repair.new.all(), lifted_at=None).last():
        reason = exclusion.get_reason_display()
        return _("Repaired. The new text is excluded as: {reason}. Earlier answers stay in its history.", reason=reason)
    if repair.kept_answers:
        return _("Repaired. The answers are corrected too, and are kept.")
    old = repair.old.all()
    if Gold.objects.filter(sentence__in=old).exists():
        return _("Repaired. The sentence returns for review, and is no longer gold.")
    if Annotation.unfiltered.filter(sentence__in=old, kind__in=[Kind.REVIEW, Kind.RULING]).exists():
        return _("Repaired. The sentence returns for review, and the earlier answers stay in its history.")
    return _("Repaired")


@dataclass(frozen=True, slots=True)
class RemovedSentence:
    """One that a repair took out, with nothing in its place. Its texts hide what they quote of withheld ones."""

    text: str
    start_ms: int | None
    removed_by: str
    removed_at: datetime
    rewrites: list[tuple[str, str]]  # each person's, after their name


def removed_from(document: Document) -> list[RemovedSentence]:
    """They have no successor on whose page their history would stand."""
    project = document.project
    links = Repair.old.through.objects.filter(sentence__document=document, repair__new=None)
    rows = links.order_by("sentence__start_ms", "sentence").values_list(
        "sentence", "sentence__spoken_text", "sentence__start_ms", "repair__author__username", "repair__created_at"
    )
    if not rows:
        return []
    answers = Annotation.unfiltered.filter(sentence__in=links.values("sentence"), author__isnull=False)
    answers = answers.exclude(kind=Kind.PRACTICE).order_by("pk")
    rewrites = defaultdict(list)
    for sentence_id, name, written in answers.values_list("sentence", "author__username", "written_text"):
        rewrites[sentence_id].append((name, gate.remark(project, written)))
    return [
        RemovedSentence(gate.remark(project, text), start_ms, name, time, rewrites[pk])
        for pk, text, start_ms, name, time in rows
    ]


def ancestors(sentence: Sentence) -> list[Repair]:
    """The repairs that led to this sentence."""
    by_id: dict[int, Repair] = {}
    generation = [sentence.pk]
    while generation:
        earlier = Repair.objects.filter(new__in=generation).exclude(pk__in=by_id).prefetch_related("old", "author")
        by_id |= {repair.pk: repair for repair in earlier}
        generation = [old.pk for repair in earlier for old in repair.old.all()]
    return list(by_id.values())


def heirs(repair: Repair) -> set[int]:
    """The sentences that were made of the repair's old ones, by it and by later repairs."""
    ids: set[int] = set()
    generation = {sentence.pk for sentence in repair.new.all()}
    while generation:
        ids |= generation
        later = Repair.objects.filter(old__in=generation, new__isnull=False)
        generation = set(later.values_list("new", flat=True)) - ids
    return ids


def with_heirs(project: Project, sentence_ids: Iterable[int]) -> set[int]:
    """These sentences, and all that repairs have made of them."""
    ids = set(sentence_ids)
    repairs = Repair.objects.filter(old__document__project=project, new__isnull=False)
    for old_id, new_id in repairs.order_by("pk").values_list("old", "new"):
        if old_id in ids:
            ids.add(new_id)
    return ids


def with_forebears(project: Project, sentence_ids: Iterable[int]) -> set[int]:
    """These sentences, and all that repairs have made them of."""
    ids = set(sentence_ids)
    repairs = Repair.objects.filter(old__document__project=project, new__isnull=False)
    for old_id, new_id in repairs.order_by("-pk").values_list("old", "new"):
        if new_id in ids:
            ids.add(old_id)
    return ids
