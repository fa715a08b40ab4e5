"""The tables and charts of a population's statistics, each with what it counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from corpus.base.i18n import _
from evaluation.display.charts import Chart
from evaluation.display.tables import Table
from evaluation.statistics import recognition
from evaluation.statistics.corpus_statistics import CorpusStatistics
from evaluation.statistics.counted_table import CountedTable
from evaluation.study.population import Census, Population

OF_LABELS = ("shares", "combinations", "types")  # the tables that leave out finals without labels

Section = tuple[CountedTable, Chart | None]


@dataclass(frozen=True, slots=True)
class StatisticsFigures:
    """A large population's are stored as JSON, under these field names."""

    finals: int
    sections: list[Section]  # of the population
    of_everything: list[CountedTable]  # the documents and speakers, if some sentences are not final
    of_recognisers: list[CountedTable]

    @property
    def tables(self) -> list[CountedTable]:
        return [*(table for table, _chart in self.sections), *self.of_everything, *self.of_recognisers]


def of(population: Population, with_empty_tables: bool = False) -> StatisticsFigures:
    statistics = population.statistics()
    finals = _census(document.finals for document in statistics.documents)
    everything = _census(document.sentences for document in statistics.documents)
    documents, speakers = statistics.documents_table(), statistics.speakers_table()
    of_everything = []
    if everything != finals:
        whole = population.describe(everything, source_name=_("all sentences, final or not"))
        of_everything = [CountedTable.of(documents, whole), CountedTable.of(speakers, whole)]
        documents = replace(statistics.documents_table(finals_only=True), key="final_documents")
        speakers = replace(statistics.speakers_table(finals_only=True), key="final_speakers")
    tables = [documents, speakers, *statistics.tables_of_finals()] if finals.sentences or with_empty_tables else []
    # A release holds no recogniser's text. Its card has these tables as they were.
    of_recognisers = [] if population.release else _recognition_tables(population)
    sections = _sections(population, statistics, tables)
    return StatisticsFigures(finals.sentences, sections, of_everything, of_recognisers)


def _census(counts: Iterable[int]) -> Census:
    """From each document's number of sentences."""
    counted = [count for count in counts if count]
    return Census(sum(counted), len(counted))


def _sections(population: Population, statistics: CorpusStatistics, tables: Sequence[Table]) -> list[Section]:
    finals = _census(document.finals for document in statistics.documents)
    labelled = _census(document.labelled for document in statistics.documents)
    of_finals = population.describe(finals)
    of_labelled = of_finals if labelled == finals else population.describe(labelled, _("with labels judged"))
    charts = {key: replace(chart, population=of_labelled) for key, chart in statistics.charts().items()}
    return [
        (CountedTable.of(table, of_labelled if table.key in OF_LABELS else of_finals), charts.get(table.key))
        for table in tables
    ]


def _recognition_tables(population: Population) -> list[CountedTable]:
    documents = {pk: document.about for pk, document in population.documents.items()}
    recognised = sum(bool(about.recogniser) for about in documents.values())
    counted = _("documents that name a recogniser: {part:,} of {n:,}", part=recognised, n=len(documents))
    return [CountedTable.of(table, counted) for table in recognition.tables(population.project, documents)]
