"""What a repair does to the work on the sentences that it replaces, and who may do that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F

from annotation import gate
from annotation.models import Annotation, Gold, Kind, ReviewPass, SentenceState, Status
from annotation.repairing import typos
from annotation.repairing.changes import Step
from annotation.repairing.typos import SentenceWork
from corpus.accounts.access import has_role
from corpus.base.batches import in_batches
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User


@dataclass(frozen=True, slots=True)
class SentBack:
    """A sentence whose answers or discussion a repair sets aside. They stay in its history."""

    sentence_id: int
    text: str
    status: str
    people: list[str]
    gold: bool
    removed: bool  # nothing takes its place


class SendsWorkBack(Conflict):
    """The repair would send back work that the person has not been told of."""

    def __init__(self, sent_back: Sequence[SentBack]) -> None:
        super().__init__(_("This would send reviewed sentences back, so nothing was changed yet."))
        self.sent_back = sent_back


@dataclass(frozen=True, slots=True)
class Effects:
    kept: dict[int, SentenceWork]  # by the `start` of each step that only fixes a typo
    sent_back: list[SentBack]


def of_steps(project: Project, steps: Sequence[Step]) -> Effects:
    people = _people_by_sentence([state.pk for step in steps for state in step.old])
    gold_ids = {pk for ids in in_batches(people) for pk in Gold.objects.filter(pk__in=ids).values_list("pk", flat=True)}
    effects = Effects({}, [])
    for step in steps:
        worked_on = [state for state in step.old if state.pk in people]
        if not worked_on:
            continue
        if work := typos.work_to_keep(project, step.old, step.texts):
            effects.kept[step.start] = work
            continue
        for state in worked_on:
            if people[state.pk] or state.final_id or state.flag_id:
                effects.sent_back.append(
                    SentBack(
                        sentence_id=state.pk,
                        text=state.sentence.spoken_text,
                        status=state.status,
                        people=sorted(people[state.pk]),
                        gold=state.pk in gold_ids,
                        removed=not step.new,
                    )
                )
    return effects


def _people_by_sentence(sentence_ids: Sequence[int]) -> dict[int, set[str]]:
    """For each sentence that has had more than a draft, those whose work on it still counts."""
    people: dict[int, set[str]] = defaultdict(set)
    for ids in in_batches(sentence_ids):
        answers = Annotation.unfiltered.filter(sentence__in=ids, undone_at=None)
        answers = answers.exclude(kind__in=[Kind.DRAFT, Kind.PRACTICE])
        rows = answers.values_list("sentence", "pk", F("sentence__state__set_aside_up_to"), "author__username")
        for sentence_id, pk, set_aside_up_to, name in rows:
            people[sentence_id].update([name] if name and pk > set_aside_up_to else [])
        flagged = SentenceState.unfiltered.filter(pk__in=ids).exclude(flag=None)
        for sentence_id, name in flagged.values_list("pk", "flag__raised_by__username"):
            people[sentence_id].add(name)
    return people


def require_permission(project: Project, user: User, steps: Sequence[Step], effects: Effects) -> None:
    excluded = [state.exclusion for step in steps for state in step.old if state.exclusion]
    is_sensitive = any(gate.is_sensitive(exclusion.reason) for exclusion in excluded)
    if is_sensitive or (excluded and not has_role(user, project, Role.LEAD)):
        raise Refusal(_("An excluded sentence cannot be repaired. Restore it first."))
    if has_role(user, project, Role.SENIOR):
        return
    for step in steps:
        if any(map(_is_for_seniors, step.old)):
            raise Refusal(_("Only a senior can repair a sentence that is in discussion or has a ruling."))
        decided = [state.pk for state in step.old if state.status != Status.OPEN]
        if step.start not in effects.kept and reviewed_by_others(user, decided):
            raise Refusal(
                _("This repair would undo a colleague's finished review, so only a senior can make it. Use Discuss.")
            )


def _is_for_seniors(state: SentenceState) -> bool:
    if state.status == Status.FLAGGED or hasattr(state.sentence, "gold"):
        return True
    return state.final is not None and state.final.kind == Kind.RULING


def reviewed_by_others(user: User, sentence_ids: Sequence[int]) -> bool:
    return ReviewPass.objects.filter(state__in=sentence_ids).exclude(user=user).exists()
