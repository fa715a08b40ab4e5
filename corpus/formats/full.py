"""The full format: JSON Lines with every sentence, judgement and discussion, which imports again as it was."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len
from pydantic import Field, TypeAdapter, ValidationError

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import table
from corpus.formats.grid import Row
from corpus.formats.transcript import Shape, Transcript
from corpus.text import schemes
from corpus.text.history_schema import AnnotationEntry, Count, DocumentInfo, LabelEntry, SentenceHistory
from corpus.text.records import MAX_SENTENCE, Identifier, Record
from corpus.text.schemes import Scheme
from corpus.text.timestamps import LATEST_MS

NAME = "Full"
VERSION = 1
Time = Annotated[int, Interval(ge=0, le=LATEST_MS)]


@dataclass(frozen=True, slots=True, kw_only=True)
class FullRow:
    """The fields from `context` to `spans` repeat the history for readers who want only the result.

    A field's alias is its key in exported files, and never changes.
    """

    chengwen: Annotated[Literal[1], Field(alias="chengwen")]
    id: Annotated[Identifier | None, Field(alias="id")] = None
    document: Annotated[DocumentInfo, Field(alias="document")]
    position: Annotated[Count, Field(alias="position")]
    split: Annotated[Literal["", "train", "dev", "test"], Field(alias="split")] = ""
    speaker: Annotated[str, Field(alias="speaker")] = ""
    start_ms: Annotated[Time | None, Field(alias="start_ms")] = None
    end_ms: Annotated[Time | None, Field(alias="end_ms")] = None
    spoken_text: Annotated[str, Len(1, MAX_SENTENCE), Field(alias="spoken_text")]
    context: Annotated[str | None, Field(alias="context")] = None
    written_text: Annotated[str | None, Field(alias="written_text")] = None
    error_type: Annotated[tuple[Identifier, ...] | None, Field(alias="error_type")] = None
    spans: Annotated[tuple[LabelEntry, ...], Field(alias="spans")] = ()
    extra: Annotated[dict[str, Any], Field(alias="extra")] = field(default_factory=dict)
    history: Annotated[SentenceHistory, Field(alias="history")]
    scheme: Annotated[dict[str, Any] | None, Field(alias="scheme")] = None  # on a file's first line


LINE = TypeAdapter(FullRow)


def fits(first: Any) -> bool:
    return isinstance(first, dict) and "chengwen" in first and "history" in first


def rows(facts: DocumentInfo, records: Sequence[Record], scheme: Scheme, opens_file: bool) -> Iterator[dict[str, Any]]:
    for position, record in enumerate(records, 1):
        assert record.history is not None
        labels = record.answer.labels if record.answer else ()
        line = FullRow(
            chengwen=1,
            id=record.id,
            document=facts,
            position=position,
            split=record.split,  # type: ignore[arg-type]
            speaker=record.speaker,
            start_ms=record.start_ms,
            end_ms=record.end_ms,
            spoken_text=record.spoken_text,
            context=record.context,
            written_text=record.answer.written_text if record.answer else None,
            error_type=tuple(scheme.error_type(labels)) if record.answer and record.answer.labelled else None,
            spans=tuple(
                LabelEntry(applied.code, scheme.by_code[applied.code].name_zh, applied.start, applied.end, applied.note)
                for applied in labels
                if applied.start is not None
            ),
            extra=dict(sorted(record.extra.items())),
            history=record.history,
            scheme=schemes.to_json(scheme) if opens_file and position == 1 else None,
        )
        yield LINE.dump_python(line, mode="json", by_alias=True)


def read(found: Iterable[Row]) -> Transcript:
    scheme: Scheme | None = None
    documents: dict[str, DocumentInfo] = {}
    placed = []
    for number, raw in found:
        line = _line(raw, number)
        if line.scheme and scheme is None:
            scheme = schemes.from_json(line.scheme, str(line.scheme.get("name", "")))
        documents.setdefault(line.document.name, line.document)
        given = line.history.given
        record = Record(
            line.spoken_text,
            number,
            id=table.identifier(given.get("id"), "id", number),
            document=line.document.name,
            speaker=line.speaker,
            start_ms=line.start_ms,
            end_ms=line.end_ms,
            context=table.text(given.get("context"), "context", number, 100 * MAX_SENTENCE) or None,
            split=line.split,
            extra=line.extra,
            history=line.history,
        )
        placed.append((line.position, record))
    order = {name: index for index, name in enumerate(documents)}
    records = [record for _position, record in sorted(placed, key=lambda one: (order[str(one[1].document)], one[0]))]
    return Transcript(NAME, Shape.ROWS, records, scheme=scheme, documents=documents)


def _line(raw: dict[str, Any], number: int) -> FullRow:
    if raw.get("chengwen") != VERSION:
        raise Refusal(_("The line is not in a version of the full format that this Chengwen knows."), number)
    try:
        line = LINE.validate_python(raw)
    except ValidationError as error:
        first = error.errors()[0]
        where = excerpt(".".join(map(str, first["loc"])), 80)
        raise Refusal(_("“{key}” is not valid: {error}.", key=where, error=first["msg"]), number) from error
    if not _holds_together(line):
        raise Refusal(_("The line's history contradicts itself or its text. Was the file edited?"), number)
    return line


def _holds_together(line: FullRow) -> bool:
    history, annotations = line.history, line.history.annotations
    drafts = {index for index, one in enumerate(annotations) if one.kind == "draft"}
    open_threads = sum(thread.closed_at is None for thread in history.threads)
    reviewed = any(one.kind == "review" for one in annotations[history.set_aside :])
    return (
        all(_is_sound(one, index, drafts, len(line.spoken_text)) for index, one in enumerate(annotations))
        and (history.draft is None or history.draft in drafts)
        and (line.written_text is None or any(one.written_text == line.written_text for one in annotations))
        and history.set_aside <= len(annotations)
        and open_threads <= 1
        and bool(reviewed or open_threads or not history.passed)
    )


def _is_sound(one: AnnotationEntry, index: int, drafts: set[int], length: int) -> bool:
    by_a_person = one.author and not one.drafter and one.kind != "draft"
    by_a_drafter = one.drafter and not one.author and one.kind in ("draft", "verdict")
    return (
        bool(by_a_person or by_a_drafter)
        and (one.parent is None or one.parent < index)
        and (one.shown_draft is None or (one.shown_draft in drafts and one.shown_draft < index))
        and all(
            (label.start is None) == (label.end is None) and (label.start or 0) <= (label.end or 0) <= length
            for label in one.labels
        )
    )
