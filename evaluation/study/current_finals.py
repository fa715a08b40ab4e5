"""The finals that a project has now, read through the gate."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

from django.db.models import Count

from annotation import answers, gate
from annotation.documents.context_speakers import NOT_THE_SUBJECT
from annotation.models import Status
from annotation.models.work import States
from annotation.sentences import progress, search
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.base.i18n import _
from corpus.text.schemes import Scheme
from evaluation.statistics import snapshot
from evaluation.statistics.corpus_statistics import CorpusStatistics
from evaluation.study.finals import Final, StudiedDocument
from evaluation.study.population import Census, Population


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

    def finals(self, containing: str = "", with_labels: bool = False) -> Generator[Final, None, None]:
        states = self._states()
        return self._read(search.with_text_in_final_pair(states, containing) if containing else states, with_labels)

    def finals_among(self, ids: Collection[int]) -> list[Final]:
        return list(self._read(self._states().filter(pk__in=ids), with_labels=False))

    def statistics(self) -> CorpusStatistics:
        return snapshot.statistics(self.project, self.choice.subject_only)

    def _states(self) -> States:
        states = gate.sentences(self.project).filter(status=Status.FINAL).exclude(gate.PEERS_HIDDEN)
        return states.exclude(NOT_THE_SUBJECT) if self.choice.subject_only else states

    def _read(self, states: States, with_labels: bool) -> Generator[Final, None, None]:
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
        reader: Any = rows.iterator(BATCH_SIZE)
        with closing(reader):
            for batch in in_batches(reader):
                yield from self._finals_of(batch, with_labels)

    def _finals_of(self, batch: Sequence[Any], with_labels: bool) -> Iterator[Final]:
        documents = self.documents
        applied = answers.labels_where(self.scheme, annotation__in=[row[0] for row in batch]) if with_labels else {}
        for final_id, labelled, pk, document_id, position, spoken, written, speaker, role, split in batch:
            if document_id not in documents:  # it was imported between the two queries
                continue
            codes = None
            if with_labels and labelled:
                codes = frozenset(label.code for label in applied.get(final_id, ()))
            yield Final(pk, documents[document_id], position, spoken, written, speaker, role, split, codes)
