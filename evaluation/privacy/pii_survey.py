"""Searches all of a project's text for personal data, and lists each value with its count and some samples."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation import gate
from corpus.formats.datasets import cs2w
from corpus.models import Project
from corpus.pii import mentions
from corpus.pii.mentions import Mention
from evaluation.privacy import decisions, free_text
from evaluation.privacy.decisions import REPLACE, UNDECIDED, Decision
from evaluation.statistics import snapshot
from evaluation.statistics.snapshot import DocumentSnapshot, SentenceSnapshot

MAX_SAMPLES = 3
SAMPLE_MARGIN = 18  # characters before and after a mention


@dataclass(frozen=True, slots=True)
class Sample:
    sentence: int | None  # None for a mention outside the sentences
    before: str
    text: str
    after: str


@dataclass(slots=True)
class Finding:
    """One value of personal data. A large project's findings are stored as JSON, under these field names."""

    kind: str
    value: str  # the normal form, which all its spellings share
    text: str  # as it was first found
    certain: bool = False  # it is replaced unless a lead decides to keep it
    count: int = 0
    samples: list[Sample] = field(default_factory=list)
    decision: str = UNDECIDED

    @property
    def replaced(self) -> bool:
        return self.decision == REPLACE or (self.certain and not self.decision)

    @property
    def undecided(self) -> bool:
        return not (self.certain or self.decision)

    def add_sample(self, sample: Sample) -> None:
        """Unless one with the same surroundings is there."""
        if not any(other.before == sample.before and other.after == sample.after for other in self.samples):
            self.samples.append(sample)


class Survey:
    """Begins with the values that are known or decided, and adds what documents mention."""

    def __init__(self, project: Project) -> None:
        gate.reload_stamps(project)
        self.project = project
        self.known = gate.personal_data_of(project)
        self.findings = {
            value: Finding(kind, value, value, certain=True) for value, kind in self.known.replaced.items()
        }
        for value, decision in decisions.by_value(project).items():
            self.findings[value] = _finding_of(value, decision)

    def add(self, document: DocumentSnapshot) -> list[list[Mention]]:
        """Returns the numbers in each spoken text, which redaction needs too."""
        spoken_texts = [sentence.record.spoken_text for sentence in document.sentences]
        spoken_numbers = mentions.numbers_by_sentence(spoken_texts, document.info.standalone)
        for sentence, numbers in zip(document.sentences, spoken_numbers, strict=True):
            self._add_sentence(sentence, numbers)
        for speaker in sorted({sentence.record.speaker for sentence in document.sentences}):
            self._search(speaker, [*mentions.numbers(speaker, ""), *mentions.of_speaker(speaker)])
        metadata = document.info.about
        details = (document.info.name, metadata.source, metadata.uploader, metadata.region, metadata.licence)
        for text in (*details, metadata.recogniser, *metadata.topics):
            self._search(text, mentions.numbers(text, ""))
        return spoken_numbers

    def add_free_text(self) -> None:
        """The guideline, the prompt, comments and notes.

        Their samples show nothing around the mention, since a comment may still be hidden from the reader.
        """
        distinct_lines: dict[str, None] = {}
        withdrawn_ids = gate.withdrawn_documents(self.project).values("pk")
        for text_field in free_text.fields_of(self.project):
            rows = text_field.rows_with_text(except_documents=withdrawn_ids).order_by("pk")
            for text in rows.values_list(text_field.name, flat=True):
                distinct_lines |= dict.fromkeys(gate.without_quotes(self.project, text).split("\n"))
        for line in distinct_lines:
            self._search(line, mentions.numbers(line), margin=0)

    def _add_sentence(self, sentence: SentenceSnapshot, spoken_numbers: list[Mention]) -> None:
        record = sentence.record
        spoken_values = self._search(record.spoken_text, spoken_numbers, sentence.pk)
        counted = set(spoken_values)
        for written in record.references:
            counted |= self._search(written, mentions.numbers(written), sentence.pk, already_counted=counted)
        if record.context:  # it repeats the neighbours, so only a new value counts
            self._search(record.context, mentions.numbers(record.context), sentence.pk, already_counted=self.findings)
        columns = cs2w.without_strings(record.extra) if record.extra else {}
        for column, text in _texts_in([record.id, columns]):
            self._search(text, mentions.numbers(text, column), sentence.pk, already_counted=spoken_values)

    def _search(
        self,
        text: str,
        detected: list[Mention],
        sentence_id: int | None = None,
        already_counted: Container[str] = (),
        margin: int = SAMPLE_MARGIN,
    ) -> set[str]:
        """Counts once each value that the caller has detected, is known, or is likely a name or an address.

        Returns those values.
        """
        known = self.known.find(text)
        likely = (mention for mention in mentions.likely(text) if not _lies_within(mention, known))
        values = set()
        for mention in (*detected, *known, *likely):
            if mention.value not in self.known.kept and self.known.keeps(mention):
                continue  # another spelling of a value that is kept
            is_counted = mention.value in already_counted or mention.value in values
            values.add(mention.value)
            spelling = text[mention.start : mention.end]
            finding = self.findings.setdefault(mention.value, Finding(mention.kind, mention.value, spelling))
            finding.certain |= mention.certain
            if is_counted:
                continue
            if not finding.count:
                finding.text = spelling
            finding.count += 1
            if len(finding.samples) < MAX_SAMPLES:
                finding.add_sample(_sample(text, mention, sentence_id, margin))
        return values


def survey(project: Project) -> Survey:
    result = Survey(project)
    for document in snapshot.documents(project):
        result.add(document)
    result.add_free_text()
    return result


def with_current_decisions(project: Project, findings: Sequence[Finding]) -> list[Finding]:
    """Updates the decisions of an earlier survey's findings, and adds the decided values that it did not find."""
    current = decisions.by_value(project)
    for finding in findings:
        decision = current.pop(finding.value, None)
        finding.decision = decision.choice if decision else UNDECIDED
    return [*findings, *(_finding_of(value, decision) for value, decision in current.items())]


def _finding_of(value: str, decision: Decision) -> Finding:
    return Finding(decision.kind, value, decision.text, decision=decision.choice)


def _lies_within(mention: Mention, others: Sequence[Mention]) -> bool:
    return any(other.start <= mention.start and mention.end <= other.end for other in others)


def _sample(text: str, mention: Mention, sentence_id: int | None, margin: int) -> Sample:
    spelling = text[mention.start : mention.end]
    if not margin:
        return Sample(sentence_id, "", spelling, "")
    before = text[: mention.start]
    if len(before) > margin:
        before = "…" + before[-margin:]
    after = text[mention.end :]
    if len(after) > margin:
        after = after[:margin] + "…"
    return Sample(sentence_id, before, spelling, after)


def _texts_in(value: Any, column: str = "") -> Iterator[tuple[str, str]]:
    """Each key and value within a JSON value, as text, after the name of the column that it stands in."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield "", key
            yield from _texts_in(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts_in(inner, column)
    elif text := mentions.as_text(value):
        yield column, text
