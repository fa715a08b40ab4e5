"""The full format: JSON Lines with every sentence, annotation and discussion, which imports again as it was."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len
from pydantic import Field, TypeAdapter, ValidationError

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.tables import table
from corpus.formats.tables.grid import Row
from corpus.formats.transcript import Shape, Transcript
from corpus.text import schemes
from corpus.text.glossary import Term, validate_size
from corpus.text.history_schema import AnnotationEntry, Count, DocumentInfo, LabelEntry, SentenceHistory
from corpus.text.records import MAX_NAME, MAX_SENTENCE, Identifier, Record
from corpus.text.schemes import Scheme
from corpus.text.speakers import DEFAULT_NAMES, SPEAKER_GUESSED
from corpus.text.timestamps import LATEST_MS

NAME = "Full"
VERSION = 1
Time = Annotated[int, Interval(ge=0, le=LATEST_MS)]


@dataclass(frozen=True, slots=True)
class TermEntry:
    spoken: Annotated[str, Len(1, MAX_NAME), Field(alias="spoken")]
    written: Annotated[str, Len(1, MAX_NAME), Field(alias="written")]


@dataclass(frozen=True, slots=True, kw_only=True)
class FullRow:
    """The fields from `context` to `references` repeat the history for readers who want only the result.

    A field's alias is its key in exported files, and never changes.
    """

    chengwen: Annotated[Literal[1], Field(alias="chengwen")]
    id: Annotated[Identifier | None, Field(alias="id")] = None
    document: Annotated[DocumentInfo, Field(alias="document")]
    position: Annotated[Count, Field(alias="position")]
    split: Annotated[Literal["", "train", "dev", "test"], Field(alias="split")] = ""
    speaker: Annotated[str, Field(alias="speaker")] = ""
    role: Annotated[Literal["subject", "interviewer", "narrator"] | None, Field(alias="role")] = None
    role_guessed: Annotated[bool, Field(alias="role_guessed")] = False
    guess: Annotated[Literal["role", "speaker", "doubtful"] | None, Field(alias="guess")] = None  # what kind it is
    start_ms: Annotated[Time | None, Field(alias="start_ms")] = None
    end_ms: Annotated[Time | None, Field(alias="end_ms")] = None
    spoken_text: Annotated[str, Len(1, MAX_SENTENCE), Field(alias="spoken_text")]
    context: Annotated[str | None, Field(alias="context")] = None
    written_text: Annotated[str | None, Field(alias="written_text")] = None
    error_type: Annotated[tuple[Identifier, ...] | None, Field(alias="error_type")] = None
    spans: Annotated[tuple[LabelEntry, ...], Field(alias="spans")] = ()
    references: Annotated[tuple[str, ...], Field(alias="references")] = ()
    extra: Annotated[dict[str, Any], Field(alias="extra")] = field(default_factory=dict)
    history: Annotated[SentenceHistory, Field(alias="history")]
    scheme: Annotated[dict[str, Any] | None, Field(alias="scheme")] = None  # on a file's first line
    glossary: Annotated[tuple[TermEntry, ...] | None, Field(alias="glossary")] = None  # likewise


ROW_ADAPTER = TypeAdapter(FullRow)


def fits(first: Any) -> bool:
    return isinstance(first, dict) and "chengwen" in first and "history" in first


def rows(
    document: DocumentInfo, records: Sequence[Record], scheme: Scheme, glossary: Sequence[Term], opens_file: bool
) -> Iterator[dict[str, Any]]:
    for position, record in enumerate(records, 1):
        assert record.history is not None
        labels = record.answer.labels if record.answer else ()
        is_first_line = opens_file and position == 1
        row = FullRow(
            chengwen=1,
            id=record.id,
            document=document,
            position=position,
            split=record.split,  # type: ignore[arg-type]
            speaker=record.speaker,
            role=record.role or None,  # type: ignore[arg-type]
            role_guessed=bool(record.guess),
            guess=record.guess or None,  # type: ignore[arg-type]
            start_ms=record.start_ms,
            end_ms=record.end_ms,
            spoken_text=record.spoken_text,
            context=record.context,
            written_text=record.answer.written_text if record.answer else None,
            references=record.references,
            error_type=tuple(scheme.error_type(labels)) if record.answer and record.answer.labelled else None,
            spans=tuple(
                LabelEntry(label.code, scheme.by_code[label.code].name_zh, label.start, label.end, label.note)
                for label in labels
                if label.start is not None
            ),
            extra=dict(sorted(record.extra.items())),
            history=record.history,
            scheme=schemes.to_json(scheme) if is_first_line else None,
            glossary=tuple(TermEntry(term.spoken, term.written) for term in glossary) if is_first_line else None,
        )
        yield ROW_ADAPTER.dump_python(row, mode="json", by_alias=True)


def read(raw_rows: Iterable[Row]) -> Transcript:
    scheme: Scheme | None = None
    glossary: list[Term] = []
    documents: dict[str, DocumentInfo] = {}
    by_document: dict[str, list[tuple[int, Record]]] = defaultdict(list)
    for line, raw in raw_rows:
        row = _parse_row(raw, line)
        if row.scheme and scheme is None:
            scheme = schemes.from_json(row.scheme, str(row.scheme.get("name", "")))
        if row.glossary and not glossary:
            validate_size(len(row.glossary))
            glossary = [Term(entry.spoken, entry.written) for entry in row.glossary]
        documents.setdefault(row.document.name, row.document)
        by_document[row.document.name].append((row.position, _record(row, line)))
    records: list[Record] = []
    for sentences in by_document.values():
        records += (record for _position, record in sorted(sentences, key=itemgetter(0)))
    return Transcript(NAME, Shape.ROWS, records, scheme=scheme, documents=documents, glossary=glossary)


def _record(row: FullRow, line: int) -> Record:
    imported = row.history.imported_fields
    return Record(
        row.spoken_text,
        line,
        id=table.identifier(imported.get("id"), "id", line),
        document=row.document.name,
        speaker=row.speaker or DEFAULT_NAMES.get(row.role or "", ""),
        role=row.role or "",
        guess=row.guess or (SPEAKER_GUESSED if row.role_guessed else ""),
        start_ms=row.start_ms,
        end_ms=row.end_ms,
        context=table.text(imported.get("context"), "context", line, 100 * MAX_SENTENCE) or None,
        split=row.split,
        extra=row.extra,
        history=row.history,
    )


def _parse_row(raw: dict[str, Any], line: int) -> FullRow:
    if raw.get("chengwen") != VERSION:
        raise Refusal(_("The line is not in a version of the full format that this Chengwen knows."), line)
    try:
        row = ROW_ADAPTER.validate_python(raw)
    except ValidationError as error:
        first_error = error.errors()[0]
        key = excerpt(".".join(map(str, first_error["loc"])), 80)
        raise Refusal(_("“{key}” is not valid: {error}.", key=key, error=first_error["msg"]), line) from error
    if not _is_consistent(row):
        raise Refusal(_("The line's history contradicts itself or its text. Was the file edited?"), line)
    return row


def _is_consistent(row: FullRow) -> bool:
    history = row.history
    annotations = history.annotations
    drafts = {index for index, annotation in enumerate(annotations) if annotation.kind == "draft"}
    for index, annotation in enumerate(annotations):
        if not _is_valid_annotation(annotation, index, drafts, len(row.spoken_text)):
            return False
    reviews = {index for index, annotation in enumerate(annotations) if annotation.kind == "review"}
    for settlement in history.settlements:
        if settlement.chosen > settlement.last_review or not {settlement.chosen, settlement.last_review} <= reviews:
            return False
    rewrites = {annotation.written_text for annotation in annotations}
    open_threads = sum(thread.closed_at is None for thread in history.threads)
    reviewed = any(annotation.kind == "review" for annotation in annotations[history.set_aside :])
    return (
        (history.draft is None or history.draft in drafts)
        and (row.written_text is None or row.written_text in rewrites)
        and rewrites.issuperset(row.references)
        and history.set_aside <= len(annotations)
        and open_threads <= 1
        and bool(reviewed or open_threads or not history.passed)
    )


def _is_valid_annotation(annotation: AnnotationEntry, index: int, drafts: set[int], length: int) -> bool:
    """It has one author, points only to earlier annotations, and has its spans within the sentence."""
    by_a_person = annotation.author and not annotation.drafter and annotation.kind != "draft"
    by_a_drafter = annotation.drafter and not annotation.author and annotation.kind in ("draft", "verdict")
    shown_draft = annotation.shown_draft
    may_be_in_bulk = by_a_person and annotation.kind in ("verdict", "variant") and annotation.parent is not None
    if annotation.in_bulk and not may_be_in_bulk:
        return False
    if (annotation.undone_by or annotation.undone_at) and not annotation.in_bulk:
        return False
    return (
        bool(by_a_person or by_a_drafter)
        and (annotation.parent is None or annotation.parent < index)
        and all(annotation.kind == "verdict" and other < index for other in annotation.alternatives)
        and (shown_draft is None or (shown_draft in drafts and shown_draft < index))
        and all(_has_valid_span(label, length) for label in annotation.labels)
    )


def _has_valid_span(label: LabelEntry, length: int) -> bool:
    if label.start is None or label.end is None:
        return label.start is None and label.end is None
    return label.start <= label.end <= length
