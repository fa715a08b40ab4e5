"""A page of the list of sentences. It reads plain values, since building the models of 50 sentences takes longer
than finding them among 10,000."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.core.paginator import Page, Paginator

from annotation import answers, gate
from annotation.models import Alert, Annotation, Exclusion, SentenceState
from annotation.models.work import States
from annotation.sentences import progress
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.records import Answer

FEW = 1_000
OF_STATE = (
    "pk",
    "status",
    "passes",
    "draft_id",
    "draft_failure",
    "final_id",
    "shown",
    "exclusion__reason",
    "exclusion__author",
    "run_id",
    "first_sighting",
)
OF_SENTENCE = ("document", "document__name", "position", "speaker", "spoken_text")
OF_ANSWER = ("pk", "written_text", "labelled", "author__username", "drafter", "model", "file_name")


@dataclass(frozen=True, slots=True)
class Row:
    pk: int
    document: int
    document_name: str
    position: int
    speaker: str
    spoken: str | None  # None if it is sensitive
    may_open: bool
    answer: Answer | None  # as gate.shown_to picks it
    is_draft: bool
    by_label: bool  # a search found it by the name of a label alone
    alerts: Sequence[str]
    failure: str
    stage: str
    stage_name: str
    detail: str  # why it is excluded, or whose answer this is


def page_of(states: States, size: int, number: int, counted: bool = True) -> tuple[Page, bool]:
    """Of their ids, and whether there are more than it counts. Most filters leave few, and then one pass both finds
    and counts them."""
    ids, most = states.in_order().values_list("pk", flat=True), FEW if counted else max(FEW, (number + 1) * size)
    first = list(ids[: most + 1])
    if len(first) <= most or not counted:
        return Paginator(first[:most], size).get_page(number), len(first) > most
    page = Paginator(ids, size).get_page(number)
    start, end, count = page.start_index() - 1, page.end_index(), page.paginator.count
    if end <= most:
        page.object_list = first[start:end]
    elif start > count // 2:
        page.object_list = list(ids.reverse()[count - end : count - start])[::-1]
    return page, False


def rows(project: Project, user: User, role: Role, ids: Sequence[int], sought: str = "") -> list[Row]:
    found = (
        SentenceState.unfiltered.filter(pk__in=ids)
        .in_order()
        .annotate(shown=gate.shown_to(user), first_sighting=gate.first_sighting(user))
    )
    states = list(found.values_list(*OF_STATE, *(f"sentence__{name}" for name in OF_SENTENCE), named=True))
    gate.note_runs_seen(user, {s.run_id for s in states if s.first_sighting})
    shown = [state.shown for state in states if state.shown]
    given = {row[0]: row[1:] for row in Annotation.unfiltered.filter(pk__in=shown).values_list(*OF_ANSWER)}
    labels, alerts = answers.labels_where(project.scheme, annotation__in=shown), defaultdict(list)
    finals = [state.final_id for state in states if state.final_id]
    for pk, kind in Alert.objects.filter(annotation__in=finals).values_list("annotation", "kind"):
        alerts[pk].append(str(Alert.Kind(kind).label))

    @cache
    def words(stage: str, reason: str | None, is_draft: bool, origin: tuple[str, ...]) -> tuple[str, str, str]:
        detail = answers.origin(*origin) if origin else ""
        if reason:
            detail = str(Exclusion.Reason(reason).label)
        elif origin and is_draft:
            detail = _("Draft by {drafter}", drafter=detail)
        return stage, str(progress.STAGES[stage][0]), detail

    def row(state: Any) -> Row:
        document, name, position, speaker, spoken = state[len(OF_STATE) :]
        sensitive, is_draft = gate.is_sensitive(state.exclusion__reason), state.shown == state.draft_id
        own = None if sensitive else given.get(state.shown)
        return Row(
            state.pk,
            document,
            name,
            position,
            speaker,
            None if sensitive else spoken,
            not sensitive or gate.may_read_sensitive(user, role, state.exclusion__author),
            gate.answer(project, Answer(own[0], labels.get(state.shown, ()), own[1]), spoken) if own else None,
            is_draft,
            sought.casefold() not in f"{spoken}\n{own[0] if own else ''}".casefold(),
            alerts.get(state.final_id, ()),
            gate.remark(project, state.draft_failure, spoken),
            *words(progress.stage_of(state), state.exclusion__reason, is_draft, own[2:] if own else ()),
        )

    return list(map(row, states))
