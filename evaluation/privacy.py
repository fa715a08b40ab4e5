"""The personal data that a project's text holds, and the decisions on it."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils.crypto import salted_hmac

from corpus import mentions, personal
from corpus.formats import cs2w
from corpus.language import _
from corpus.mentions import Mention
from corpus.models import Decision, Project, User
from corpus.personal import ADDRESS, NAME
from corpus.records import MAX_NAME, typed_text
from corpus.refusal import Refusal
from evaluation import snapshot
from evaluation.snapshot import Stored

REPLACE, KEEP = "replace", "keep"
MAX_NAMES = 5_000
SAMPLES = 3
SAMPLE_REACH = 18
PSEUDONYM = re.compile("anon-[0-9a-f]{8}")


@dataclass(frozen=True, slots=True)
class Sample:
    sentence: int | None
    before: str
    text: str
    after: str


@dataclass(slots=True)
class Found:
    kind: str
    value: str
    text: str
    certain: bool = False
    count: int = 0
    samples: list[Sample] = field(default_factory=list)
    decision: str = ""

    @property
    def replaced(self) -> bool:
        return self.decision == REPLACE or (self.certain and not self.decision)

    @property
    def undecided(self) -> bool:
        return not (self.certain or self.decision)


class Survey:
    """Gathers what documents mention, beside what has been decided."""

    def __init__(self, project: Project) -> None:
        self.found = {
            row.value: Found(row.kind, row.value, row.value, decision=REPLACE if row.replace else KEEP)
            for row in project.decisions.order_by("pk")
        }
        names = tuple(Project.objects.values_list("private_names", flat=True).get(pk=project.pk))
        self.found |= {(v := mentions.value_of(NAME, name)): Found(NAME, v, name, decision=REPLACE) for name in names}
        self._names = personal.name_pattern(names) if names else None

    def add(self, document: Stored) -> None:
        entries, about = document.entries, document.facts.about
        texts = [entry.record.spoken_text for entry in entries]
        along = map(mentions.numbers, texts) if document.facts.standalone else mentions.numbers_along(texts)
        for entry, numbers in zip(entries, along, strict=True):
            record = entry.record
            seen = self._note(record.spoken_text, numbers, entry.pk, set())
            if record.answer:
                self._note(record.answer.written_text, mentions.numbers(record.answer.written_text), entry.pk, seen)
            if record.context:
                self._note(record.context, mentions.numbers(record.context), entry.pk, self.found)
            for label, text in _fields([record.id, record.extra and cs2w.without_strings(record.extra)], ""):
                self._note(text, mentions.numbers(text, label), entry.pk, seen)
        speakers = sorted({entry.record.speaker for entry in entries})
        for text in (
            document.facts.name,
            about.source,
            about.uploader,
            about.region,
            about.licence,
            about.note,
            *speakers,
        ):
            self._note(text, mentions.numbers(text, ""), None, set())

    def _note(self, text: str, numbers: list[Mention], sentence: int | None, seen: Container[str]) -> set[str]:
        """Counts each value once, unless it was `seen`, and returns the values."""
        listed = self._names.finditer(personal.plain_form(text)) if self._names else ()
        own = [Mention(*name.span(), NAME, mentions.value_of(NAME, name[0])) for name in listed]
        values = set()
        for mention in (*numbers, *own, *mentions.likely(text)):
            known = mention.value in seen or mention.value in values
            said = text[mention.start : mention.end]
            found = self.found.setdefault(mention.value, Found(mention.kind, mention.value, said))
            found.certain |= mention.certain
            values.add(mention.value)
            if not known:
                found.text = found.text if found.count else said
                found.count += 1
                if len(found.samples) < SAMPLES:
                    before, after = text[max(mention.start - SAMPLE_REACH, 0) : mention.start], text[mention.end :]
                    found.samples.append(Sample(sentence, before, said, after[:SAMPLE_REACH]))
        return values


def _fields(value: Any, label: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield from (pair for key, inner in value.items() for pair in (("", key), *_fields(inner, key)))
    elif isinstance(value, list):
        yield from (pair for inner in value for pair in _fields(inner, label))
    elif text := mentions.as_text(value):
        yield label, text


def survey(project: Project, only: Sequence[int] | None = None) -> Survey:
    result = Survey(project)
    for document in snapshot.documents(project, only):
        result.add(document)
    return result


def with_decisions(project: Project, mentioned: Sequence[Found]) -> list[Found]:
    """What a survey found earlier, with the decisions as they are now."""
    decided = Survey(project).found
    for found in mentioned:
        found.decision = decided.pop(found.value).decision if found.value in decided else ""
    return [*mentioned, *decided.values()]


def decide(project: Project, decisions: Mapping[tuple[str, str], str]) -> None:
    """Each key is a kind and a value, or a name or address as someone typed it. An empty decision undoes one."""
    with transaction.atomic():
        project.lock()
        project.refresh_from_db(fields=["private_names"])
        names = {mentions.value_of(NAME, name): name for name in project.private_names}
        for (kind, text), decision in decisions.items():
            text = typed_text(text, MAX_NAME)
            value = mentions.value_of(kind, text)
            if kind not in personal.KINDS or not value.strip("#"):
                raise Refusal(_("Type a name or an address first."))
            if kind in (personal.PHONE, personal.ID_CARD, personal.BANK_CARD, personal.NUMBER):
                value = mentions.digits_of(text)
            project.decisions.filter(value=value).delete()
            name = names.pop(value, text)
            if (kind, decision) == (NAME, REPLACE):
                names[value] = name
            elif decision:
                Decision.objects.create(project=project, kind=kind, value=value, replace=decision == REPLACE)
        if len(names) > MAX_NAMES or project.decisions.filter(kind=ADDRESS, replace=True).count() > MAX_NAMES:
            raise Refusal(_("The list can hold {limit:,} names.", limit=MAX_NAMES))
        project.private_names = list(names.values())
        project.save(update_fields=["private_names"])


def pseudonyms(project: Project) -> dict[str, str]:
    """By username. The same in every release of the project, and no other project's, so releases can be joined."""
    return {
        name: name
        if PSEUDONYM.fullmatch(name)
        else "anon-" + salted_hmac("pseudonym", f"{project.pk}:{pk}").hexdigest()[:8]
        for pk, name in User.objects.values_list("pk", "username")
    }
