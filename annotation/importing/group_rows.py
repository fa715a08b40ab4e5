"""From the records of files to documents: makes sentences, and joins the rows that belong together."""

import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.importing import given_roles
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.containers import natural_sort_key
from corpus.formats.datasets import label_studio
from corpus.formats.transcript import Shape, Transcript
from corpus.text.characters import comparable, content
from corpus.text.history_schema import DocumentInfo, DocumentMetadata
from corpus.text.records import Answer, Identifier, Record, new_transcript_id
from corpus.text.segmentation import segment, with_roles
from corpus.text.similarity import anchor_of

# The spoken text of each row, by its document's key and its own id.
Numbering = dict[tuple[str, str], str]


@dataclass(frozen=True, slots=True)
class DocumentPart:
    """The records that one file has for one document."""

    file_name: str
    format: str
    shape: Shape
    title: str
    key: str | None  # the normalised file_id; only parts that share it can be one document
    records: list[Record]
    fingerprint: str
    about: DocumentMetadata
    info: DocumentInfo | None  # only the full format has it


@dataclass(frozen=True, slots=True)
class ImportedAnswer:
    answer: Answer
    annotator: str
    file_name: str


@dataclass(slots=True)
class NewSentence:
    record: Record
    answers: list[ImportedAnswer] = field(default_factory=list)
    anchor: int | None = field(init=False)

    def __post_init__(self) -> None:
        self.anchor = anchor_of(comparable(self.record.spoken_text))


@dataclass(frozen=True, slots=True)
class NewDocument:
    name: str
    family: str
    numbered: bool
    about: DocumentMetadata
    parts: list[DocumentPart]
    sentences: list[NewSentence]
    transcript: str
    related_to: str = ""  # the name of another document of the same transcript

    @property
    def standalone(self) -> bool:
        return self.parts[0].shape is Shape.STANDALONE


@dataclass(slots=True)
class _Collection:
    """Files whose ids do not collide, such as train.json and test.json."""

    numbering: Numbering = field(default_factory=dict)
    keys: set[str | None] = field(default_factory=set)


def file_key(file_id: Identifier | None) -> str | None:
    """File ids that differ only in letter case or width name one document."""
    return None if file_id is None else unicodedata.normalize("NFKC", str(file_id)).casefold()


def annotators_of(record: Record) -> set[str]:
    if record.history:
        return record.history.people
    if record.answer and record.annotator:
        return {record.annotator}
    return set()


def parts_of(file_name: str, title: str, transcript: Transcript) -> list[DocumentPart]:
    """Rows that name no document belong to one named after their file, and their sheet if there are several."""
    records_by_document: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
    for record in transcript.records:
        key = str(record.document) if transcript.documents else file_key(record.document)
        sheet = record.track if key is None and transcript.shape is not Shape.LINES else ""
        records_by_document[key, sheet].append(record)

    parts = []
    for (key, sheet), records in records_by_document.items():
        if key is not None:
            part_title = str(records[0].document)
        elif sheet and len(records_by_document) > 1:
            part_title = f"{title} {sheet}"
        else:
            part_title = title
        info = transcript.documents.get(key or "")
        parts.append(
            DocumentPart(
                file_name=file_name,
                format=transcript.format,
                shape=Shape.STANDALONE if info and info.standalone else transcript.shape,
                title=part_title,
                key=None if info else key,
                records=records,
                fingerprint=fingerprint(key, records),
                about=info.about if info else transcript.about,
                info=info,
            )
        )
    return parts


def fingerprint(key: str | None, records: Iterable[Record]) -> str:
    """Identifies a part's content. It is stored, so what goes into it must never change."""
    return _digest([key], map(fingerprint_values, records))


def literal_fingerprints(transcript: Transcript) -> list[str]:
    """Those of the file's text as it stands. Earlier versions knew fewer tools' conventions, and stored these."""
    literal = replace(transcript, records=list(transcript.literal_records))
    return [part.fingerprint for part in parts_of("", "", literal)]


def fingerprint_values(record: Record) -> list[Any]:
    """The values of a record that go into a fingerprint."""
    if not record.answer:
        return [record.spoken_text, record.annotator, None]
    # Stored fingerprints were made with this spelling of a label.
    labels = [
        f"Tag(code={label.code!r}, start={label.start!r}, end={label.end!r}, note={label.note!r})"
        for label in record.answer.labels
    ]
    return [record.spoken_text, record.annotator, [record.answer.written_text, *labels]]


def numbering_of(rows: Iterable[tuple[str, Identifier | None, str]]) -> Numbering:
    """Each row is a document's key, the row's id and its spoken text."""
    return {(document, str(row_id)): text for document, row_id, text in rows if row_id is not None}


def ids_collide(numbering: Numbering, other: Numbering) -> bool:
    """Whether they give one id to different sentences anywhere, as files do that each count from 1."""
    return any(other.get(place, text) != text for place, text in numbering.items())


def documents_of(parts: Iterable[DocumentPart]) -> list[NewDocument]:
    return [_document_of(_with_unified_roles(group)) for group in group_by_document(list(parts))]


def _with_unified_roles(parts: list[DocumentPart]) -> list[DocumentPart]:
    unified = given_roles.unified([(part.file_name, part.records) for part in parts])
    return [replace(part, records=records) for part, records in zip(parts, unified, strict=True)]


def _document_of(parts: list[DocumentPart]) -> NewDocument:
    first = parts[0]
    if first.info:
        sentences = [NewSentence(record) for record in first.records]
        family = _digest([file_key(first.info.family or first.title)])
        numbered = first.info.numbered and bool(re.fullmatch("-?[0-9]+", first.title))
        transcript_id = first.info.transcript or new_transcript_id()
    else:
        if first.shape is Shape.LINES:
            sentences = [NewSentence(record) for record in segment(first.records)]
        else:
            sentences = _join_rows(parts)
            for sentence, record in zip(sentences, with_roles([row.record for row in sentences]), strict=True):
                sentence.record = record
        family = _family_of(first.key, sentences)
        numbered = isinstance(first.records[0].document, int)
        transcript_id = new_transcript_id()
    context_speakers = dict.fromkeys(name for part in parts for name in part.about.context_speakers)
    about = replace(first.about, context_speakers=tuple(context_speakers))
    return NewDocument(first.title, family, numbered, about, parts, sentences, transcript_id)


def _family_of(key: str | None, sentences: Sequence[NewSentence]) -> str:
    """A digest of the file_id, or without one, of the text."""
    if key:
        return _digest([key])
    text = "".join(sentence.record.spoken_text for sentence in sentences)
    return _digest([None, content(text)])


def group_by_document(parts: Sequence[DocumentPart]) -> list[list[DocumentPart]]:
    """The parts of each document. A shared file_id is not enough: their ids must not collide, or they must be
    annotators' rows about the same sentences."""
    collection_of = _collection_numbers(parts)

    def are_one_document(part: DocumentPart, other: DocumentPart) -> bool:
        same_collection = collection_of[part.file_name] == collection_of[other.file_name]
        have_comparable_ids = same_collection and _has_ids(part) and _has_ids(other)
        if have_comparable_ids and not ids_collide(_numbering([part]), _numbering([other])):
            return True
        annotated = any(record.annotator for record in (*part.records, *other.records))
        return annotated and _share_most_sentences(part, other)

    groups: list[list[DocumentPart]] = []
    groups_by_key: dict[str, list[list[DocumentPart]]] = defaultdict(list)
    for part in parts:
        candidates = groups_by_key[part.key] if part.key else []
        for group in candidates:
            if are_one_document(part, group[0]):
                group.append(part)
                break
        else:
            new_group = [part]
            groups.append(new_group)
            candidates.append(new_group)
    return groups


def _collection_numbers(parts: Sequence[DocumentPart]) -> dict[str, int]:
    """By file name, the number of its collection. A file that fits several collections starts a new one."""
    parts_by_file: dict[str, list[DocumentPart]] = defaultdict(list)
    for part in parts:
        parts_by_file[part.file_name].append(part)
    if len(parts_by_file) == 1:
        return dict.fromkeys(parts_by_file, 0)

    collections: list[_Collection] = []
    numbers = {}
    for file_name, file_parts in parts_by_file.items():
        numbering = _numbering(file_parts)
        keys = {part.key for part in file_parts}
        fitting = [number for number, other in enumerate(collections) if not ids_collide(numbering, other.numbering)]
        sharing_a_key = [number for number in fitting if keys & collections[number].keys]
        candidates = sharing_a_key or fitting
        if len(candidates) == 1:
            (number,) = candidates
        else:
            number = len(collections)
            collections.append(_Collection())
        collections[number].numbering |= numbering
        collections[number].keys |= keys
        numbers[file_name] = number
    return numbers


def _numbering(parts: Iterable[DocumentPart]) -> Numbering:
    return numbering_of(
        (part.key, record.id, record.spoken_text) for part in parts if part.key for record in part.records
    )


def _has_ids(part: DocumentPart) -> bool:
    return all(record.id is not None for record in part.records)


def _share_most_sentences(part: DocumentPart, other: DocumentPart) -> bool:
    texts = {record.spoken_text for record in part.records}
    other_texts = {record.spoken_text for record in other.records}
    return 2 * len(texts & other_texts) >= min(len(texts), len(other_texts))


def _join_rows(parts: Sequence[DocumentPart]) -> list[NewSentence]:
    """One sentence for each row, except that annotators' rows with the same id, or else the same text, share one."""
    sentences: dict[tuple[Any, ...], NewSentence] = {}
    for part_index, part in enumerate(parts):
        # An annotator's second row with one key is about a second sentence.
        occurrences: Counter[tuple[Any, ...]] = Counter()
        for record in part.records:
            key = _row_key(record, part_index, part.format)
            occurrences[record.annotator, key] += 1
            occurrence = occurrences[record.annotator, key]
            sentence = sentences.setdefault((key, occurrence), NewSentence(record))
            if sentence.record.spoken_text != record.spoken_text:
                message = _("Annotators give id {id} different spoken texts.", id=excerpt(record.id))
                raise Refusal(f"{message} ({part.file_name})" if len(parts) > 1 else message, record.line)
            if record.answer:
                sentence.answers.append(ImportedAnswer(record.answer, record.annotator, part.file_name))
    joined = list(sentences.values())
    if _ids_give_the_order(parts, joined):
        joined.sort(key=lambda sentence: natural_sort_key(sentence.record.id))
    return joined


def _row_key(record: Record, part_index: int, format_name: str) -> tuple[Any, ...]:
    """Rows with equal keys are about the same sentence."""
    # In Label Studio, a task's draft has no annotator but belongs with the task's reviews.
    if record.id is not None and (record.annotator or format_name == label_studio.FORMAT):
        return (str(record.id),)
    if record.annotator:
        return (None, record.spoken_text)
    if record.id is not None:
        return (str(record.id), record.spoken_text)
    return (part_index, record.spoken_text)


def _ids_give_the_order(parts: Sequence[DocumentPart], sentences: Sequence[NewSentence]) -> bool:
    ids = [sentence.record.id for sentence in sentences]
    if parts[0].key is None or None in ids:
        return False
    # Ids that repeat within one file have started again, and say nothing about the order.
    return len(parts) > 1 or len(set(ids)) == len(ids)


def _digest(*groups: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for group in groups:
        for value in group:
            digest.update(json.dumps(value).encode())
    return digest.hexdigest()
