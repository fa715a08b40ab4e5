"""Replaces personal data in a document's records: one placeholder for one value, wherever it stands."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from typing import Any, TypeVar

from corpus.formats import cs2w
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
Spanned = TypeVar("Spanned", AppliedLabel, LabelEntry)


@dataclass(frozen=True, slots=True)
class Redacted:
    text: str
    changes: Sequence[tuple[int, int, int]] = ()  # the start and end of what was replaced, and the new length

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a span now lies. One that touches a part of a replaced piece covers its whole placeholder."""
        new_start, new_end, shift = start, end, 0
        for left, right, length in self.changes:
            grown = shift + length - (right - left)
            new_start = start + grown if start >= right else left + shift if start > left else new_start
            new_end = end + grown if end >= right else right + grown if end > left else new_end
            shift = grown
        return new_start, new_end

    def moved(self, applied: Spanned) -> Spanned:
        if not self.changes or applied.start is None or applied.end is None:
            return applied
        start, end = self.span(applied.start, applied.end)
        return replace(applied, start=start, end=end)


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
        self._in_document = (
            KnownValues()
        )  # the numbers of the document at hand, and its names and addresses beyond `chosen`
        self._traces: FragmentIndex | None = None  # of the record at hand
        self._file_name = cache(lambda name: self._unsigned(self.field(name)))

    def document(self, facts: DocumentInfo, records: Sequence[Record]) -> tuple[DocumentInfo, list[Record]]:
        texts = [record.spoken_text for record in records]
        speakers = dict.fromkeys([*(record.speaker for record in records), *facts.about.context_speakers])
        along = self._along(texts, speakers, facts.standalone)
        facts = self._facts(facts)
        shown_as = {speaker: self.field(speaker) for speaker in speakers}
        reach = 0 if facts.standalone else WINDOW
        replaced_near: dict[int, list[tuple[str, Mention]]] = defaultdict(list)
        for index, own in enumerate(along):
            for mention in own:
                for near in range(index - reach, index + reach + 1):
                    replaced_near[near].append((texts[index][mention.start : mention.end], mention))
        redacted = []
        for index, record in enumerate(records):
            self._traces = FragmentIndex(replaced_near[index]) if index in replaced_near else None
            redacted.append(self._record(record, self._replaced(texts[index], along[index]), shown_as[record.speaker]))
        self._in_document, self._traces = KnownValues(), None
        return facts, redacted

    def text(self, text: str) -> str:
        return self._speech(text).text

    def field(self, text: str, label: str = "") -> str:
        return text and self._replaced(text, self._find(text, label)).text

    def _along(self, texts: Sequence[str], speakers: Collection[str], standalone: bool) -> list[list[Mention]]:
        """What to replace in each spoken text. What one sentence gives evidence for goes from the others too."""
        numbers = map(mentions.numbers, texts) if standalone else mentions.numbers_along(texts)
        others = mentions.names_and_addresses_along(texts, standalone)
        along = [self._to_replace(own + more) if own or more else [] for own, more in zip(numbers, others, strict=True)]
        of_speakers = self._to_replace([name for speaker in speakers for name in mentions.of_speaker(speaker)])
        values = {}
        for mention in (*of_speakers, *(mention for own in along for mention in own)):
            if mention.kind in NUMBER_KINDS:
                if not standalone:  # among unrelated sentences, a few digits are no piece of another's number
                    values[mention.value] = mention.kind
            elif mention.value not in self.known.replaced:
                values[mention.value] = mention.kind
        self._in_document = KnownValues(values, self.known.kept)
        return [own + self._known_in(text) + self._pieces(text) for text, own in zip(texts, along, strict=True)]

    def _facts(self, facts: DocumentInfo) -> DocumentInfo:
        about = facts.about
        values: dict[str, Any] = {
            name: self.field(getattr(about, name)) for name in ("source", "uploader", "region", "licence", "note")
        }
        values |= {name: tuple(map(self.field, getattr(about, name))) for name in ("topics", "context_speakers")}
        return replace(
            facts, name=self.field(facts.name), family=self.field(facts.family), about=replace(about, **values)
        )

    def _speech(self, text: str) -> Redacted:
        return self._replaced(text, [*self._find(text, None), *self._traces_in(text), *self._pieces(text)])

    def _find(self, text: str, label: str | None) -> list[Mention]:
        found = mentions.numbers(text, label) + mentions.names_and_addresses(text)
        return self._known_in(text) + (self._to_replace(found) if found else [])

    def _to_replace(self, found: list[Mention]) -> list[Mention]:
        return [
            mention
            for mention in found
            if (mention.certain or mention.value in self.known.replaced) and not self.known.keeps(mention)
        ]

    def _known_in(self, text: str) -> list[Mention]:
        found = self.known.find(text) if self.known.replaced else []
        return found + self._in_document.find(text) if self._in_document.replaced else found

    def _pieces(self, text: str) -> list[Mention]:
        if not self._in_document.replaced:
            return []
        return self._outside_kept(text, list(self._in_document.pieces(text, quantities=False)))

    def _traces_in(self, text: str) -> list[Mention]:
        return self._outside_kept(text, list(self._traces.find(text))) if self._traces else []

    def _outside_kept(self, text: str, parts: list[Mention]) -> list[Mention]:
        """A kept value may share a part with a replaced one, as two numbers share an area code."""
        if not (parts and self.known.kept):
            return parts
        kept = list(filter(self.known.keeps, mentions.numbers(text) + mentions.likely(text)))
        return [part for part in parts if not any(map(part.overlaps, kept))]

    def _replaced(self, text: str, found: Sequence[Mention]) -> Redacted:
        if not found:
            return Redacted(text)
        parts, changes, at = [], [], 0
        for mention in mentions.apart(found):
            parts += [text[at : mention.start], self._placeholder(mention)]
            changes.append((mention.start, mention.end, len(parts[-1])))
            at = mention.end
        return Redacted("".join(parts) + text[at:], changes)

    def _placeholder(self, mention: Mention) -> str:
        value = street_of(mention.value) if mention.kind == ADDRESS else mention.value
        if value not in self.placeholders:
            self.kinds[mention.kind] += 1
            self.placeholders[value] = f"[{mention.kind.upper()}_{self.kinds[mention.kind]}]"
        return self.placeholders[value]

    def _record(self, record: Record, spoken: Redacted, speaker: str) -> Record:
        answer = record.answer
        if answer:
            labels = tuple(dict.fromkeys(self._applied(applied, spoken) for applied in answer.labels))
            answer = Answer(self.text(answer.written_text), labels, answer.labelled)
        others = cs2w.without_strings(record.extra)
        strings = {} if spoken.changes else {key: value for key, value in record.extra.items() if key not in others}
        return (replace if answer else _with)(  # answers that differ only in their notes are equal
            record,
            spoken_text=spoken.text,
            id=self._value(record.id, ""),
            speaker=speaker,
            context=record.context and self.text(record.context),
            answer=answer,
            extra={**strings, **self._value(others, "", is_column=True)} if others else strings,
            history=record.history and self._history(record.history, spoken),
        )

    def _applied(self, applied: Spanned, spoken: Redacted) -> Spanned:
        return spoken.moved(replace(applied, note=self._remark(applied.note)) if applied.note else applied)

    def _value(self, value: Any, label: str, is_column: bool = False) -> Any:
        """An imported column may repeat the sentence, so it loses the traces too. An id does not."""
        if isinstance(value, dict):
            return {self.field(key): self._value(inner, key, is_column) for key, inner in sorted(value.items())}
        if isinstance(value, list):
            if is_column and self._traces and all(isinstance(inner, str) for inner in value):
                value = self._words(value)
            return [self._value(inner, label, is_column) for inner in value]
        if not (typed := mentions.as_text(value)):
            return value
        found = self._find(typed, label) + (self._traces_in(typed) if is_column else [])
        return self._replaced(typed, found).text if found else value

    def _words(self, words: Sequence[str]) -> list[str]:
        """A list may hold the sentence word by word. Each word of a name then becomes its placeholder."""
        text = "".join(words)
        found = [mention for mention in self._find(text, None) if mention.kind in (NAME, ADDRESS)]
        replaced = []
        for word, end in zip(words, accumulate(map(len, words)), strict=True):
            over = next((mention for mention in found if mention.start < end and end - len(word) < mention.end), None)
            replaced.append(self._placeholder(over) if over else word)
        return replaced

    def _remark(self, text: str) -> str:
        return self._unsigned(self.text(text))

    def _unsigned(self, text: str) -> str:
        if not self.people:
            return text
        return self._usernames.sub(lambda found: self.people.get(found[0].casefold(), ""), text)

    def _history(self, history: SentenceHistory, spoken: Redacted) -> SentenceHistory:
        def act(one: ActionEntry) -> ActionEntry:
            return _with(one, text=self._remark(one.text))

        context = {"context": self.text(history.given["context"])} if "context" in history.given else {}
        return _with(
            history,
            given={key: self._value(value, "") for key, value in history.given.items()} | context,
            annotations=tuple(self._judgement(one, spoken) for one in history.annotations),
            threads=tuple(replace(thread, comments=tuple(map(act, thread.comments))) for thread in history.threads),
            gold=history.gold and act(history.gold),
            draft_failure=history.draft_failure and self.text(history.draft_failure),
        )

    def _judgement(self, one: AnnotationEntry, spoken: Redacted) -> AnnotationEntry:
        written = self._speech(one.written_text)

        def moved(span: Sequence[int] | None, move: Callable[[int, int], tuple[int, int]]) -> tuple[int, int] | None:
            return move(span[0], span[1]) if span else None

        return _with(
            one,
            written_text=written.text,
            labels=tuple(self._applied(label, spoken) for label in one.labels),
            file_name=self._file_name(one.file_name),
            alerts=tuple(
                AlertEntry(a.kind, moved(a.spoken, spoken.span), moved(a.written, written.span)) for a in one.alerts
            ),
        )


class Unredacted(Redactor):
    """Replaces only the usernames."""

    def __init__(self, people: Mapping[str, str]) -> None:
        super().__init__({}, (), people)

    def _to_replace(self, found: list[Mention]) -> list[Mention]:
        return []


def _with(original: T, **values: Any) -> T:
    """As `replace`, which is slow, and most records hold nothing to redact."""
    same = all(getattr(original, name) == value for name, value in values.items())
    return original if same else replace(original, **values)  # type: ignore[type-var]
