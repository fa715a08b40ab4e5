"""An experiment's stored results as tables, each with its charts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from annotation.answers import drafter_name
from corpus.base.i18n import _
from corpus.projects.label_names import label_name
from corpus.text.splits import split_name
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Cell, Table, mean, percent
from evaluation.experiments import preferences
from evaluation.experiments.designs import PROMPT_PRESETS
from evaluation.metrics import score_tables
from evaluation.metrics.base import Group, Metric
from evaluation.metrics.score_tables import Json
from evaluation.models import Experiment, System, Vote
from evaluation.releases import labels
from llm_jobs.drafters import registry
from llm_jobs.llm import budgets

# Gives the address of the sentences behind a row, from the query that selects them.
SentencesUrl = Callable[..., str]


class Section(NamedTuple):
    table: Table
    charts: Sequence[Chart] = ()


def sections(experiment: Experiment, sentences_url: SentencesUrl = lambda **_query: "") -> list[Section]:
    """The preset's own table comes first."""
    return list(_Report(experiment, sentences_url).sections())


class _Report:
    def __init__(self, experiment: Experiment, sentences_url: SentencesUrl) -> None:
        self.experiment = experiment
        self.sentences_url = sentences_url
        self.results: Json = experiment.results or {}
        self.all_systems = list(experiment.systems.all())
        # The reference is scored only as a translation.
        self.systems = [system for system in self.all_systems if system.kind != System.Kind.REFERENCE]
        self.names = [system.name for system in self.systems]
        self.links = [sentences_url(system=system.pk) for system in self.systems]
        self.scores = self.results["overall"]["scores"]
        self.scheme = labels.scheme_of(experiment.release)

    def sections(self) -> Iterator[Section]:
        if votes := list(Vote.objects.filter(item__experiment=self.experiment)):
            table, chart = preferences.selection_rates(votes, self.systems)
            yield Section(table, [chart])
        if "english" in self.results:
            yield from self._translation()
        if "gains" in self.results:
            yield self._gains()
        if self.experiment.preset in PROMPT_PRESETS:
            yield self._costs()
        yield from self._main()
        if self.results["by_label"]:
            yield self._slices("label", _("By error type (COAS2W Table 6, CS2W Table 6)"), self._label_name)
        if self.results["by_count"]:
            title = _("By number of errors (COAS2W Table 7)")
            yield self._slices("count", title, lambda count: _("Error types: {n}", n=count))

    def _label_name(self, code: str) -> str:
        return label_name(self.scheme.by_code.get(code)) or code

    def _main(self) -> Iterator[Section]:
        note = " ".join(self._caveats())
        main, *others = score_tables.main_tables(self.results["overall"], self.names, self._label_name, note)
        charts = [
            replace(chart, key=chart.title.lower(), links=self.links)
            for chart in score_tables.bar_charts(main.key, self.names, self.scores, Group.SYSTEMS)
        ]
        yield Section(replace(main, links=self.links), charts)
        for table in others:
            yield Section(table)

    def _caveats(self) -> Iterator[str]:
        experiment = self.experiment
        yield _(
            "From the {split} split of release {name}.",
            split=split_name(experiment.design["side"]),
            name=experiment.release.name,
        )
        if several := experiment.items.exclude(alternatives=[]).count():
            yield _("Sentences that are scored against several references: {n:,}.", n=several)
        origins = Counter(experiment.items.values_list("began_from", flat=True))
        for drafter, count in origins.most_common():
            if drafter:
                yield _(
                    "{share} of the references began as drafts by {name}, which favours it.",
                    share=percent(count, origins.total()),
                    name=drafter_name(drafter),
                )
        by_drafter = {system.drafter: system for system in self.systems if not system.drafter.endswith(registry.BASE)}
        for drafter, system in by_drafter.items():
            if system.seen_texts:
                yield _(
                    "Test sentences whose text is also in the training data of {name}: {n:,}.",
                    name=drafter_name(drafter),
                    n=system.seen_texts,
                )
            if system.seen_documents:
                yield _(
                    "Test sentences from documents that {name} was partly trained on: {n:,}.",
                    name=drafter_name(drafter),
                    n=system.seen_documents,
                )

    def _slices(self, by: str, title: str, slice_name: Callable[[Any], str]) -> Section:
        slices = self.results[f"by_{by}"]
        key = f"by-{by}"
        table = score_tables.slices_table(key, title, slices, self.names, slice_name)
        links = [
            self.sentences_url(system=system.pk, **{by: part["name"]}) for part in slices for system in self.systems
        ]
        return Section(replace(table, links=links), score_tables.slice_charts(key, slices, self.names, slice_name))

    def _costs(self) -> Section:
        """The scores of each prompt beside what it cost."""
        preset = self.experiment.preset
        titles = {
            "context": _("Context (COAS2W Figure 3)"),
            "shots": _("Number of examples (CS2W Figure 5)"),
            "examples": _("Choice of examples (CS2W appendix C)"),
            "additions": _("What the model is told"),
        }
        table = score_tables.table(preset, titles[preset], self.names, self.scores, Group.COSTS)
        sentence_count = self.experiment.items.count()
        rows = [
            [*row, *_cost_cells(system, sentence_count)] for row, system in zip(table.rows, self.systems, strict=True)
        ]
        table = replace(table, header=[*table.header, _("Tokens per sentence"), _("Cost")], rows=rows, links=self.links)
        if preset == "shots":
            metrics = score_tables.charted_in(Group.COSTS, self.scores)
            return Section(table, [self._shots_chart(table.title, metric) for metric in metrics])
        return Section(table, score_tables.bar_charts(preset, self.names, self.scores, Group.COSTS))

    def _shots_chart(self, title: str, metric: Metric) -> Chart:
        steps = [f"{shots}-shot" for shots in sorted({system.shots for system in self.systems})]
        by_drafter = defaultdict(list)
        for system, scores in zip(self.systems, self.scores, strict=True):
            by_drafter[system.drafter or system.name].append(scores[metric.key])
        # A system that takes no prompt has one value, and is drawn as a level line.
        lines = [
            Series(name, values * len(steps) if len(values) == 1 else values) for name, values in by_drafter.items()
        ]
        return Chart("shots", title, "lines", steps, lines, metric.title)

    def _gains(self) -> Section:
        gains = self.results["gains"]
        metrics = score_tables.metrics_in(Group.SYSTEMS, gains)
        names = [*(f"{tuned} − {base}" for tuned, base in self.experiment.design["pairs"]), _("Average gain")]
        rows = [
            [name, *(score_tables.figure(gain, metric, sign="+") for metric in metrics)]
            for name, gain in zip(names, gains, strict=True)
        ]
        copy_scores, *_others = self.scores
        rows.append([_("copy, for scale"), *(score_tables.figure(copy_scores, metric) for metric in metrics)])
        header = [_("System"), *(metric.title for metric in metrics)]
        table = Table("gain", _("Gain from fine-tuning (COAS2W C.4)"), header, rows)
        pairs_only = ["pair"] * len(self.experiment.design["pairs"]) + [None, None]
        table = table.with_best(score_tables.directions(metrics), pairs_only)
        return Section(table, score_tables.bar_charts("gain", names, gains, Group.SYSTEMS))

    def _translation(self) -> Iterator[Section]:
        english = self.results["english"]
        scores = english["scores"]
        names = [system.name for system in self.all_systems]
        note = _(
            "Translated by {name}, and scored against {n:,} English references. The copy row is the spoken text.",
            name=self.experiment.design["translator"],
            n=english["n"],
        )
        if failed := sum(system["failed"] for system in scores):
            note += " " + _("Translations that failed, and count as wrong: {n:,}.", n=failed)
        title = _("Translation into English (COAS2W Figure 4, CS2W Table 7)")
        # The reference shows what could be reached, and is no rival.
        rivals = [None if system.kind == System.Kind.REFERENCE else "system" for system in self.all_systems]
        table = score_tables.table("english", title, names, scores, Group.TRANSLATION, note, rivals)
        links = [self.sentences_url(system=system.pk) for system in self.all_systems]
        yield Section(replace(table, links=links), score_tables.bar_charts("english", names, scores, Group.TRANSLATION))
        if tests := score_tables.tests_table("english-tests", english, names):
            yield Section(tests)


def _cost_cells(system: System, sentence_count: int) -> tuple[Cell, Cell]:
    if system.tokens is None:
        is_prompted = bool(system.context_mode)
        return (_("unknown"), _("unknown")) if is_prompted else (None, None)
    return mean(system.tokens, sentence_count, 0), budgets.money(system.cost)
