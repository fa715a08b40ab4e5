"""The personal data that a project's text holds, and the decisions on it."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from annotation import gate
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import cs2w
from corpus.models import PrivacyDecision, Project
from corpus.pii import kinds, mentions
from corpus.pii.kinds import ADDRESS, NAME
from corpus.pii.mentions import Mention
from corpus.text.records import MAX_NAME, typed_text
from evaluation.privacy import free_text
from evaluation.statistics import snapshot
from evaluation.statistics.snapshot import Stored

REPLACE, KEEP = "replace", "keep"
MAX_NAMES = 5_000
SAMPLES = 3
SAMPLE_REACH = 18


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
        gate.stamp(project)
        self.project, self.known = project, gate.personal_data_of(project)
        self.found = {value: Found(kind, value, value, certain=True) for value, kind in self.known.replaced.items()}
        self.found |= decided(project)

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
        for speaker in sorted({entry.record.speaker for entry in entries}):
            self._note(speaker, [*mentions.numbers(speaker, ""), *mentions.of_speaker(speaker)], None, set())
        for text in (document.facts.name, about.source, about.uploader, about.region, about.licence, *about.topics):
            self._note(text, mentions.numbers(text, ""), None, set())

    def add_remarks(self) -> None:
        """The guideline, the prompt, comments and notes. Their samples show nothing around the find, since a comment
        may still be hidden from the reader."""
        lines: dict[str, None] = {}
        withdrawn = gate.withdrawn_documents(self.project).values("pk")
        for place in free_text.places_in(self.project):
            for text in place.outside(withdrawn).order_by("pk").values_list(place.field, flat=True):
                lines |= dict.fromkeys(gate.without_quotes(self.project, text).split("\n"))
        for line in lines:
            self._note(line, mentions.numbers(line), None, set(), reach=0)

    def _note(
        self, text: str, numbers: list[Mention], sentence: int | None, seen: Container[str], reach: int = SAMPLE_REACH
    ) -> set[str]:
        """Counts each value once, unless it was `seen`, and returns the values."""
        listed = self.known.find(text)
        others = (m for m in mentions.likely(text) if not any(o.start <= m.start and m.end <= o.end for o in listed))
        values = set()
        for mention in (*numbers, *listed, *others):
            if mention.value not in self.known.kept and self.known.keeps(mention):
                continue  # another spelling of what is kept
            known = mention.value in seen or mention.value in values
            said = text[mention.start : mention.end]
            found = self.found.setdefault(mention.value, Found(mention.kind, mention.value, said))
            found.certain |= mention.certain
            values.add(mention.value)
            if not known:
                found.text = found.text if found.count else said
                found.count += 1
                if len(found.samples) < SAMPLES:
                    before, after = text[max(mention.start - reach, 0) : mention.start], text[mention.end :]
                    before = "…" * (mention.start > reach > 0) + before
                    after = after[:reach] + "…" * (len(after) > reach > 0)
                    if (before, after) not in ((one.before, one.after) for one in found.samples):
                        found.samples.append(Sample(sentence, before, said, after))
        return values


def decided(project: Project) -> dict[str, Found]:
    found = {
        row.value: Found(row.kind, row.value, row.text or row.value, decision=REPLACE if row.replace else KEEP)
        for row in project.decisions.order_by("pk")
    }
    for name in Project.objects.values_list("private_names", flat=True).get(pk=project.pk):
        value = mentions.value_of(NAME, name)
        found[value] = Found(NAME, value, name, decision=REPLACE)
    return found


def _fields(value: Any, label: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield from (pair for key, inner in value.items() for pair in (("", key), *_fields(inner, key)))
    elif isinstance(value, list):
        yield from (pair for inner in value for pair in _fields(inner, label))
    elif text := mentions.as_text(value):
        yield label, text


def survey(project: Project) -> Survey:
    result = Survey(project)
    for document in snapshot.documents(project):
        result.add(document)
    result.add_remarks()
    return result


def with_decisions(project: Project, mentioned: Sequence[Found]) -> list[Found]:
    """What a survey found earlier, with the decisions as they are now."""
    now = decided(project)
    for found in mentioned:
        found.decision = now.pop(found.value).decision if found.value in now else ""
    return [*mentioned, *now.values()]


def decide(project: Project, decisions: Mapping[tuple[str, str], str]) -> None:
    """Each key is a kind and a value, or a name or address as someone typed it. An empty decision undoes one."""
    with transaction.atomic():
        project.lock()
        project.refresh_from_db(fields=["private_names"])
        names = {mentions.value_of(NAME, name): name for name in project.private_names}
        for (kind, text), decision in decisions.items():
            text = typed_text(text, MAX_NAME)
            value = mentions.value_of(kind, text)
            if kind not in kinds.KINDS or not value.strip("#"):
                raise Refusal(_("Type a name or an address first."))
            if kind in (kinds.PHONE, kinds.ID_CARD, kinds.BANK_CARD, kinds.NUMBER):
                value = mentions.digits_of(text)
            project.decisions.filter(value=value).delete()
            name = names.pop(value, text)
            if (kind, decision) == (NAME, REPLACE):
                names[value] = name
            elif decision:
                PrivacyDecision.objects.create(
                    project=project, kind=kind, value=value, text=text, replace=decision == REPLACE
                )
        if len(names) > MAX_NAMES or project.decisions.filter(kind=ADDRESS, replace=True).count() > MAX_NAMES:
            raise Refusal(_("The list can hold {limit:,} names.", limit=MAX_NAMES))
        project.private_names = list(names.values())
        project.save(update_fields=["private_names"])
        gate.note_personal_data(project)


def set_masking(project: Project, masking: bool) -> None:
    with transaction.atomic():
        project.masking = masking
        project.save(update_fields=["masking"])
        gate.note_personal_data(project)


def listed_in(typed: str, kind: str) -> list[str]:
    """One to a line. Names may also be parted by commas, and Chinese ones by spaces; a Latin name keeps its own."""
    parting = r"[\n\t,，、;；]|(?<=[\u3400-\u9fff]{2})\s+(?=[\u3400-\u9fff]{2})" if kind == NAME else r"\n"
    entries = [entry.strip() for entry in re.split(parting, typed_text(typed, 50 * MAX_NAMES)) if entry.strip()]
    if not entries:
        raise Refusal(_("Type a name or an address first."))
    if len(entries) > MAX_NAMES:
        raise Refusal(_("The list can hold {limit:,} names.", limit=MAX_NAMES))
    return entries
