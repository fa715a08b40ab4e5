"""Reads a sentence's rows in the database as its SentenceHistory, which the full format carries."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, QuerySet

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
    Settlement,
)
from corpus.text.history_schema import (
    ActionEntry,
    AlertEntry,
    AnnotationEntry,
    ExclusionEntry,
    LabelEntry,
    ReopeningEntry,
    SentenceHistory,
    SettlementEntry,
    ThreadEntry,
)
from corpus.text.records import AppliedLabel
from corpus.text.schemes import Scheme

Row = dict[str, Any]


def read(
    documents: Sequence[int], scheme: Scheme, names: Mapping[int, str], hide_peers: bool
) -> dict[int, SentenceHistory]:
    """By sentence. With `hide_peers`, work that reviewers may not yet see is left out, as if it were still to come."""
    reader = _HistoryReader(documents, scheme, names)
    return {state["pk"]: reader.history(state, hide_peers) for state in reader.states}


class _HistoryReader:
    """Loads the documents' rows with one query for each table. They are dicts, which load much quicker than models."""

    def __init__(self, documents: Sequence[int], scheme: Scheme, names: Mapping[int, str]) -> None:
        self.name_of: Callable[[int], Any] = names.get
        self.label_entries = cache(partial(_label_entries, scheme))
        self.states = _state_rows(documents)
        self.annotations = _rows_by("sentence_id", Annotation.unfiltered.filter(sentence__document__in=documents))
        self.labels = answers.labels_where(scheme, annotation__sentence__document__in=documents)
        self.alerts = _rows_by("annotation_id", Alert.objects.filter(annotation__sentence__document__in=documents))
        self.flags = _rows_by("sentence_id", Flag.objects.filter(sentence__document__in=documents))
        self.comments = _rows_by("flag_id", Comment.unfiltered.filter(flag__sentence__document__in=documents))
        self.exclusions = _rows_by("sentence_id", Exclusion.objects.filter(sentence__document__in=documents))
        self.reopenings = _rows_by("sentence_id", Reopening.objects.filter(sentence__document__in=documents))
        self.settlements = _rows_by("sentence_id", Settlement.objects.filter(sentence__document__in=documents))
        self.gold = _rows_by("sentence_id", Gold.objects.filter(sentence__document__in=documents))
        self.passes = _rows_by("state_id", ReviewPass.objects.filter(state__sentence__document__in=documents))

    def history(self, state: Row, hide_peers: bool) -> SentenceHistory:
        pk = state["pk"]
        annotations = self.annotations.get(pk, [])
        flags = self.flags.get(pk, [])
        passes = self.passes.get(pk, [])
        if hide_peers and state["is_hidden"]:
            shared_drafts = [row for row in annotations if row["kind"] == Kind.DRAFT and not row["asked_by_id"]]
            annotations = [] if state["draft_hidden"] else shared_drafts
            flags = []
            passes = []
        index_of = {row["id"]: index for index, row in enumerate(annotations)}
        return SentenceHistory(
            imported_fields={
                key: value for key, value in sorted(state["sentence__imported_fields"].items()) if key != "extra"
            },
            split_given=state["sentence__split_given"],
            status=state["status"],
            annotations=tuple(self._annotation(row, index_of) for row in annotations),
            threads=tuple(map(self._thread, flags)),
            exclusions=tuple(map(self._exclusion, self.exclusions.get(pk, ()))),
            reopenings=tuple(map(self._reopening, self.reopenings.get(pk, ()))),
            settlements=tuple(
                self._settlement(row, index_of)
                for row in self.settlements.get(pk, ())
                if row["last_review_id"] in index_of  # not if the reviews are hidden, or newer than what was read
            ),
            gold=self._gold(pk),
            draft=index_of.get(state["draft_id"]),
            draft_failure=state["draft_failure"],
            set_aside=len([row for row in annotations if row["id"] <= state["set_aside_up_to"]]),
            passed=tuple(self.name_of(row["user_id"]) for row in passes),
            wanted=state["wanted"],
            blind=state["blind"],
            second_round=state["second_round"],
            peers_revealed=state["peers_revealed"],
            hidden_again_at=state["hidden_again_at"],
        )

    def _annotation(self, row: Row, index_of: Mapping[int, int]) -> AnnotationEntry:
        labels = self.labels.get(row["id"], ())
        return AnnotationEntry(
            kind=row["kind"],
            written_text=row["written_text"],
            labels=self.label_entries(labels, tuple(label.note for label in labels)),
            created_at=row["created_at"],
            labelled=row["labelled"],
            author=self.name_of(row["author_id"]),
            asked_by=self.name_of(row["asked_by_id"]),
            drafter=row["drafter"],
            model=row["model"],
            prompt_version=row["prompt_version"],
            context_cut=row["context_cut"],
            file_name=row["file_name"],
            parent=index_of.get(row["parent_id"]),
            shown_draft=index_of.get(row["shown_draft_id"]),
            outcome=row["outcome"],
            independent=row["independent"],
            draft_seen=row["draft_seen"],
            from_earlier_answer=row["from_earlier_answer"],
            guideline_version=row["guideline_version"],
            questions=tuple(row["questions"]),
            all_right=row["all_right"],
            alternatives=tuple(index_of[pk] for pk in row["alternatives"] or ()),
            spot_check=row["spot_check"],
            reason=row["reason"],
            seconds=row["seconds"],
            alerts=tuple(map(self._alert, self.alerts.get(row["id"], ()))),
            in_bulk=row["in_bulk"],
            undone_by=self.name_of(row["undone_by_id"]),
            undone_at=row["undone_at"],
        )

    def _alert(self, row: Row) -> AlertEntry:
        spoken = tuple(row["spoken"]) if row["spoken"] else None
        written = tuple(row["written"]) if row["written"] else None
        return AlertEntry(row["kind"], spoken, written)

    def _thread(self, flag: Row) -> ThreadEntry:
        return ThreadEntry(
            reason=flag["reason"],
            raised_by=self.name_of(flag["raised_by_id"]),
            created_at=flag["created_at"],
            closed_by=self.name_of(flag["closed_by_id"]),
            closed_at=flag["closed_at"],
            comments=tuple(map(self._comment, self.comments.get(flag["id"], ()))),
        )

    def _comment(self, row: Row) -> ActionEntry:
        return ActionEntry(self.name_of(row["author_id"]), row["created_at"], row["text"])

    def _exclusion(self, row: Row) -> ExclusionEntry:
        return ExclusionEntry(
            reason=row["reason"],
            created_at=row["created_at"],
            author=self.name_of(row["author_id"]),
            lifted_by=self.name_of(row["lifted_by_id"]),
            lifted_at=row["lifted_at"],
        )

    def _reopening(self, row: Row) -> ReopeningEntry:
        return ReopeningEntry(
            author=self.name_of(row["author_id"]),
            created_at=row["created_at"],
            text=row["reason"],
            undone_by=self.name_of(row["undone_by_id"]),
            undone_at=row["undone_at"],
        )

    def _settlement(self, row: Row, index_of: Mapping[int, int]) -> SettlementEntry:
        return SettlementEntry(
            chosen=index_of[row["chosen_id"]],
            last_review=index_of[row["last_review_id"]],
            created_at=row["created_at"],
            sampled=row["sampled"],
            recalled_by=self.name_of(row["recalled_by_id"]),
            recalled_at=row["recalled_at"],
        )

    def _gold(self, sentence_id: int) -> ActionEntry | None:
        if sentence_id not in self.gold:
            return None
        (row,) = self.gold[sentence_id]
        return ActionEntry(self.name_of(row["chosen_by_id"]), text=row["explanation"])


def _label_entries(scheme: Scheme, labels: tuple[AppliedLabel, ...], _notes: tuple[str, ...]) -> tuple[LabelEntry, ...]:
    """The notes are part of the cache's key, since labels that differ only in theirs are equal."""
    return tuple(
        LabelEntry(label.code, scheme.by_code[label.code].name_zh, label.start, label.end, label.note)
        for label in labels
    )


def _state_rows(documents: Sequence[int]) -> list[Any]:
    rows = SentenceState.unfiltered.filter(sentence__document__in=documents).values(
        "pk",
        "status",
        "set_aside_up_to",
        "draft_id",
        "draft_failure",
        "wanted",
        "blind",
        "second_round",
        "peers_revealed",
        "hidden_again_at",
        "sentence__imported_fields",
        "sentence__split_given",
        is_hidden=ExpressionWrapper(PEERS_HIDDEN, BooleanField()),
        draft_hidden=ExpressionWrapper(DRAFT_HIDDEN, BooleanField()),
    )
    return list(rows)


def _rows_by(column: str, queryset: QuerySet[Any]) -> Mapping[int, list[Row]]:
    grouped = defaultdict(list)
    for row in queryset.order_by("pk").values():
        grouped[row[column]].append(row)
    return grouped
