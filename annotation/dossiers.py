"""Between a sentence's rows in the database and its Dossier, which the full format carries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from django.db.models import BooleanField, Expression, ExpressionWrapper, Model, Q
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
    Reopening,
    SentenceState,
)
from annotation.visibility import DRAFT_HIDDEN, VEILED
from corpus import dossier
from corpus.dossier import Act, Dossier, Judgement, Label, Thread
from corpus.models import User
from corpus.records import Answer, Tag
from corpus.schemes import Scheme

PEOPLE = {"author", "asked_by", "raised_by", "closed_by", "lifted_by", "chosen_by", "user"}
STATE_FIELDS = ("draft_failure", "wanted", "blind", "second_round", "unveiled", "hidden_again_at")

M = TypeVar("M", bound=Model)
Row = dict[str, Any]


def read(documents: Sequence[int], scheme: Scheme, names: Mapping[int, str], veil: bool) -> dict[int, Dossier]:
    """By sentence. With `veil`, work that reviewers may not yet see is left out, as if it were still to come."""

    def rows(model: type[Model], owner: str, sentence: str, kind: type | None, *more: str) -> dict[int, list[Row]]:
        """By the id of their owner, with the fields that `kind` has too, and with people by name."""
        own = {field.name for field in fields(kind)} if kind else set()
        wanted = [field.name for field in model._meta.concrete_fields if field.name in own or field.name in more]
        people = PEOPLE.intersection(wanted)
        found = model._default_manager.filter(**{f"{sentence}__document__in": documents}).order_by("pk")
        grouped = defaultdict(list)
        for row in found.values(owner, *wanted):
            for name in people:
                row[name] = names.get(row[name])
            grouped[row.pop(owner)].append(row)
        return grouped

    @cache
    def labels(tags: tuple[Tag, ...], notes: tuple[str, ...]) -> tuple[Label, ...]:
        """The notes are for the cache, since tags that differ only in theirs are equal."""
        return tuple(Label(t.code, scheme.by_code[t.code].name_zh, t.start, t.end, t.note) for t in tags)

    def judgement(row: Row, places: Mapping[int | None, int]) -> Judgement:
        own = tags.get(pk := row.pop("id"), ())
        row.update(
            labels=labels(own, tuple(tag.note for tag in own)),
            parent=places.get(row["parent"]),
            shown_draft=places.get(row["shown_draft"]),
            questions=tuple(row["questions"]),
            alerts=tuple(
                dossier.Alert(a["kind"], *(a[side] and tuple(a[side]) for side in ("spoken", "written")))
                for a in alerts.get(pk, ())
            ),
        )
        return Judgement(**row)

    def thread(row: Row) -> Thread:
        said = tuple(Act(**comment) for comment in comments[row.pop("id")])
        return Thread(**row, comments=said)

    found = SentenceState.objects.filter(sentence__document__in=documents)
    of_state = ("pk", "status", "since", "draft", "sentence__given", "sentence__side_given")
    found_states = list(found.values_list(*of_state, _is(VEILED), _is(DRAFT_HIDDEN), *STATE_FIELDS))
    annotations = rows(Annotation, "sentence", "sentence", Judgement, "id")
    tags = answers.tags_where(scheme, annotation__sentence__document__in=documents)
    alerts = rows(Alert, "annotation", "annotation__sentence", dossier.Alert)
    flags, comments = rows(Flag, "sentence", "sentence", Thread, "id"), rows(Comment, "flag", "flag__sentence", Act)
    exclusions = rows(Exclusion, "sentence", "sentence", dossier.Exclusion)
    reopenings = rows(Reopening, "sentence", "sentence", Act)
    gold = rows(Gold, "sentence", "sentence", None, "chosen_by", "explanation")
    fills = rows(Fill, "state", "state__sentence", None, "user")
    dossiers = {}
    for pk, status, since, draft, given, side_given, veiled, no_draft, *rest in found_states:
        own, hidden = annotations[pk], veil and veiled
        if hidden:
            own = [row for row in own if row["kind"] == Kind.DRAFT and not row["asked_by"] and not no_draft]
        places: dict[int | None, int] = {row["id"]: place for place, row in enumerate(own)}
        dossiers[pk] = Dossier(
            given={key: value for key, value in sorted(given.items()) if key != "extra"},
            side_given=side_given,
            status=status,
            set_aside=sum(row["id"] <= since for row in own),
            judgements=tuple(judgement(row, places) for row in own),
            threads=() if hidden else tuple(map(thread, flags.get(pk, ()))),
            exclusions=tuple(dossier.Exclusion(**row) for row in exclusions.get(pk, ())),
            reopenings=tuple(Act(**row) for row in reopenings.get(pk, ())),
            gold=Act(gold[pk][0]["chosen_by"], text=gold[pk][0]["explanation"]) if pk in gold else None,
            draft=places.get(draft),
            passed=() if hidden else tuple(fill["user"] for fill in fills.get(pk, ())),
            **dict(zip(STATE_FIELDS, rest, strict=True)),
        )
    return dossiers


def _is(condition: Q) -> Expression:
    return ExpressionWrapper(condition, BooleanField())


def restore(pairs: Sequence[tuple[SentenceState, Dossier]], scheme: Scheme, account: Callable[[str], User]) -> None:
    """Stores the dossiers of new sentences, with their states, which are unsaved."""

    def row_of(model: type[M], source: Any, skipped: Iterable[str] = (), **own: Any) -> M:
        values = {field.name: getattr(source, field.name) for field in fields(source) if field.name not in skipped}
        people = {name: account(values[name]) for name in PEOPLE if values.get(name)}
        return model(**values | people | {"created_at": source.created_at or timezone.now()} | own)

    histories = [
        [
            (
                row_of(Annotation, one, ("labels", "alerts", "parent", "shown_draft"), sentence_id=state.pk),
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
            (flag := row_of(Flag, thread, ["comments"], sentence_id=state.pk)).save()
            state.flag = state.flag if flag.closed_at else flag
            later[Comment] += (row_of(Comment, comment, flag=flag) for comment in thread.comments)
        for given in own.exclusions:
            (exclusion := row_of(Exclusion, given, sentence_id=state.pk)).save()
            state.exclusion = state.exclusion if exclusion.lifted_at else exclusion
        later[Reopening] += (row_of(Reopening, act, ["text"], sentence_id=state.pk) for act in own.reopenings)
        if own.gold:
            later[Gold].append(
                Gold(sentence_id=state.pk, chosen_by=account(own.gold.author), explanation=own.gold.text)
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
