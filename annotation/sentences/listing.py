"""A page of the list of sentences.

It reads plain values, since building the models of 50 sentences takes longer than finding them among 10,000.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.core.paginator import Page, Paginator

from annotation import answers, gate
from annotation.models import Alert, Annotation, Exclusion, SentenceState
from annotation.models.work import States
from annotation.sentences import progress
from annotation.text import checks
from annotation.text.patterns import Hit, Pattern
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.records import Answer

IDS_READ_AT_ONCE = 1_000
STATE_FIELDS = (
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
    "sentence__document",
    "sentence__document__name",
    "sentence__position",
    "sentence__speaker",
    "sentence__guess",
    "sentence__spoken_text",
)
ANSWER_FIELDS = (
    "pk",
    "written_text",
    "labelled",
    "author__username",
    "drafter",
    "model",
    "file_name",
    "prompt_version",
    "in_bulk",
)

Origin = tuple[str | None, str, str, str, bool]  # the arguments of answers.origin, and whether it was made in bulk


@dataclass(frozen=True, slots=True)
class SentenceRow:
    pk: int
    document: int
    document_name: str
    position: int
    speaker: str
    guess: str
    spoken: str | None  # None if it is sensitive
    may_open: bool
    answer: Answer | None  # as gate.shown_to picks it
    all_judged: bool  # see answers.judges_every_label
    is_draft: bool
    spoken_hits: Sequence[Hit]
    written_hits: Sequence[Hit]
    by_label: bool  # a search found it by the name of a label alone
    alerts: Sequence[str]  # the names of the checks that raised one on the final
    failure: str
    stage: str
    stage_name: str
    detail: str  # why it is excluded, or whose answer this is


def page_of(states: States, size: int, number: int, counted: bool = True) -> tuple[Page, bool]:
    """A page of the states' ids, and whether there are more of them than its paginator counts.

    Most filters leave few sentences, and then one query both finds and counts them.
    """
    ids = states.in_order().values_list("pk", flat=True)
    limit = IDS_READ_AT_ONCE if counted else max(IDS_READ_AT_ONCE, (number + 1) * size)
    first_ids = list(ids[: limit + 1])
    has_more = len(first_ids) > limit
    if not (has_more and counted):
        return Paginator(first_ids[:limit], size).get_page(number), has_more
    page = Paginator(ids, size).get_page(number)
    start, end = page.start_index() - 1, page.end_index()
    count = page.paginator.count
    if end <= limit:
        page.object_list = first_ids[start:end]
    elif start > count // 2:  # a late page is reached more quickly from the end
        page.object_list = list(ids.reverse()[count - end : count - start])[::-1]
    return page, False


def rows(
    project: Project, user: User, role: Role, ids: Sequence[int], searched: Pattern | None = None
) -> list[SentenceRow]:
    on_page = SentenceState.unfiltered.filter(pk__in=ids).in_order()
    on_page = on_page.annotate(shown=gate.shown_to(user), first_sighting=gate.first_sighting(user))
    states: list[Any] = list(on_page.values_list(*STATE_FIELDS, named=True))
    gate.note_runs_seen(user, {state.run_id for state in states if state.first_sighting})
    shown = _answers(project, [state.shown for state in states if state.shown])
    alerts = _alert_names([state.final_id for state in states if state.final_id])
    # Translating is slow, and most rows say the same.
    stage_name = cache(progress.stage_name)
    detail = cache(_detail)

    def row(state: Any) -> SentenceRow:
        spoken = state.sentence__spoken_text
        sensitive = gate.is_sensitive(state.exclusion__reason)
        is_draft = state.shown == state.draft_id
        stage = progress.stage_of_row(state, state.exclusion__reason)
        answer = origin = None
        all_judged = False
        if state.shown in shown and not sensitive:
            answer, origin, all_judged = shown[state.shown]
        spoken_hits = searched.hits(spoken) if searched and not sensitive else []
        written_hits = searched.hits(answer.written_text) if searched and answer else []
        return SentenceRow(
            pk=state.pk,
            document=state.sentence__document,
            document_name=state.sentence__document__name,
            position=state.sentence__position,
            speaker=state.sentence__speaker,
            guess=state.sentence__guess,
            spoken=None if sensitive else spoken,
            may_open=not sensitive or gate.may_read_sensitive(user, role, state.exclusion__author),
            answer=gate.answer(project, answer, spoken) if answer else None,
            all_judged=all_judged,
            is_draft=is_draft,
            spoken_hits=spoken_hits,
            written_hits=written_hits,
            by_label=searched is not None and not (spoken_hits or written_hits),
            alerts=alerts.get(state.final_id, ()),
            failure=gate.remark(project, state.draft_failure, spoken),
            stage=stage,
            stage_name=stage_name(stage),
            detail=detail(state.exclusion__reason, is_draft, origin),
        )

    return [row(state) for state in states]


def _answers(project: Project, annotation_ids: Sequence[int]) -> dict[int, tuple[Answer, Origin, bool]]:
    """By id: the answer, where it is from, and whether every label was judged."""
    annotations = list(Annotation.unfiltered.filter(pk__in=annotation_ids).values_list(*ANSWER_FIELDS))
    labels = answers.labels_where(project.scheme, annotation__in=annotation_ids)
    return {
        pk: (
            Answer(written_text, labels.get(pk, ()), labelled),
            (author, drafter, model, file_name, in_bulk),
            answers.judges_every_label(drafter, prompt_version),
        )
        for pk, written_text, labelled, author, drafter, model, file_name, prompt_version, in_bulk in annotations
    }


def _alert_names(annotation_ids: Sequence[int]) -> Mapping[int, list[str]]:
    names = defaultdict(list)
    for annotation_id, kind in Alert.objects.filter(annotation__in=annotation_ids).values_list("annotation", "kind"):
        names[annotation_id].append(checks.name_of(kind))
    return names


def _detail(exclusion_reason: str | None, is_draft: bool, origin: Origin | None) -> str:
    if exclusion_reason == Exclusion.Reason.NOT_SAMPLED:
        return ""  # its stage says so
    if exclusion_reason:
        return str(Exclusion.Reason(exclusion_reason).label)
    if origin is None:
        return ""
    name, drafter, model, file_name, in_bulk = origin
    author = answers.origin(name, drafter, model, file_name)
    if in_bulk:
        return _("{name}, many at once", name=author)
    return _("Draft by {drafter}", drafter=author) if is_draft else author
