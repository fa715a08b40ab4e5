"""A release's records, read from its own copy of its documents, and only while it is not withheld."""

from collections.abc import Collection, Generator, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.projects.label_names import label_name
from corpus.text.characters import is_han
from corpus.text.history_schema import DocumentInfo, DocumentMetadata
from corpus.text.records import Record
from corpus.text.schemes import Scheme
from corpus.text.speakers import OTHER_ROLES
from evaluation.models import Release
from evaluation.models.releases import FROZEN_FILE
from evaluation.releases import frozen, labels, withholding
from evaluation.releases.frozen import FrozenDocument, FrozenSentence
from evaluation.statistics.corpus_statistics import CorpusStatistics
from evaluation.study.finals import Final, StudiedDocument
from evaluation.study.population import Census, Choice, Population, under_review


class _Outline(NamedTuple):
    """All of a release's population but its text."""

    documents: dict[int, StudiedDocument]
    sentence_ids: frozenset[int]
    census: Census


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
        return self._outline.documents

    @property
    def size(self) -> int:
        return sum(self.release.report["records"].values())

    @cached_property
    def lacks_details(self) -> bool:
        first = next(frozen.iterate(self.release), None)
        return first is not None and first.details is None

    def census(self) -> Census:
        return self._outline.census

    def finals(self, containing: str = "", with_labels: bool = False) -> Generator[Final, None, None]:
        # Chinese has no case, and stands in JSON as it is, so most documents need not be parsed.
        needle = containing if all(map(is_han, containing)) else ""
        for stored in frozen.iterate(self.release, needle):
            document = _studied(stored)
            for number, row in _counted_rows(stored, self.choice):
                yield _released_final(document, number, row)

    def finals_among(self, ids: Collection[int]) -> list[Final]:
        wanted = self._outline.sentence_ids.intersection(ids)
        return list(islice((final for final in self.finals() if final.pk in wanted), len(wanted)))

    def not_to_be_shown(self) -> set[int]:
        return under_review(self.project) & self._outline.sentence_ids

    def statistics(self) -> CorpusStatistics:
        statistics = CorpusStatistics(self.scheme, label_name, self.choice.subject_only)
        for document in frozen.iterate(self.release):
            records = [
                Record(row.spoken, role=row.role, guess=row.guess, answer=row.answer, split=row.split)
                for row in document.sentences
                if _is_in_split(row, self.choice)
            ]
            statistics.add(DocumentInfo(document.name, _studied(document).about), records)
        return statistics

    @property
    def _outline(self) -> _Outline:
        return _outline_of(self.release, self.release.created_at, self.choice)


@lru_cache(maxsize=4)
def _outline_of(release: Release, _created_at: datetime, choice: Choice) -> _Outline:
    """The time is part of the cache's key, since a restored backup may use an id again."""
    documents = {}
    sentence_ids: list[int] = []
    with_sentences = 0
    for stored in frozen.iterate(release):
        documents[stored.pk] = _studied(stored)
        ids = [row.pk for _number, row in _counted_rows(stored, choice)]
        sentence_ids += ids
        with_sentences += bool(ids)
    return _Outline(documents, frozenset(sentence_ids), Census(len(sentence_ids), with_sentences))


def _is_in_split(row: FrozenSentence, choice: Choice) -> bool:
    """A row without a split is only context."""
    return bool(row.split) and choice.split in ("", row.split)


def _counted_rows(document: FrozenDocument, choice: Choice) -> Iterator[tuple[int, FrozenSentence]]:
    """Each with its place in the document."""
    for number, row in enumerate(document.sentences, 1):
        if _is_in_split(row, choice) and not (choice.subject_only and row.role in OTHER_ROLES):
            yield number, row


def _studied(document: FrozenDocument) -> StudiedDocument:
    about = document.details.as_metadata() if document.details else DocumentMetadata()
    return StudiedDocument(document.pk, document.name, about)


def _released_final(document: StudiedDocument, number: int, row: FrozenSentence) -> Final:
    codes = None if row.labels is None else frozenset(code for code, _start, _end in row.labels)
    return Final(row.pk, document, number, row.spoken, row.written or "", row.speaker, row.role, row.split, codes)
