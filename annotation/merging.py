"""From files to documents: reads labels, makes sentences, and joins the rows that belong together."""

import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePath
from typing import Any

from corpus.language import _, excerpt
from corpus.records import Answer, Identifier, Record, Shape, Tag, Transcript
from corpus.refusal import Refusal
from corpus.schemes import SHIPPED, Scheme, shipped
from corpus.segmentation import segment


@dataclass(frozen=True, slots=True)
class Part:
    """What one file says of one document."""

    file_name: str
    format: str
    shape: Shape
    file_id: Identifier | None
    records: list[Record]
    fingerprint: str


@dataclass(frozen=True, slots=True)
class GivenAnswer:
    answer: Answer
    annotator: str
    file_name: str


@dataclass(slots=True)
class NewSentence:
    record: Record
    answers: list[GivenAnswer] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class NewDocument:
    name: str
    family: str
    parts: list[Part]
    sentences: list[NewSentence]


def likely_scheme(transcript: Transcript) -> Scheme:
    """The shipped scheme that a file's labels are in, for a look at the file outside any project."""
    typed = next((tag.code for record in transcript.records if record.answer for tag in record.answer.tags), "")
    for name in SHIPPED:
        with suppress(Refusal):
            if shipped(name).parse(typed):
                return shipped(name)
    return shipped(transcript.scheme or "coas2w")


def relabel(transcript: Transcript, scheme: Scheme) -> Transcript:
    """The transcript with its labels as codes of the scheme."""
    mapped: dict[str, str] = {}

    @cache
    def codes(typed: str) -> list[str]:
        if not transcript.scheme:
            return scheme.parse(typed)
        if typed not in {label.code for label in scheme.leaves}:
            own = shipped(transcript.scheme).by_code[typed]
            label = scheme.for_edit(own.edit or "replace")
            if label is None:
                raise Refusal(_("The project has no label for “{label}”.", label=typed))
            mapped[typed] = label.code
        return [mapped.get(typed, typed)]

    records = []
    for record in transcript.records:
        if record.answer:
            try:
                tags = [Tag(code, tag.start, tag.end) for tag in record.answer.tags for code in codes(tag.code)]
            except Refusal as refusal:
                raise Refusal(str(refusal), record.line) from refusal
            record = replace(record, answer=replace(record.answer, tags=scheme.tidy(tags)))
        records.append(record)
    notes = list(transcript.notes)
    if mapped:
        pairs = ", ".join(f"{old} → {new}" for old, new in sorted(mapped.items()))
        notes.append(_("The file's labels became this project's, by their kind of edit: {pairs}.", pairs=pairs))
    return replace(transcript, records=records, notes=tuple(notes))


def file_key(file_id: Identifier | None) -> str | None:
    """File ids that differ only in letter case or width name one document."""
    return None if file_id is None else unicodedata.normalize("NFKC", str(file_id)).casefold()


def parts_of(file_name: str, transcript: Transcript) -> list[Part]:
    documents: dict[str | None, list[Record]] = defaultdict(list)
    for record in transcript.records:
        documents[file_key(record.document)].append(record)
    parts = []
    for key, records in documents.items():
        content = (
            [r.spoken_text, r.annotator, r.answer and [r.answer.written_text, *map(repr, r.answer.tags)]]
            for r in records
        )
        fingerprint = _digest([key], content)
        parts.append(Part(file_name, transcript.format, transcript.shape, records[0].document, records, fingerprint))
    return parts


def documents_of(parts: Iterable[Part]) -> list[NewDocument]:
    """Parts with one file_id become one document; any other part is a document named after its file."""
    groups: dict[str | int, list[Part]] = defaultdict(list)
    for index, part in enumerate(parts):
        groups[file_key(part.file_id) or index].append(part)
    documents = []
    for key, group in groups.items():
        if group[0].shape is Shape.LINES:
            sentences = [NewSentence(record) for record in segment(group[0].records)]
        else:
            sentences = _join_rows(group)
        if isinstance(key, str):
            documents.append(NewDocument(str(group[0].file_id), _digest([key]), group, sentences))
        else:
            words = "".join(filter(str.isalnum, "".join(new.record.spoken_text for new in sentences)))
            documents.append(NewDocument(PurePath(group[0].file_name).stem, _digest([None, words]), group, sentences))
    return documents


def _join_rows(parts: Sequence[Part]) -> list[NewSentence]:
    """One sentence for each row, but one for all annotators' rows with the same id, else the same text."""
    sentences: dict[tuple[Any, ...], NewSentence] = {}
    for index, part in enumerate(parts):
        repeats: Counter[tuple[Any, ...]] = Counter()
        for record in part.records:
            if record.annotator:
                key: tuple[Any, ...] = (None, record.spoken_text) if record.id is None else (str(record.id),)
            else:
                key = (index if record.id is None else str(record.id), record.spoken_text)
            repeats[record.annotator, key] += 1
            sentence = sentences.setdefault((key, repeats[record.annotator, key]), NewSentence(record))
            if sentence.record.spoken_text != record.spoken_text:
                message = _("Annotators give id {id} different spoken texts.", id=excerpt(record.id))
                raise Refusal(f"{message} ({part.file_name})" if len(parts) > 1 else message, record.line)
            if record.answer:
                sentence.answers.append(GivenAnswer(record.answer, record.annotator, part.file_name))
    joined = list(sentences.values())
    ids = [new.record.id for new in joined]
    # Within one file, ids that repeat have started again, and say nothing about the order.
    if parts[0].file_id is not None and None not in ids and (len(parts) > 1 or len(set(ids)) == len(ids)):
        joined.sort(key=lambda new: _natural(new.record.id))
    return joined


def _natural(identifier: Identifier | None) -> list[int | str]:
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", str(identifier)))]


def _digest(*groups: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for group in groups:
        for value in group:
            digest.update(json.dumps(value).encode())
    return digest.hexdigest()
