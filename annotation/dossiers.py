"""Between a sentence's rows in the database and its Dossier, which the full format carries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.utils import timezone

from annotation import answers, states
from annotation.models import (
    Alert,
    Annotation,
    Comment,
    Exclusion,
    Fill,
    Flag,
    Gold,
    Kind,
    Mark,
    Reopening,
    SentenceState,
)
from annotation.visibility import sees_draft
from corpus import dossier
from corpus.dossier import Act, Dossier, Judgement, Label, Thread
from corpus.models import User
from corpus.records import Answer, Tag
from corpus.schemes import Scheme

PEOPLE = {"author", "asked_by", "raised_by", "closed_by", "lifted_by"}
STATE_FIELDS = ("draft_failure", "wanted", "blind", "second_round", "unveiled", "hidden_again_at")

M = TypeVar("M", bound=Model)
T = TypeVar("T")


def read(sentences: Sequence[int], scheme: Scheme, names: Mapping[int, str], veil: bool) -> dict[int, Dossier]:
    """With `veil`, work that reviewers may not yet see is left out, as if it were still to come."""

    def carried(kind: type[T], row: Model, **own: Any) -> T:
        wanted = [field.name for field in fields(kind) if field.name not in own]  # type: ignore[arg-type]
        plain = {name: getattr(row, name) for name in wanted if name not in PEOPLE and hasattr(row, name)}
        return kind(**plain, **{name: names.get(getattr(row, f"{name}_id")) for name in PEOPLE & {*wanted}}, **own)

    def judgement(row: Annotation, places: Mapping[int | None, int]) -> Judgement:
        tags, alerts = answers.tags_of(marks[row.pk], scheme), raised[row.pk]
        return carried(
            Judgement,
            row,
            labels=tuple(Label(t.code, scheme.by_code[t.code].name_zh, t.start, t.end, t.note) for t in tags),
            parent=places.get(row.parent_id),
            shown_draft=places.get(row.shown_draft_id),
            questions=tuple(row.questions),
            alerts=tuple(dossier.Alert(a.kind, *(s and tuple(s) for s in (a.spoken, a.written))) for a in alerts),
        )

    found = list(SentenceState.objects.filter(pk__in=sentences).select_related("sentence"))
    annotations = _by_sentence(Annotation.objects.all(), sentences)
    # Not prefetched, which would make a queryset for each annotation.
    marks, raised = (
        _grouped(model.objects.filter(annotation__sentence__in=sentences), "annotation") for model in (Mark, Alert)
    )
    flags = _by_sentence(Flag.objects.prefetch_related("comments"), sentences)
    exclusions, reopenings = (_by_sentence(model.objects.all(), sentences) for model in (Exclusion, Reopening))
    gold, fills = Gold.objects.in_bulk(sentences), _by_sentence(Fill.objects.all(), sentences, "state")
    dossiers = {}
    for state in found:
        pk, hidden = state.pk, veil and state.veiled
        rows = annotations[pk]
        if hidden:
            rows = [row for row in rows if row.kind == Kind.DRAFT and not row.asked_by_id and sees_draft(state)]
        places: dict[int | None, int] = {row.pk: place for place, row in enumerate(rows)}
        dossiers[pk] = Dossier(
            given={key: value for key, value in sorted(state.sentence.given.items()) if key != "extra"},
            side_given=state.sentence.side_given,
            status=state.status,
            judgements=tuple(judgement(row, places) for row in rows),
            threads=tuple(
                carried(Thread, flag, comments=tuple(carried(Act, comment) for comment in flag.comments.all()))
                for flag in ([] if hidden else flags[pk])
            ),
            exclusions=tuple(carried(dossier.Exclusion, row) for row in exclusions[pk]),
            reopenings=tuple(carried(Act, row) for row in reopenings[pk]),
            gold=Act(names[gold[pk].chosen_by_id], text=gold[pk].explanation) if pk in gold else None,
            draft=places.get(state.draft_id),
            set_aside=sum(row.pk <= state.since for row in rows),
            passed=() if hidden else tuple(names[fill.user_id] for fill in fills[pk]),
            **{name: getattr(state, name) for name in STATE_FIELDS},
        )
    return dossiers


def _by_sentence(rows: QuerySet[Any], sentences: Sequence[int], key: str = "sentence") -> dict[int, list[Any]]:
    return _grouped(rows.filter(**{f"{key}__in": sentences}), key)


def _grouped(rows: QuerySet[Any], key: str) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for row in rows.order_by("pk"):
        grouped[getattr(row, f"{key}_id")].append(row)
    return grouped


def restore(pairs: Sequence[tuple[SentenceState, Dossier]], scheme: Scheme, account: Callable[[str], User]) -> None:
    """Stores the dossiers of new sentences, with their states, which are unsaved."""

    def row_of(model: type[M], source: Any, skipped: Iterable[str] = (), **own: Any) -> M:
        values = {field.name: getattr(source, field.name) for field in fields(source) if field.name not in skipped}
        people = {name: account(values[name]) for name in PEOPLE if values.get(name)}
        return model(**values | people | {"created_at": source.created_at or timezone.now()} | own)

    histories = [
        [
            (
                row_of(Annotation, one, ("labels", "alerts", "parent", "shown_draft"), sentence=state.sentence),
                Answer(
                    one.written_text,
                    scheme.tidy(Tag(t.label, t.start, t.end, t.note) for t in one.labels),
                    one.labelled,
                ),
            )
            for one in own.judgements
        ]
        for state, own in pairs
    ]
    answers.append(scheme, [entry for history in histories for entry in history])
    linked: list[Annotation] = []
    later: dict[type[Model], list[Any]] = defaultdict(list)
    for (state, own), history in zip(pairs, histories, strict=True):
        rows = [row for row, _answer in history]
        for row, one in zip(rows, own.judgements, strict=True):
            row.parent, row.shown_draft = (None if at is None else rows[at] for at in (one.parent, one.shown_draft))
            linked += [row] if row.parent or row.shown_draft else []
            later[Alert] += (Alert(annotation=row, kind=a.kind, spoken=a.spoken, written=a.written) for a in one.alerts)
        for thread in own.threads:
            (flag := row_of(Flag, thread, ["comments"], sentence=state.sentence)).save()
            state.flag = state.flag if flag.closed_at else flag
            later[Comment] += (row_of(Comment, comment, flag=flag) for comment in thread.comments)
        for given in own.exclusions:
            (exclusion := row_of(Exclusion, given, sentence=state.sentence)).save()
            state.exclusion = state.exclusion if exclusion.lifted_at else exclusion
        later[Reopening] += (row_of(Reopening, act, ["text"], sentence=state.sentence) for act in own.reopenings)
        if own.gold:
            later[Gold].append(
                Gold(sentence=state.sentence, chosen_by=account(own.gold.author), explanation=own.gold.text)
            )
        passed = dict.fromkeys(map(account, own.passed))
        later[Fill] += (Fill(state=state, user=user) for user in passed)
        for name in STATE_FIELDS:
            setattr(state, name, getattr(own, name))
        state.draft = None if own.draft is None else rows[own.draft]
        state.passes, state.since = len(passed), rows[own.set_aside - 1].pk if own.set_aside else 0
        states.settle(state, states.standing(state, history))
    Annotation.objects.bulk_update(linked, ["parent", "shown_draft"])
    SentenceState.objects.bulk_create(state for state, _own in pairs)
    for model, new in later.items():
        model._default_manager.bulk_create(new)
