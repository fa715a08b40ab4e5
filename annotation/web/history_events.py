"""A sentence's history as a list of events, for templates/sentences/history.html."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from annotation import gate
from annotation.answers import Entry
from annotation.bulk import steering
from annotation.models import (
    Annotation,
    BulkAction,
    BulkChange,
    Comment,
    Exclusion,
    Flag,
    Kind,
    Repair,
    SentenceState,
    Settlement,
)
from annotation.repairing import lineage
from annotation.reviewing import discussion
from annotation.sentences import states
from corpus.accounts.access import ProjectRequest
from corpus.models import Role, Sentence, User
from corpus.text.records import Answer

BulkKind = BulkAction.Kind
MadeInBulk = Mapping[tuple[str, int | None], int]  # by an action's kind and the id of a row that it added, its own id


@dataclass(frozen=True, slots=True)
class HistoryEvent:
    """Each kind sets only the fields that concern it."""

    time: datetime
    kind: Literal[
        "annotation",
        "flag",
        "comment",
        "closed",
        "excluded",
        "lifted",
        "reopened",
        "repair",
        "settled",
        "recalled",
        "undone",
        "assigned",
    ]
    author: User | None
    flag: Flag | None = None
    comment: Comment | None = None
    exclusion: Exclusion | None = None
    settlement: Settlement | None = None
    repair: Repair | None = None
    replaced: Sequence[Sentence] = ()  # those that the repair replaced, if the reader may see them
    annotation: Annotation | None = None
    answer: Answer | None = None
    bulk_action: int | None = None  # the id of the action on many sentences that it was a part of
    assignee: str = ""
    spoken_text: str = ""  # the text that the answer was given for
    alternatives: Sequence[str] = ()  # the other rewrites that a ruling accepts


def of_sentence(request: ProjectRequest, state: SentenceState, history: Sequence[Entry]) -> list[HistoryEvent]:
    """What happened to the sentence, and to those that repairs made it from, oldest first."""
    project, user = request.project, request.user
    repair_events = [_repair_event(request, state, repair) for repair in lineage.ancestors(state.sentence)]
    spoken_texts = {state.pk: state.sentence.spoken_text}
    earlier_history: list[Entry] = []
    for event in repair_events:
        for old in event.replaced:
            spoken_texts[old.pk] = old.spoken_text
            # After a typo, the new sentence has copies of the old one's answers.
            if event.repair and not event.repair.kept_answers:
                earlier_history += states.history_of(old.pk, project.scheme)

    in_bulk = BulkChange.objects.filter(sentence__in=spoken_texts).exclude(result=BulkChange.Result.SKIPPED)
    changes = list(in_bulk.select_related("action__author", "action__undone_by").defer("action__plan"))
    made_in_bulk = {(change.action.kind, change.row_id): change.action_id for change in changes}
    events = [
        *_discussion_events(request, state, spoken_texts.keys(), made_in_bulk),
        *_exclusion_events(state, made_in_bulk),
        *_settlement_events(spoken_texts.keys()),
    ]
    if not gate.sees_peers(user, state):
        events = _without_peers(events, user, state)
    events += _reopening_events(state, made_in_bulk)
    events += _assignment_events(changes)
    events += repair_events
    visible = gate.visible(project, user, state, [*earlier_history, *history])
    rewrites = {row.pk: answer.written_text for row, answer in visible}
    for row, answer in visible:
        if row.kind == Kind.VARIANT:  # it is shown with its ruling
            continue
        action = made_in_bulk.get((BulkKind.REPLACE, row.pk)) or made_in_bulk.get((BulkKind.RELABEL, row.pk))
        events.append(
            HistoryEvent(
                row.created_at,
                "annotation",
                row.author,
                annotation=row,
                answer=answer,
                spoken_text=spoken_texts[row.sentence_id],
                alternatives=[rewrites[pk] for pk in row.alternatives or () if pk in rewrites],
                bulk_action=action,
            )
        )
        if row.undone_at:
            events.append(HistoryEvent(row.undone_at, "undone", row.undone_by, annotation=row, bulk_action=action))
    return sorted(events, key=lambda event: event.time)


def _discussion_events(
    request: ProjectRequest, state: SentenceState, sentence_ids: Collection[int], made_in_bulk: MadeInBulk
) -> Iterator[HistoryEvent]:
    flags = Flag.objects.filter(sentence__in=sentence_ids).select_related("raised_by", "closed_by")
    for flag in flags.prefetch_related("comments__author"):
        action = made_in_bulk.get((BulkKind.FLAG, flag.pk))
        yield HistoryEvent(flag.created_at, "flag", flag.raised_by, flag=flag, bulk_action=action)
        comments = list(flag.comments.all())
        if request.role < Role.SENIOR:
            comments = discussion.as_shown(request.project, state, comments)
        for comment in comments:
            yield HistoryEvent(comment.created_at, "comment", comment.author, flag=flag, comment=comment)
        if flag.closed_at:
            yield HistoryEvent(flag.closed_at, "closed", flag.closed_by, flag=flag)


def _exclusion_events(state: SentenceState, made_in_bulk: MadeInBulk) -> Iterator[HistoryEvent]:
    for exclusion in state.sentence.exclusions.select_related("author", "lifted_by"):
        action = made_in_bulk.get((BulkKind.EXCLUDE, exclusion.pk))
        yield HistoryEvent(exclusion.created_at, "excluded", exclusion.author, exclusion=exclusion, bulk_action=action)
        if exclusion.lifted_at:
            yield HistoryEvent(exclusion.lifted_at, "lifted", exclusion.lifted_by, exclusion=exclusion)


def _settlement_events(sentence_ids: Collection[int]) -> Iterator[HistoryEvent]:
    for settlement in Settlement.objects.filter(sentence__in=sentence_ids).select_related(
        "chosen__author", "recalled_by"
    ):
        yield HistoryEvent(settlement.created_at, "settled", None, settlement=settlement)
        if settlement.recalled_at:
            yield HistoryEvent(settlement.recalled_at, "recalled", settlement.recalled_by)


def _reopening_events(state: SentenceState, made_in_bulk: MadeInBulk) -> Iterator[HistoryEvent]:
    for reopening in state.sentence.reopenings.select_related("author", "undone_by"):
        action = made_in_bulk.get((BulkKind.REOPEN, reopening.pk))
        yield HistoryEvent(reopening.created_at, "reopened", reopening.author, bulk_action=action)
        if reopening.undone_at:
            yield HistoryEvent(reopening.undone_at, "undone", reopening.undone_by, bulk_action=action)


def _assignment_events(changes: Sequence[BulkChange]) -> Iterator[HistoryEvent]:
    for change in changes:
        action = change.action
        if action.kind != BulkKind.ASSIGN:
            continue
        assignee = str(steering.Assign(action).assignee or "")
        yield HistoryEvent(action.created_at, "assigned", action.author, bulk_action=action.pk, assignee=assignee)
        if change.result == BulkChange.Result.UNDONE and action.undone_at:
            yield HistoryEvent(action.undone_at, "undone", action.undone_by, bulk_action=action.pk)


def _without_peers(events: list[HistoryEvent], user: User, state: SentenceState) -> list[HistoryEvent]:
    """What the person did, the discussions that they took part in, and the exclusion that is in force."""
    thread_ids = gate.own_threads(user, state)
    visible = []
    for event in events:
        is_in_force = event.exclusion is not None and event.exclusion.pk == state.exclusion_id
        is_in_their_thread = event.flag is not None and event.flag.pk in thread_ids
        if event.author == user or is_in_force or is_in_their_thread:
            visible.append(event)
    return visible


def _repair_event(request: ProjectRequest, state: SentenceState, repair: Repair) -> HistoryEvent:
    replaced = list(repair.old.all()) if _may_read_replaced(request, state, repair) else []
    return HistoryEvent(repair.created_at, "repair", repair.author, repair=repair, replaced=replaced)


def _may_read_replaced(request: ProjectRequest, state: SentenceState, repair: Repair) -> bool:
    """A sentence that was split holds the text of each of its parts, so it is hidden once one of them is withheld."""
    project = request.project
    if request.role >= Role.SENIOR or not project.withheld_stamp:
        return True
    withheld = gate.counted(project).filter(gate.SENSITIVE, pk__in=lineage.heirs(repair))
    if excluders := withheld.values_list("exclusion__author", flat=True):
        return all(gate.may_read_sensitive(request.user, request.role, author) for author in excluders)
    passages = gate.withheld_passages(project)
    return not any(passages.are_in(old.spoken_text, state.sentence.spoken_text) for old in repair.old.all())
