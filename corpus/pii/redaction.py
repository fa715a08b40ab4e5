"""Replaces personal data in a document's records: one placeholder for one value, wherever it stands."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import accumulate, chain
from typing import Any, NamedTuple, TypeVar

from corpus.base.copies import changed
from corpus.formats.datasets import cs2w
from corpus.pii import mentions
from corpus.pii.fragments import FragmentIndex
from corpus.pii.kinds import ADDRESS, NAME, NUMBER_KINDS, Mention
from corpus.pii.known_values import KnownValues, street_of
from corpus.text.context import WINDOW
from corpus.text.history_schema import (
    ActionEntry,
    AlertEntry,
    AnnotationEntry,
    DocumentInfo,
    LabelEntry,
    SentenceHistory,
)
from corpus.text.records import Answer, AppliedLabel, Record

T = TypeVar("T")
Action = TypeVar("Action", bound=ActionEntry)
Spanned = TypeVar("Spanned", AppliedLabel, LabelEntry)


class Replacement(NamedTuple):
    start: int
    end: int
    new_length: int


@dataclass(frozen=True, slots=True)
class Redacted:
    """A text after redaction, which can tell where a span of the original text has moved to."""

    text: str
    replacements: Sequence[Replacement] = ()

    def move_span(self, start: int, end: int) -> tuple[int, int]:
        """Where a span now lies. One that touches a part of a replaced piece covers its whole placeholder."""
        new_start, new_end = start, end
        shift_before = 0
        for piece in self.replacements:
            shift_after = shift_before + piece.new_length - (piece.end - piece.start)
            if start >= piece.end:
                new_start = start + shift_after
            elif start > piece.start:
                new_start = piece.start + shift_before
            if end >= piece.end:
                new_end = end + shift_after
            elif end > piece.start:
                new_end = piece.end + shift_after
            shift_before = shift_after
        return new_start, new_end

    def move_label(self, label: Spanned) -> Spanned:
        if not self.replacements or label.start is None or label.end is None:
            return label
        start, end = self.move_span(label.start, label.end)
        return replace(label, start=start, end=end)


class Redactor:
    """`chosen` gives the kind of each value to replace; what is certain is replaced too, unless it is `kept`.
    `people` are usernames, each with the pseudonym that takes its place in comments and file names."""

    def __init__(self, chosen: Mapping[str, str], kept: Collection[str], people: Mapping[str, str]) -> None:
        self.known = KnownValues(chosen, kept)
        self.placeholders: dict[str, str] = {}
        self.kinds: Counter[str] = Counter()
        self.people = {name.casefold(): pseudonym for name, pseudonym in people.items()}
        usernames = "|".join(map(re.escape, sorted(self.people, key=len, reverse=True)))
        self._usernames = re.compile(f"(?<![A-Za-z0-9])(?:{usernames})(?![A-Za-z0-9])", re.IGNORECASE)
        # The numbers of the current document, and its names and addresses that are not in `chosen`.
        self._in_document = KnownValues()
        self._fragments: FragmentIndex | None = None  # for the current record
        self._detect = lru_cache(maxsize=32)(_detect)  # a record repeats its id, and its history repeats its rewrite
        self._redact_file_name = cache(lambda name: self._replace_usernames(self.field(name)))

    def document(
        self, info: DocumentInfo, records: Sequence[Record], numbers: Sequence[list[Mention]] = ()
    ) -> tuple[DocumentInfo, list[Record]]:
        """`numbers` saves a search, if the caller has those of the spoken texts from `mentions.numbers_by_sentence`."""
        texts = [record.spoken_text for record in records]
        speakers = dict.fromkeys([*(record.speaker for record in records), *info.about.context_speakers])
        by_sentence = self._begin_document(texts, speakers, info.standalone, numbers)
        info = self._redact_info(info)
        redacted_speakers = {speaker: self.field(speaker) for speaker in speakers}
        nearby = _mentions_nearby(texts, by_sentence, reach=0 if info.standalone else WINDOW)
        redacted = []
        for index, record in enumerate(records):
            self._fragments = FragmentIndex(nearby[index]) if index in nearby else None
            spoken = self._replace(record.spoken_text, by_sentence[index])
            redacted.append(self._redact_record(record, spoken, redacted_speakers[record.speaker]))
        self._in_document = KnownValues()
        self._fragments = None
        return info, redacted

    def texts_to_redact(self, texts: Sequence[str], speakers: Collection[str], standalone: bool) -> set[str]:
        """Those of a document's spoken texts in which something would be replaced. It gives out no placeholder."""
        by_sentence = self._begin_document(texts, speakers, standalone)
        self._in_document = KnownValues()
        return {text for text, to_replace in zip(texts, by_sentence, strict=True) if to_replace}

    def text(self, text: str) -> str:
        """Redacts speech or prose."""
        return self._redact_speech(text).text

    def field(self, text: str, field_name: str = "") -> str:
        """Redacts a name or a cell, where a long number is usually an id and stays."""
        if not text:
            return text
        return self._replace(text, self._find(text, field_name)).text

    def _begin_document(
        self, texts: Sequence[str], speakers: Collection[str], standalone: bool, numbers: Sequence[list[Mention]] = ()
    ) -> list[list[Mention]]:
        """Learns the document's values, and returns what to replace in each spoken text.

        A value that one sentence gives evidence for is replaced in the others too.
        """
        numbers = numbers or mentions.numbers_by_sentence(texts, standalone)
        names_and_addresses = mentions.names_and_addresses_by_sentence(texts, standalone)
        by_sentence = [
            self._to_replace(sentence_numbers + others)
            for sentence_numbers, others in zip(numbers, names_and_addresses, strict=True)
        ]
        speaker_names = self._to_replace([name for speaker in speakers for name in mentions.of_speaker(speaker)])
        values = {}
        for mention in chain(speaker_names, *by_sentence):
            if mention.kind in NUMBER_KINDS:
                if not standalone:  # among unrelated sentences, a few digits are no piece of another's number
                    values[mention.value] = mention.kind
            elif mention.value not in self.known.replaced:
                values[mention.value] = mention.kind
        self._in_document = KnownValues(values, self.known.kept)
        return [
            detected + self._known_in(text) + self._number_pieces_in(text)
            for text, detected in zip(texts, by_sentence, strict=True)
        ]

    def _redact_info(self, info: DocumentInfo) -> DocumentInfo:
        about = replace(
            info.about,
            source=self.field(info.about.source),
            uploader=self.field(info.about.uploader),
            region=self.field(info.about.region),
            licence=self.field(info.about.licence),
            note=self.field(info.about.note),
            recogniser=self.field(info.about.recogniser),
            topics=tuple(map(self.field, info.about.topics)),
            context_speakers=tuple(map(self.field, info.about.context_speakers)),
        )
        summary = self.text(info.summary)
        return replace(info, name=self.field(info.name), family=self.field(info.family), about=about, summary=summary)

    def _redact_speech(self, text: str) -> Redacted:
        return self._replace(text, [*self._find(text, None), *self._fragments_in(text), *self._number_pieces_in(text)])

    def _find(self, text: str, field_name: str | None) -> list[Mention]:
        return self._known_in(text) + self._to_replace(self._detect(text, field_name))

    def _to_replace(self, detected: list[Mention]) -> list[Mention]:
        return [
            mention
            for mention in detected
            if (mention.certain or mention.value in self.known.replaced) and not self.known.keeps(mention)
        ]

    def _known_in(self, text: str) -> list[Mention]:
        chosen = self.known.find(text) if self.known.replaced else []
        return chosen + self._in_document.find(text) if self._in_document.replaced else chosen

    def _number_pieces_in(self, text: str) -> list[Mention]:
        if not self._in_document.replaced:
            return []
        return self._outside_kept(text, list(self._in_document.pieces(text, quantities=False)))

    def _fragments_in(self, text: str) -> list[Mention]:
        return self._outside_kept(text, list(self._fragments.find(text))) if self._fragments else []

    def _outside_kept(self, text: str, parts: list[Mention]) -> list[Mention]:
        """A kept value may share a part with a replaced one, as two numbers share an area code."""
        if not (parts and self.known.kept):
            return parts
        kept = list(filter(self.known.keeps, mentions.numbers(text) + mentions.likely(text)))
        return [part for part in parts if not any(map(part.overlaps, kept))]

    def _replace(self, text: str, to_replace: Sequence[Mention]) -> Redacted:
        if not to_replace:
            return Redacted(text)
        parts = []
        replacements = []
        offset = 0
        for mention in mentions.merge_overlapping(to_replace):
            placeholder = self._placeholder(mention)
            parts += [text[offset : mention.start], placeholder]
            replacements.append(Replacement(mention.start, mention.end, len(placeholder)))
            offset = mention.end
        return Redacted("".join(parts) + text[offset:], replacements)

    def _placeholder(self, mention: Mention) -> str:
        value = street_of(mention.value) if mention.kind == ADDRESS else mention.value
        if value not in self.placeholders:
            self.kinds[mention.kind] += 1
            self.placeholders[value] = f"[{mention.kind.upper()}_{self.kinds[mention.kind]}]"
        return self.placeholders[value]

    def _redact_record(self, record: Record, spoken: Redacted, speaker: str) -> Record:
        answer = record.answer
        if answer:
            labels = tuple(dict.fromkeys(self._redact_label(label, spoken) for label in answer.labels))
            answer = Answer(self.text(answer.written_text), labels, answer.labelled)
        # Answers that differ only in their labels' notes compare equal, so a record with an answer is always copied.
        update = changed if answer else _replace_if_changed
        return update(
            record,
            spoken_text=spoken.text,
            id=self._redact_value(record.id, ""),
            speaker=speaker,
            context=self.text(record.context) if record.context else record.context,
            answer=answer,
            alternatives=tuple(map(self.text, record.alternatives)),
            extra=self._redact_extra(record.extra, spoken),
            history=self._redact_history(record.history, spoken) if record.history else None,
        )

    def _redact_extra(self, extra: Mapping[str, Any], spoken: Redacted) -> dict[str, Any]:
        """CS2W's label strings have a digit for each character, so they stay only if the text has not changed."""
        columns = cs2w.without_strings(extra)
        redacted = {} if spoken.replacements else {key: value for key, value in extra.items() if key not in columns}
        if columns:
            redacted |= self._redact_value(columns, "", is_column=True)
        return redacted

    def _redact_label(self, label: Spanned, spoken: Redacted) -> Spanned:
        if label.note:
            label = replace(label, note=self._redact_comment(label.note))
        return spoken.move_label(label)

    def _redact_value(self, value: Any, field_name: str, is_column: bool = False) -> Any:
        """An imported column may repeat the sentence, so fragments of values go from it too. An id keeps them."""
        if isinstance(value, dict):
            return {self.field(key): self._redact_value(inner, key, is_column) for key, inner in sorted(value.items())}
        if isinstance(value, list):
            if is_column and self._fragments and all(isinstance(inner, str) for inner in value):
                value = self._redact_words(value)
            return [self._redact_value(inner, field_name, is_column) for inner in value]
        text = mentions.as_text(value)
        if not text:
            return value
        to_replace = self._find(text, field_name)
        if is_column:
            to_replace += self._fragments_in(text)
        return self._replace(text, to_replace).text if to_replace else value

    def _redact_words(self, words: Sequence[str]) -> list[str]:
        """A list may hold the sentence word by word. Each word of a name then becomes its placeholder."""
        to_replace = [mention for mention in self._find("".join(words), None) if mention.kind in (NAME, ADDRESS)]
        redacted = []
        for word, end in zip(words, accumulate(map(len, words)), strict=True):
            start = end - len(word)
            covering = [mention for mention in to_replace if mention.start < end and start < mention.end]
            redacted.append(self._placeholder(covering[0]) if covering else word)
        return redacted

    def _redact_comment(self, text: str) -> str:
        return self._replace_usernames(self.text(text))

    def _replace_usernames(self, text: str) -> str:
        if not self.people:
            return text
        return self._usernames.sub(lambda match: self.people.get(match[0].casefold(), ""), text)

    def _redact_history(self, history: SentenceHistory, spoken: Redacted) -> SentenceHistory:
        # The imported context is speech, and the other imported values are ids.
        context = (
            {"context": self.text(history.imported_fields["context"])} if "context" in history.imported_fields else {}
        )
        return _replace_if_changed(
            history,
            imported_fields={key: self._redact_value(value, "") for key, value in history.imported_fields.items()}
            | context,
            annotations=tuple(self._redact_annotation(annotation, spoken) for annotation in history.annotations),
            threads=tuple(
                replace(thread, comments=tuple(map(self._redact_action, thread.comments))) for thread in history.threads
            ),
            reopenings=tuple(map(self._redact_action, history.reopenings)),
            gold=self._redact_action(history.gold) if history.gold else None,
            draft_failure=self.text(history.draft_failure) if history.draft_failure else "",
        )

    def _redact_action(self, action: Action) -> Action:
        return _replace_if_changed(action, text=self._redact_comment(action.text))

    def _redact_annotation(self, annotation: AnnotationEntry, spoken: Redacted) -> AnnotationEntry:
        written = self._redact_speech(annotation.written_text)
        return _replace_if_changed(
            annotation,
            written_text=written.text,
            labels=tuple(self._redact_label(label, spoken) for label in annotation.labels),
            file_name=self._redact_file_name(annotation.file_name),
            reason=self._redact_comment(annotation.reason) if annotation.reason else "",
            alerts=tuple(_move_alert(alert, spoken, written) for alert in annotation.alerts),
        )


class Unredacted(Redactor):
    """Replaces only the usernames."""

    def __init__(self, people: Mapping[str, str]) -> None:
        super().__init__({}, (), people)

    def _to_replace(self, detected: list[Mention]) -> list[Mention]:
        return []


def _detect(text: str, field_name: str | None) -> list[Mention]:
    return mentions.numbers(text, field_name) + mentions.names_and_addresses(text)


def _mentions_nearby(
    texts: Sequence[str], by_sentence: Sequence[Sequence[Mention]], reach: int
) -> dict[int, list[tuple[str, Mention]]]:
    """For each sentence's index, the mentions in it and in its neighbours, each after its words as spoken."""
    nearby = defaultdict(list)
    for index, sentence_mentions in enumerate(by_sentence):
        for mention in sentence_mentions:
            for neighbour in range(index - reach, index + reach + 1):
                nearby[neighbour].append((texts[index][mention.start : mention.end], mention))
    return nearby


def _move_alert(alert: AlertEntry, spoken: Redacted, written: Redacted) -> AlertEntry:
    return AlertEntry(
        alert.kind,
        spoken.move_span(*alert.spoken) if alert.spoken else None,
        written.move_span(*alert.written) if alert.written else None,
    )


def _replace_if_changed(original: T, **values: Any) -> T:
    """As `replace`, but returns the original if nothing differs: copying is slow, and most records need none."""
    for name, value in values.items():
        if getattr(original, name) != value:
            return changed(original, **values)
    return original
