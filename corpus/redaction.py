"""Replaces personal data in a document's records: one placeholder for one value, wherever it stands."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from corpus import mentions, personal
from corpus.dossier import Act, Alert, Dossier, Facts, Judgement, Label
from corpus.formats import cs2w
from corpus.mentions import NUMERAL, Mention
from corpus.personal import ADDRESS, NAME
from corpus.records import Answer, Record, Tag

T = TypeVar("T")
Spanned = TypeVar("Spanned", Tag, Label)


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

    def moved(self, tag: Spanned) -> Spanned:
        if not self.changes or tag.start is None or tag.end is None:
            return tag
        start, end = self.span(tag.start, tag.end)
        return replace(tag, start=start, end=end)


class Redactor:
    """`chosen` gives the kind of each value to replace; certain numbers are replaced too, unless they are `kept`.
    `people` are usernames, each with the pseudonym that takes its place in comments and file names."""

    def __init__(self, chosen: Mapping[str, str], kept: Collection[str], people: Mapping[str, str]) -> None:
        self.chosen, self.kept = chosen, kept
        self.placeholders: dict[str, str] = {}
        self.kinds: Counter[str] = Counter()
        self.people = {name.casefold(): pseudonym for name, pseudonym in people.items()}
        self._usernames = _any_of([re.escape(name) for name in self.people], "(?<![A-Za-z0-9])(?:{})(?![A-Za-z0-9])")
        self._names = personal.name_pattern(names) if (names := _of_kind(chosen, NAME)) else None
        streets = [" ?".join(f"{NUMERAL}+" if c == "#" else re.escape(c) for c in v) for v in _of_kind(chosen, ADDRESS)]
        self._streets = _any_of(streets, "{}")
        self._pieces: dict[str, Mention] = {}
        self._file_name = cache(lambda name: self._unsigned(self.field(name)))

    def document(self, facts: Facts, records: Sequence[Record]) -> tuple[Facts, list[Record]]:
        texts = [record.spoken_text for record in records]
        along = list(map(mentions.numbers, texts)) if facts.standalone else mentions.numbers_along(texts)
        # A rewrite or an imported context may hold just the piece of a number that one sentence had.
        pieces = (
            (mentions.digits_of(text[m.start : m.end]), m) for text, own in zip(texts, along, strict=True) for m in own
        )
        self._pieces = {digits: m for digits, m in pieces if self._replaces(m) and m.kind != personal.EMAIL}
        about = facts.about
        values: dict[str, Any] = {
            name: self.field(getattr(about, name)) for name in ("source", "uploader", "region", "licence", "note")
        }
        values |= {name: tuple(map(self.field, getattr(about, name))) for name in ("topics", "context_speakers")}
        facts = replace(
            facts, name=self.field(facts.name), family=self.field(facts.family), about=replace(about, **values)
        )
        return facts, [self._record(record, own) for record, own in zip(records, along, strict=True)]

    def text(self, text: str) -> str:
        return self._speech(text).text

    def field(self, text: str, label: str = "") -> str:
        return self._replaced(text, mentions.numbers(text, label)).text

    def _speech(self, text: str) -> Redacted:
        found = mentions.numbers(text)
        if self._pieces:
            runs = personal.DIGITS.finditer(personal.plain_form(text).translate(personal.SPOKEN_DIGITS))
            known = ((run, self._pieces.get(mentions.digits_of(run[0]))) for run in runs)
            found = [*(replace(piece, start=run.start(), end=run.end()) for run, piece in known if piece), *found]
        return self._replaced(text, found)

    def _replaces(self, mention: Mention) -> bool:
        return mention.value in self.chosen or (mention.certain and mention.value not in self.kept)

    def _replaced(self, text: str, numbers: Sequence[Mention]) -> Redacted:
        found = list(filter(self._replaces, numbers))
        for kind, pattern in ((NAME, self._names), (ADDRESS, self._streets)):
            for match in pattern.finditer(personal.plain_form(text)) if pattern else ():
                found.append(Mention(*match.span(), kind, mentions.value_of(kind, match[0])))
        if not found:
            return Redacted(text)
        parts, changes, at = [], [], 0
        for mention in mentions.apart(found):
            if mention.value not in self.placeholders:
                self.kinds[mention.kind] += 1
                self.placeholders[mention.value] = f"[{mention.kind.upper()}_{self.kinds[mention.kind]}]"
            parts += [text[at : mention.start], self.placeholders[mention.value]]
            changes.append((mention.start, mention.end, len(parts[-1])))
            at = mention.end
        return Redacted("".join(parts) + text[at:], changes)

    def _record(self, record: Record, numbers: Sequence[Mention]) -> Record:
        spoken, answer = self._replaced(record.spoken_text, numbers), record.answer
        if answer:
            tags = tuple(dict.fromkeys(self._tag(tag, spoken) for tag in answer.tags))
            answer = Answer(self.text(answer.written_text), tags, answer.labelled)
        others = cs2w.without_strings(record.extra)
        strings = {} if spoken.changes else {key: value for key, value in record.extra.items() if key not in others}
        return (replace if answer else _with)(  # answers that differ only in their notes are equal
            record,
            spoken_text=spoken.text,
            id=self._value(record.id, ""),
            speaker=record.speaker and self.field(record.speaker),
            context=record.context and self.text(record.context),
            answer=answer,
            extra={**strings, **self._value(others, "")},
            dossier=record.dossier and self._dossier(record.dossier, spoken),
        )

    def _tag(self, tag: Spanned, spoken: Redacted) -> Spanned:
        return spoken.moved(replace(tag, note=self._remark(tag.note)) if tag.note else tag)

    def _value(self, value: Any, label: str) -> Any:
        if isinstance(value, dict):
            return {self.field(key): self._value(inner, key) for key, inner in sorted(value.items())}
        if isinstance(value, list):
            return [self._value(inner, label) for inner in value]
        typed = mentions.as_text(value)
        return text if (text := self.field(typed, label)) != typed else value

    def _remark(self, text: str) -> str:
        return self._unsigned(self.text(text))

    def _unsigned(self, text: str) -> str:
        return (
            self._usernames.sub(lambda found: self.people.get(found[0].casefold(), ""), text)
            if self._usernames
            else text
        )

    def _dossier(self, dossier: Dossier, spoken: Redacted) -> Dossier:
        def act(one: Act) -> Act:
            return _with(one, text=self._remark(one.text))

        context = {"context": self.text(dossier.given["context"])} if "context" in dossier.given else {}
        return _with(
            dossier,
            given={key: self._value(value, "") for key, value in dossier.given.items()} | context,
            judgements=tuple(self._judgement(one, spoken) for one in dossier.judgements),
            threads=tuple(replace(thread, comments=tuple(map(act, thread.comments))) for thread in dossier.threads),
            gold=dossier.gold and act(dossier.gold),
            draft_failure=dossier.draft_failure and self.text(dossier.draft_failure),
        )

    def _judgement(self, one: Judgement, spoken: Redacted) -> Judgement:
        written = self._speech(one.written_text)

        def moved(span: Sequence[int] | None, move: Callable[[int, int], tuple[int, int]]) -> tuple[int, int] | None:
            return move(span[0], span[1]) if span else None

        return _with(
            one,
            written_text=written.text,
            labels=tuple(self._tag(label, spoken) for label in one.labels),
            file_name=self._file_name(one.file_name),
            alerts=tuple(
                Alert(a.kind, moved(a.spoken, spoken.span), moved(a.written, written.span)) for a in one.alerts
            ),
        )


class Unredacted(Redactor):
    """Replaces only the usernames."""

    def __init__(self, people: Mapping[str, str]) -> None:
        super().__init__({}, (), people)

    def _replaces(self, mention: Mention) -> bool:
        return False


def _with(original: T, **values: Any) -> T:
    """As `replace`, which is slow, and most records hold nothing to redact."""
    same = all(getattr(original, name) == value for name, value in values.items())
    return original if same else replace(original, **values)  # type: ignore[type-var]


def _of_kind(chosen: Mapping[str, str], kind: str) -> tuple[str, ...]:
    return tuple(value for value, own in chosen.items() if own == kind)


def _any_of(patterns: Sequence[str], frame: str) -> re.Pattern[str] | None:
    listed = "|".join(sorted(patterns, key=len, reverse=True))
    return re.compile(frame.format(listed), re.IGNORECASE) if patterns else None
