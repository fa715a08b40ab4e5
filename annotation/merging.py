"""From files to documents: makes sentences, and joins the rows that belong together."""

import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from corpus.dossier import About, Facts
from corpus.formats.containers import natural
from corpus.formats.transcript import Shape, Transcript
from corpus.language import _, excerpt
from corpus.records import Answer, Identifier, Record
from corpus.refusal import Refusal
from corpus.script import content
from corpus.segmentation import segment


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
    about: About
    facts: Facts | None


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
    numbered: bool
    about: About
    parts: list[Part]
    sentences: list[NewSentence]


def file_key(file_id: Identifier | None) -> str | None:
    """File ids that differ only in letter case or width name one document."""
    return None if file_id is None else unicodedata.normalize("NFKC", str(file_id)).casefold()


def people_of(record: Record) -> set[str]:
    return record.dossier.people if record.dossier else {record.annotator} - {""} if record.answer else set()


def parts_of(file_name: str, title: str, transcript: Transcript) -> list[Part]:
    """Rows that name no document belong to one named after their file, and their sheet if there are several."""
    documents: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
    for record in transcript.records:
        key = str(record.document) if transcript.documents else file_key(record.document)
        documents[key, record.track if key is None and transcript.shape is not Shape.LINES else ""].append(record)
    parts = []
    for (key, sheet), records in documents.items():
        said = (
            [r.spoken_text, r.annotator, r.answer and [r.answer.written_text, *map(repr, r.answer.tags)]]
            for r in records
        )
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
                _digest([key], said),
                facts.about if facts else transcript.about,
                facts,
            )
        )
    return parts


def documents_of(parts: Iterable[Part]) -> list[NewDocument]:
    """Parts with one file_id become one document; any other part is a document of its own."""
    groups: dict[str | int, list[Part]] = defaultdict(list)
    for index, part in enumerate(parts):
        groups[part.key or index].append(part)
    documents = []
    for key, group in groups.items():
        first = group[0]
        numbered = isinstance(first.records[0].document, int)
        if first.facts:
            sentences = [NewSentence(record) for record in first.records]
            family = _digest([file_key(first.facts.family or first.title)])
            numbered = first.facts.numbered and bool(re.fullmatch("-?[0-9]+", first.title))
        else:
            lines = first.shape is Shape.LINES
            sentences = [NewSentence(record) for record in segment(first.records)] if lines else _join_rows(group)
            words = content("".join(new.record.spoken_text for new in sentences))
            family = _digest([key] if isinstance(key, str) else [None, words])
        aside = dict.fromkeys(name for part in group for name in part.about.context_speakers)
        about = replace(first.about, context_speakers=tuple(aside))
        documents.append(NewDocument(first.title, family, numbered, about, group, sentences))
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
    if parts[0].key is not None and None not in ids and (len(parts) > 1 or len(set(ids)) == len(ids)):
        joined.sort(key=lambda new: natural(new.record.id))
    return joined


def _digest(*groups: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for group in groups:
        for value in group:
            digest.update(json.dumps(value).encode())
    return digest.hexdigest()
