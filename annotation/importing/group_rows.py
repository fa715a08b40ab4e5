"""From files to documents: makes sentences, and joins the rows that belong together."""

import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.containers import natural
from corpus.formats.transcript import Shape, Transcript
from corpus.text.characters import comparable, content
from corpus.text.history_schema import DocumentInfo, DocumentMetadata
from corpus.text.records import Answer, Identifier, Record, new_transcript_id
from corpus.text.segmentation import segment
from corpus.text.similarity import anchor_of

# By a document's key and a row's id, the row's spoken text.
Numbering = dict[tuple[str, str], str]


@dataclass(frozen=True, slots=True)
class Part:
    """What one file says of one document."""

    file_name: str
    format: str
    shape: Shape
    title: str
    key: str | None  # parts with one key are one document
    records: list[Record]
    fingerprint: str
    about: DocumentMetadata
    facts: DocumentInfo | None


@dataclass(frozen=True, slots=True)
class GivenAnswer:
    answer: Answer
    annotator: str
    file_name: str


@dataclass(slots=True)
class NewSentence:
    record: Record
    answers: list[GivenAnswer] = field(default_factory=list)
    anchor: int | None = field(init=False)

    def __post_init__(self) -> None:
        self.anchor = anchor_of(comparable(self.record.spoken_text))


@dataclass(frozen=True, slots=True)
class NewDocument:
    name: str
    family: str
    numbered: bool
    about: DocumentMetadata
    parts: list[Part]
    sentences: list[NewSentence]
    transcript: str
    kin: str = ""  # the name of another document of the same transcript


def file_key(file_id: Identifier | None) -> str | None:
    """File ids that differ only in letter case or width name one document."""
    return None if file_id is None else unicodedata.normalize("NFKC", str(file_id)).casefold()


def people_of(record: Record) -> set[str]:
    return record.history.people if record.history else {record.annotator} - {""} if record.answer else set()


def parts_of(file_name: str, title: str, transcript: Transcript) -> list[Part]:
    """Rows that name no document belong to one named after their file, and their sheet if there are several."""
    documents: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
    for record in transcript.records:
        key = str(record.document) if transcript.documents else file_key(record.document)
        documents[key, record.track if key is None and transcript.shape is not Shape.LINES else ""].append(record)
    parts = []
    for (key, sheet), records in documents.items():
        facts = transcript.documents.get(key or "")
        own = (
            str(records[0].document)
            if key is not None
            else f"{title} {sheet}"
            if sheet and len(documents) > 1
            else title
        )
        parts.append(
            Part(
                file_name,
                transcript.format,
                Shape.STANDALONE if facts and facts.standalone else transcript.shape,
                own,
                None if facts else key,
                records,
                fingerprint(key, records),
                facts.about if facts else transcript.about,
                facts,
            )
        )
    return parts


def fingerprint(key: str | None, records: Iterable[Record]) -> str:
    """Of a part's content. It is stored, so what goes into it must never change."""
    return _digest([key], map(fingerprinted, records))


def fingerprinted(record: Record) -> list[Any]:
    answer = record.answer
    labels = (
        f"Tag(code={t.code!r}, start={t.start!r}, end={t.end!r}, note={t.note!r})"
        for t in (answer.labels if answer else ())
    )
    return [record.spoken_text, record.annotator, answer and [answer.written_text, *labels]]


def numbering_of(rows: Iterable[tuple[str, Identifier | None, str]]) -> Numbering:
    """Of each row's document, id and spoken text."""
    return {(document, str(own_id)): text for document, own_id, text in rows if own_id is not None}


def collide(one: Numbering, other: Numbering) -> bool:
    """Whether they give one id to different sentences anywhere, as files do that each count from 1."""
    return any(other.get(place, text) != text for place, text in one.items())


def documents_of(parts: Iterable[Part]) -> list[NewDocument]:
    documents = []
    for group in groups_of(list(parts)):
        first, key = group[0], group[0].key
        numbered = isinstance(first.records[0].document, int)
        if first.facts:
            sentences = [NewSentence(record) for record in first.records]
            family = _digest([file_key(first.facts.family or first.title)])
            numbered = first.facts.numbered and bool(re.fullmatch("-?[0-9]+", first.title))
        else:
            lines = first.shape is Shape.LINES
            sentences = [NewSentence(record) for record in segment(first.records)] if lines else _join_rows(group)
            words = content("".join(new.record.spoken_text for new in sentences))
            family = _digest([key] if key else [None, words])
        aside = dict.fromkeys(name for part in group for name in part.about.context_speakers)
        about = replace(first.about, context_speakers=tuple(aside))
        transcript = (first.facts and first.facts.transcript) or new_transcript_id()
        documents.append(NewDocument(first.title, family, numbered, about, group, sentences, transcript))
    return documents


def groups_of(parts: Sequence[Part]) -> list[list[Part]]:
    """The parts of each document. A shared file_id is not enough: their ids must go together, or they must be
    annotators' rows about the same sentences."""
    collections = _collections(parts)
    groups: list[list[Part]] = []
    by_key: dict[str, list[list[Part]]] = defaultdict(list)

    def belongs(part: Part, other: Part) -> bool:
        together = collections[part.file_name] == collections[other.file_name] and _has_ids(part) and _has_ids(other)
        if together and not collide(_numbering([part]), _numbering([other])):
            return True
        annotated = any(record.annotator for record in (*part.records, *other.records))
        return annotated and _share_most_sentences(part, other)

    for part in parts:
        group = next((group for group in by_key[part.key] if belongs(part, group[0])), None) if part.key else None
        if group is None:
            groups.append(group := [])
            by_key[part.key or ""].append(group)
        group.append(part)
    return groups


def _collections(parts: Sequence[Part]) -> dict[str, int]:
    """By file name, a number that is shared by files whose ids go together, as those of train.json and test.json do.
    A file that would go with two others that collide stays by itself."""
    files: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        files[part.file_name].append(part)
    if len(files) == 1:
        return dict.fromkeys(files, 0)
    numberings: list[Numbering] = []
    keys: list[set[str | None]] = []
    collections = {}
    for name, own in files.items():
        numbering = _numbering(own)
        own_keys = {part.key for part in own}
        fitting = [index for index, other in enumerate(numberings) if not collide(numbering, other)]
        fitting = [index for index in fitting if own_keys & keys[index]] or fitting
        if len(fitting) != 1:
            fitting = [len(numberings)]
            numberings.append({})
            keys.append(set())
        collections[name] = index = fitting[0]
        numberings[index] |= numbering
        keys[index] |= own_keys
    return collections


def _numbering(parts: Iterable[Part]) -> Numbering:
    return numbering_of((part.key, r.id, r.spoken_text) for part in parts if part.key for r in part.records)


def _has_ids(part: Part) -> bool:
    return all(record.id is not None for record in part.records)


def _share_most_sentences(part: Part, other: Part) -> bool:
    own, others = ({record.spoken_text for record in one.records} for one in (part, other))
    return 2 * len(own & others) >= min(len(own), len(others))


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
    if parts[0].key is not None and None not in ids and (len(parts) > 1 or len(set(ids)) == len(ids)):
        joined.sort(key=lambda new: natural(new.record.id))
    return joined


def _digest(*groups: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for group in groups:
        for value in group:
            digest.update(json.dumps(value).encode())
    return digest.hexdigest()
