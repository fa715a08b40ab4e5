"""The figures of the Corpus pages. A large project or release has a `Summary` for each population that is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from corpus.models import Project, User
from evaluation.dashboards.cache import REVISION, VERSION, Figures, LatestFigures, T
from evaluation.models import Summary
from evaluation.study import frequent_edits, label_rates, overall_statistics, populations
from evaluation.study.population import Choice, Population

PREFIX = "evaluation.figures."
SUBJECT = "SUBJECT_"


class ReleaseFigures(Figures[T]):
    """They never grow old. Whether the release is withheld is asked when its population is made, for each request."""

    def basis(self, project: Project) -> str:
        return f"{VERSION} {REVISION}"

    def is_old(self, summary: Summary) -> bool:
        return False


@dataclass(frozen=True)
class CorpusFigures(Generic[T]):
    name: str  # a part of Summary.figures, so it never changes
    compute: Callable[[Population], T]
    value_type: type[T]
    max_sentences_without_job: int
    quotes_transcripts: bool = False
    names_recognisers: bool = False

    def of(self, population: Population, user: User) -> LatestFigures[T]:
        if population.size <= self.max_sentences_without_job:
            return LatestFigures(self.compute(population))
        return self.for_choice(population.choice).stored(population.project, user)

    def for_choice(self, choice: Choice) -> Figures[T]:
        name = PREFIX + (SUBJECT if choice.subject_only else "") + self.name
        figures_class: type[Figures[T]] = Figures
        if choice.release_id:
            name += f":{choice.release_id}:{choice.split}"
            figures_class = ReleaseFigures
        return figures_class(
            name,
            lambda project: self.compute(populations.of_choice(project, choice)),
            self.value_type,
            self.max_sentences_without_job,
            quotes_transcripts=self.quotes_transcripts,
            names_recognisers=self.names_recognisers,
        )


STATISTICS = CorpusFigures(
    "STATISTICS", overall_statistics.of, overall_statistics.StatisticsFigures, 10_000, names_recognisers=True
)
EDITS = CorpusFigures("EDITS", frequent_edits.of, frequent_edits.FrequentEdits, 5_000, quotes_transcripts=True)
LABEL_RATES = CorpusFigures("LABEL_RATES", label_rates.of, label_rates.LabelRates, 10_000)
BY_NAME: dict[str, CorpusFigures[Any]] = {figures.name: figures for figures in (STATISTICS, EDITS, LABEL_RATES)}


def named(stored_name: str) -> Figures[Any]:
    """The reverse of `for_choice`."""
    name, _colon, release = stored_name.removeprefix(PREFIX).partition(":")
    release_id, _colon, split = release.partition(":")
    choice = Choice(int(release_id or 0), split, subject_only=name.startswith(SUBJECT))
    return BY_NAME[name.removeprefix(SUBJECT)].for_choice(choice)
