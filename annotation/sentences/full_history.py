"""Between a sentence's rows in the database and its Dossier, which the full format carries."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from django.db.models import BooleanField, Expression, ExpressionWrapper, Model, Q, QuerySet
from django.utils import timezone

from annotation import answers
from annotation.gate import DRAFT_HIDDEN, PEERS_HIDDEN
from annotation.models import (
    Alert,
    Annotation,
    Comment,
    Exclusion,
    Flag,
    Gold,
    Kind,
    Reopening,
    ReviewPass,
    SentenceState,
)
from annotation.sentences import states
from corpus.models import User
from corpus.text import history_schema
from corpus.text.history_schema import ActionEntry, AnnotationEntry, LabelEntry, SentenceHistory, ThreadEntry
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme

Row = dict[str, Any]
Account = Callable[[str], User]


def read(
    documents: Sequence[int], scheme: Scheme, names: Mapping[int, str], hide_peers: bool
) -> dict[int, SentenceHistory]:
    """By sentence. With `hide_peers`, work that reviewers may not yet see is left out, as if it were still to come."""
    name_of: Callable[[int], Any] = names.get

    @cache
    def label_entries(labels: tuple[AppliedLabel, ...], notes: tuple[str, ...]) -> tuple[LabelEntry, ...]:
        """The notes are for the cache, since tags that differ only in theirs are equal."""
        return tuple(LabelEntry(t.code, scheme.by_code[t.code].name_zh, t.start, t.end, t.note) for t in labels)

    def judgement(row: Row, places: Mapping[int, int]) -> AnnotationEntry:
        own_labels = labels.get(row["id"], ())
        return AnnotationEntry(
            kind=row["kind"],
            written_text=row["written_text"],
            labels=label_entries(own_labels, tuple(applied.note for applied in own_labels)),
            created_at=row["created_at"],
            labelled=row["labelled"],
            author=name_of(row["author_id"]),
            asked_by=name_of(row["asked_by_id"]),
            drafter=row["drafter"],
            model=row["model"],
            prompt_version=row["prompt_version"],
            context_cut=row["context_cut"],
            file_name=row["file_name"],
            parent=places.get(row["parent_id"]),
            shown_draft=places.get(row["shown_draft_id"]),
            outcome=row["outcome"],
            independent=row["independent"],
            draft_seen=row["draft_seen"],
            guideline_version=row["guideline_version"],
            questions=tuple(row["questions"]),
            all_right=row["all_right"],
            spot_check=row["spot_check"],
            seconds=row["seconds"],
            alerts=tuple(map(alert, alerts.get(row["id"], ()))),
        )

    def alert(row: Row) -> history_schema.AlertEntry:
        spoken, written = row["spoken"], row["written"]
        return history_schema.AlertEntry(row["kind"], spoken and tuple(spoken), written and tuple(written))

    def thread(row: Row) -> ThreadEntry:
        return ThreadEntry(
            reason=row["reason"],
            raised_by=name_of(row["raised_by_id"]),
            created_at=row["created_at"],
            closed_by=name_of(row["closed_by_id"]),
            closed_at=row["closed_at"],
            comments=tuple(map(comment, comments.get(row["id"], ()))),
        )

    def comment(row: Row) -> ActionEntry:
        return ActionEntry(name_of(row["author_id"]), row["created_at"], row["text"])

    def exclusion(row: Row) -> history_schema.ExclusionEntry:
        return history_schema.ExclusionEntry(
            reason=row["reason"],
            created_at=row["created_at"],
            author=name_of(row["author_id"]),
            lifted_by=name_of(row["lifted_by_id"]),
            lifted_at=row["lifted_at"],
        )

    def reopening(row: Row) -> ActionEntry:
        return ActionEntry(name_of(row["author_id"]), row["created_at"])

    def gold_choice(row: Row) -> ActionEntry:
        return ActionEntry(name_of(row["chosen_by_id"]), text=row["explanation"])

    state_rows: list[Any] = list(
        SentenceState.unfiltered.filter(sentence__document__in=documents).values(
            "pk",
            "status",
            "since",
            "draft_id",
            "draft_failure",
            "wanted",
            "blind",
            "second_round",
            "peers_revealed",
            "hidden_again_at",
            "sentence__given",
            "sentence__split_given",
            is_hidden=_is(PEERS_HIDDEN),
            draft_hidden=_is(DRAFT_HIDDEN),
        )
    )
    annotations = _rows_by("sentence_id", Annotation.unfiltered.filter(sentence__document__in=documents))
    labels = answers.labels_where(scheme, annotation__sentence__document__in=documents)
    alerts = _rows_by("annotation_id", Alert.objects.filter(annotation__sentence__document__in=documents))
    flags = _rows_by("sentence_id", Flag.objects.filter(sentence__document__in=documents))
    comments = _rows_by("flag_id", Comment.unfiltered.filter(flag__sentence__document__in=documents))
    exclusions = _rows_by("sentence_id", Exclusion.objects.filter(sentence__document__in=documents))
    reopenings = _rows_by("sentence_id", Reopening.objects.filter(sentence__document__in=documents))
    gold = _rows_by("sentence_id", Gold.objects.filter(sentence__document__in=documents))
    review_passes = _rows_by("state_id", ReviewPass.objects.filter(state__sentence__document__in=documents))
    histories = {}
    for state in state_rows:
        pk = state["pk"]
        own = annotations[pk]
        hidden = hide_peers and state["is_hidden"]
        if hidden:
            drafts = [row for row in own if row["kind"] == Kind.DRAFT and not row["asked_by_id"]]
            own = [] if state["draft_hidden"] else drafts
        places = {row["id"]: place for place, row in enumerate(own)}
        histories[pk] = SentenceHistory(
            given={key: value for key, value in sorted(state["sentence__given"].items()) if key != "extra"},
            split_given=state["sentence__split_given"],
            status=state["status"],
            annotations=tuple(judgement(row, places) for row in own),
            threads=() if hidden else tuple(map(thread, flags.get(pk, ()))),
            exclusions=tuple(map(exclusion, exclusions.get(pk, ()))),
            reopenings=tuple(map(reopening, reopenings.get(pk, ()))),
            gold=gold_choice(gold[pk][0]) if pk in gold else None,
            draft=places.get(state["draft_id"]),
            draft_failure=state["draft_failure"],
            set_aside=sum(row["id"] <= state["since"] for row in own),
            passed=() if hidden else tuple(name_of(fill["user_id"]) for fill in review_passes.get(pk, ())),
            wanted=state["wanted"],
            blind=state["blind"],
            second_round=state["second_round"],
            peers_revealed=state["peers_revealed"],
            hidden_again_at=state["hidden_again_at"],
        )
    return histories


def _rows_by(column: str, found: QuerySet[Any]) -> dict[int, list[Row]]:
    """As dicts, which are much quicker to load than model instances."""
    grouped = defaultdict(list)
    for row in found.order_by("pk").values():
        grouped[row[column]].append(row)
    return grouped


def _is(condition: Q) -> Expression:
    return ExpressionWrapper(condition, BooleanField())


def restore(pairs: Sequence[tuple[SentenceState, SentenceHistory]], scheme: Scheme, account: Account) -> None:
    """Stores the dossiers of new sentences, with their states, which are unsaved."""
    histories = [[_entry(state.pk, one, scheme, account) for one in own.annotations] for state, own in pairs]
    answers.append(scheme, [entry for history in histories for entry in history])
    now = timezone.now()
    linked: list[Annotation] = []
    later: dict[type[Model], list[Any]] = defaultdict(list)
    for (state, own), history in zip(pairs, histories, strict=True):
        rows = [row for row, _answer in history]
        for row, one in zip(rows, own.annotations, strict=True):
            row.parent, row.shown_draft = (None if at is None else rows[at] for at in (one.parent, one.shown_draft))
            linked += [row] if row.parent or row.shown_draft else []
            later[Alert] += (Alert(annotation=row, kind=a.kind, spoken=a.spoken, written=a.written) for a in one.alerts)
        for thread in own.threads:
            flag = _store_flag(state.pk, thread, account)
            state.flag = state.flag if flag.closed_at else flag
            later[Comment] += (
                Comment(flag=flag, author=account(act.author), text=act.text, created_at=act.created_at or now)
                for act in thread.comments
            )
        for given in own.exclusions:
            exclusion = _store_exclusion(state.pk, given, account)
            state.exclusion = state.exclusion if exclusion.lifted_at else exclusion
        later[Reopening] += (
            Reopening(sentence_id=state.pk, author=account(act.author), created_at=act.created_at or now)
            for act in own.reopenings
        )
        if own.gold:
            later[Gold].append(
                Gold(sentence_id=state.pk, chosen_by=account(own.gold.author), explanation=own.gold.text)
            )
        passed = dict.fromkeys(map(account, own.passed))
        later[ReviewPass] += (ReviewPass(state=state, user=user) for user in passed)
        state.draft = None if own.draft is None else rows[own.draft]
        state.draft_failure = own.draft_failure
        state.since = rows[own.set_aside - 1].pk if own.set_aside else 0
        state.passes = len(passed)
        state.wanted = own.wanted
        state.blind = own.blind
        state.second_round = own.second_round
        state.peers_revealed = own.peers_revealed
        state.hidden_again_at = own.hidden_again_at
        states.derive_status(state, states.current_history(state, history))
    Annotation.unfiltered.bulk_update(linked, ["parent", "shown_draft"])
    SentenceState.unfiltered.bulk_create(state for state, _own in pairs)
    for model, new in later.items():
        model._default_manager.bulk_create(new)


def _entry(sentence_id: int, judgement: AnnotationEntry, scheme: Scheme, account: Account) -> answers.Entry:
    """Without its parent and its shown draft, which have no ids yet."""
    row = Annotation(
        sentence_id=sentence_id,
        kind=judgement.kind,
        created_at=judgement.created_at,
        author=account(judgement.author) if judgement.author else None,
        asked_by=account(judgement.asked_by) if judgement.asked_by else None,
        drafter=judgement.drafter,
        model=judgement.model,
        prompt_version=judgement.prompt_version,
        context_cut=judgement.context_cut,
        file_name=judgement.file_name,
        outcome=judgement.outcome,
        independent=judgement.independent,
        draft_seen=judgement.draft_seen,
        guideline_version=judgement.guideline_version,
        questions=judgement.questions,
        all_right=judgement.all_right,
        spot_check=judgement.spot_check,
        seconds=judgement.seconds,
    )
    labels = scheme.tidy(AppliedLabel(label.label, label.start, label.end, label.note) for label in judgement.labels)
    return row, Answer(judgement.written_text, labels, judgement.labelled)


def _store_flag(sentence_id: int, thread: ThreadEntry, account: Account) -> Flag:
    return Flag.objects.create(
        sentence_id=sentence_id,
        reason=thread.reason,
        raised_by=account(thread.raised_by),
        created_at=thread.created_at,
        closed_by=account(thread.closed_by) if thread.closed_by else None,
        closed_at=thread.closed_at,
    )


def _store_exclusion(sentence_id: int, exclusion: history_schema.ExclusionEntry, account: Account) -> Exclusion:
    return Exclusion.objects.create(
        sentence_id=sentence_id,
        reason=exclusion.reason,
        created_at=exclusion.created_at,
        author=account(exclusion.author) if exclusion.author else None,
        lifted_by=account(exclusion.lifted_by) if exclusion.lifted_by else None,
        lifted_at=exclusion.lifted_at,
    )
