"""The sentences that a figure counts: today's finals or a release's records, perhaps one split, or the subject's."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import ngettext

from annotation import gate
from annotation.repairing import lineage
from corpus.base.i18n import _
from corpus.models import Project
from corpus.text.schemes import Scheme
from corpus.text.splits import split_name
from evaluation.models import Release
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
    def finals(self, containing: str = "", with_labels: bool = False) -> Generator[Final, None, None]:
        """In order. It may pass over those that have the text `containing` on neither side.

        A caller that may stop early closes it, or a cursor would stay open.
        """

    @abstractmethod
    def finals_among(self, ids: Collection[int]) -> list[Final]:
        """For a page's worth of ids."""

    @abstractmethod
    def statistics(self) -> CorpusStatistics: ...

    def not_to_be_shown(self) -> set[int]:
        """Those of its sentences whose finals must stay hidden for now: see `under_review`."""
        return set()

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


def under_review(project: Project) -> set[int]:
    """The sentences whose answers are hidden from peers, and those that repairs made them of.

    A release or stored figures may hold an earlier final of one, which a reviewer must not be shown.
    """
    return lineage.with_forebears(project, gate.counted(project).filter(gate.PEERS_HIDDEN).values_list("pk", flat=True))
