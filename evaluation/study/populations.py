"""The sentences that a figure counts: today's finals or a release's records, perhaps one split, perhaps the subject's.

Today's finals come through the gate. A release is read from its own copy of its documents, and only while it is not
withheld.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count
from django.utils.translation import ngettext

from annotation import answers, gate
from annotation.documents.context_speakers import NOT_THE_SUBJECT
from annotation.models import Status
from annotation.models.work import States
from annotation.repairing import lineage
from annotation.sentences import progress, search
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import Project
from corpus.projects.label_names import label_name
from corpus.text.history_schema import DocumentInfo, DocumentMetadata
from corpus.text.records import SPLITS, Record
from corpus.text.schemes import Scheme
from corpus.text.speakers import OTHER_ROLES
from corpus.text.splits import split_name
from evaluation.models import Release
from evaluation.models.releases import FROZEN_FILE
from evaluation.releases import frozen, labels, withholding
from evaluation.releases.frozen import FrozenDocument, FrozenSentence
from evaluation.releases.publishing import find_release
from evaluation.statistics import snapshot
from evaluation.statistics.corpus_statistics import CorpusStatistics
from evaluation.study.finals import Final, StudiedDocument


@dataclass(frozen=True, slots=True)
class Choice:
    release_id: int = 0  # 0 for today's finals
    split: str = ""
    subject_only: bool = False


class Census(NamedTuple):
    sentences: int
    documents: int


class Population(ABC):
    release: Release | None = None

    def __init__(self, project: Project, choice: Choice) -> None:
        self.project = project
        self.choice = choice

    @property
    @abstractmethod
    def source_name(self) -> str: ...

    @property
    @abstractmethod
    def scheme(self) -> Scheme: ...

    @property
    @abstractmethod
    def documents(self) -> dict[int, StudiedDocument]:
        """All those of the project or the release, by id, also if none of their sentences counts."""

    @property
    @abstractmethod
    def size(self) -> int:
        """At least its number of sentences, found without reading them."""

    @abstractmethod
    def census(self) -> Census: ...

    @abstractmethod
    def finals(self, containing: str = "", with_labels: bool = False) -> Iterator[Final]:
        """In order. It may pass over those that have the text `containing` on neither side."""

    @abstractmethod
    def finals_among(self, ids: Collection[int]) -> list[Final]:
        """For a page's worth of ids."""

    @abstractmethod
    def statistics(self) -> CorpusStatistics: ...

    @property
    def lacks_details(self) -> bool:
        """Whether it is a release that was made before releases kept their documents' details."""
        return False

    def describe(self, census: Census, *qualifiers: str, source_name: str = "") -> str:
        """Such as "finals: 120 sentences in 2 of 9 documents"."""
        subject = _("only the subject") if self.choice.subject_only else ""
        parts = (source_name or self.source_name, split_name(self.choice.split), subject, *qualifiers)
        sentences = ngettext("{n:,} sentence", "{n:,} sentences", census.sentences).format(n=census.sentences)
        total = len(self.documents)
        if census.documents == total:
            documents = ngettext("{n:,} document", "{n:,} documents", total).format(n=total)
        else:
            documents = ngettext("{part:,} of {n:,} document", "{part:,} of {n:,} documents", total)
            documents = documents.format(part=census.documents, n=total)
        name = _(", ").join(filter(None, parts))
        return _("{name}: {sentences} in {documents}", name=name, sentences=sentences, documents=documents)


class CurrentFinals(Population):
    @property
    def source_name(self) -> str:
        return _("finals")

    @property
    def scheme(self) -> Scheme:
        return self.project.scheme

    @cached_property
    def documents(self) -> dict[int, StudiedDocument]:
        rows = gate.documents(self.project).order_by("pk")
        return {row.pk: StudiedDocument(row.pk, row.name, row.about) for row in rows}

    @property
    def size(self) -> int:
        return progress.size_of(self.project)

    def census(self) -> Census:
        return Census(
            **self._states().aggregate(sentences=Count("pk"), documents=Count("run__document", distinct=True))
        )

    def finals(self, containing: str = "", with_labels: bool = False) -> Iterator[Final]:
        states = self._states()
        return self._read(search.with_text_in_final_pair(states, containing) if containing else states, with_labels)

    def finals_among(self, ids: Collection[int]) -> list[Final]:
        return list(self._read(self._states().filter(pk__in=ids), with_labels=False))

    def statistics(self) -> CorpusStatistics:
        return snapshot.statistics(self.project, self.choice.subject_only)

    def _states(self) -> States:
        states = gate.sentences(self.project).filter(status=Status.FINAL).exclude(gate.PEERS_HIDDEN)
        return states.exclude(NOT_THE_SUBJECT) if self.choice.subject_only else states

    def _read(self, states: States, with_labels: bool) -> Iterator[Final]:
        documents = self.documents
        # All rows are fetched first, so that a reader who stops early leaves no cursor open.
        rows = states.in_order().values_list(
            "final",
            "final__labelled",
            "pk",
            "sentence__document",
            "sentence__position",
            "sentence__spoken_text",
            "final__written_text",
            "sentence__speaker",
            "sentence__role",
            "sentence__split",
        )
        for batch in in_batches(rows, BATCH_SIZE):
            applied = answers.labels_where(self.scheme, annotation__in=[row[0] for row in batch]) if with_labels else {}
            for final_id, labelled, pk, document_id, position, spoken, written, speaker, role, split in batch:
                if document_id not in documents:  # it was imported between the two queries
                    continue
                codes = None
                if with_labels and labelled:
                    codes = frozenset(label.code for label in applied.get(final_id, ()))
                yield Final(pk, documents[document_id], position, spoken, written, speaker, role, split, codes)


class _Records(NamedTuple):
    """What is kept of a release after reading it once."""

    documents: dict[int, StudiedDocument]
    finals: list[Final]


class ReleasedFinals(Population):
    """Making one raises Withheld or Refusal if the release may not or cannot be read."""

    release: Release

    def __init__(self, release: Release, choice: Choice) -> None:
        super().__init__(release.project, choice)
        self.release = release
        withholding.require_not_withheld(release)
        if not (release.folder / FROZEN_FILE).is_file():
            raise Refusal(_("{file} is missing from the data folder, or has been changed there.", file=FROZEN_FILE))

    @property
    def source_name(self) -> str:
        return _("release {name}", name=self.release.name)

    @cached_property
    def scheme(self) -> Scheme:
        return labels.scheme_of(self.release)

    @property
    def documents(self) -> dict[int, StudiedDocument]:
        return self._records.documents

    @property
    def size(self) -> int:
        return sum(self.release.report["records"].values())

    @cached_property
    def lacks_details(self) -> bool:
        first = next(frozen.iterate(self.release), None)
        return first is not None and first.details is None

    def census(self) -> Census:
        finals = self._records.finals
        return Census(len(finals), len({final.document.pk for final in finals}))

    def finals(self, containing: str = "", with_labels: bool = False) -> Iterator[Final]:
        return iter(self._records.finals)

    def finals_among(self, ids: Collection[int]) -> list[Final]:
        wanted = set(ids)
        return [final for final in self._records.finals if final.pk in wanted]

    def statistics(self) -> CorpusStatistics:
        statistics = CorpusStatistics(self.scheme, label_name, self.choice.subject_only)
        for document in frozen.iterate(self.release):
            records = [
                Record(row.spoken, role=row.role, guess=row.guess, answer=row.answer, split=row.split)
                for row in document.sentences
                if self._is_in_split(row)
            ]
            statistics.add(DocumentInfo(document.name, _metadata(document)), records)
        return statistics

    def _is_in_split(self, row: FrozenSentence) -> bool:
        """A row without a split is only context."""
        return bool(row.split) and self.choice.split in ("", row.split)

    @cached_property
    def _records(self) -> _Records:
        records = _Records({}, [])
        for stored in frozen.iterate(self.release):
            document = records.documents[stored.pk] = StudiedDocument(stored.pk, stored.name, _metadata(stored))
            for number, row in enumerate(stored.sentences, 1):
                if self._is_in_split(row) and not (self.choice.subject_only and row.role in OTHER_ROLES):
                    records.finals.append(_released_final(document, number, row))
        return records


def _released_final(document: StudiedDocument, number: int, row: FrozenSentence) -> Final:
    codes = None if row.labels is None else frozenset(code for code, _start, _end in row.labels)
    return Final(row.pk, document, number, row.spoken, row.written or "", row.speaker, row.role, row.split, codes)


def _metadata(document: FrozenDocument) -> DocumentMetadata:
    return document.details.as_metadata() if document.details else DocumentMetadata()


def choose(project: Project, release_name: str = "", split: str = "", subject_only: bool = False) -> Population:
    """From what a person typed. Raises Refusal, or Withheld for a release that is."""
    if split and split not in SPLITS:
        raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(split), known=", ".join(SPLITS)))
    if release_name:
        release = find_release(project, release_name)
        return ReleasedFinals(release, Choice(release.pk, split, subject_only))
    if split:
        raise Refusal(_("A split belongs to a release. Name the release too."))
    return CurrentFinals(project, Choice(subject_only=subject_only))


def why_details_are_unknown() -> str:
    return _(
        "This release was made before releases kept their documents' details, so ages, genders, regions, topics, "
        "durations and roles count as not known. A new release has them."
    )


def of_choice(project: Project, choice: Choice) -> Population:
    if choice.release_id:
        return ReleasedFinals(project.releases.get(pk=choice.release_id), choice)
    return CurrentFinals(project, choice)


def under_review(project: Project) -> set[int]:
    """The sentences whose answers are hidden from peers, and those that repairs made them of.

    A release or stored figures may hold an earlier final of one, which a reviewer must not be shown.
    """
    return lineage.with_forebears(project, gate.counted(project).filter(gate.PEERS_HIDDEN).values_list("pk", flat=True))
