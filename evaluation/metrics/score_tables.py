"""A comparison's JSON results as tables and charts.

Experiments store their results, so these may lack a metric that is registered now, or have one that no longer is.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from corpus.base.i18n import _
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Cell, Table, decimal
from evaluation.metrics import labels, registry
from evaluation.metrics.base import Group, Metric, Need, Statistics

FEW_SENTENCES = 30

Json = dict[str, Any]


def metrics_in(group: Group, scores: Sequence[Json]) -> list[Metric]:
    """The columns of a table. A metric that no system has a value for gets none."""
    keys = [key for system in scores for key in system["intervals"] if system[key] is not None]
    return registry.in_column_order(_metrics_for(keys, group))


def _metrics_for(keys: Iterable[str], group: Group) -> list[Metric]:
    """In the registry's order. A key that is no longer registered comes last, with itself as its title."""
    wanted = dict.fromkeys(keys)
    registered = {metric.key: metric for metric in registry.METRICS}
    metrics = [metric for key, metric in registered.items() if key in wanted]
    metrics += [Metric(key, key, Statistics) for key in wanted if key not in registered]
    return [metric for metric in metrics if group in metric.groups]


def figure(scores: Json, metric: Metric, sign: str = "") -> Cell:
    """The value and its interval, which has one decimal less."""
    if scores.get(metric.key) is None:
        return None
    text = f"{scores[metric.key]:{sign}.{metric.decimals}f}"
    if interval := scores["intervals"][metric.key]:
        low, high = (f"{edge:.{metric.decimals - 1}f}" for edge in interval)
        text += f" [{low}, {high}]"
    return text


def table(
    key: str,
    title: str,
    names: Sequence[str],
    scores: Sequence[Json],
    group: Group,
    note: str = "",
    compared: Sequence[Hashable] | None = None,
) -> Table:
    """`compared` says which rows vie with each other for the best value, as `Table.with_best` describes."""
    metrics = metrics_in(group, scores)
    rows = [[name, *(figure(system, metric) for metric in metrics)] for name, system in zip(names, scores, strict=True)]
    header = [_("System"), *(metric.title for metric in metrics)]
    return Table(key, title, header, rows, note).with_best(directions(metrics), compared)


def directions(metrics: Sequence[Metric], first_column: int = 1) -> dict[int, bool]:
    """Whether higher is better, by column. Of a metric that is no longer registered, that is not known."""
    return {
        column: metric.higher_is_better
        for column, metric in enumerate(metrics, first_column)
        if metric.statistics is not Statistics
    }


def main_tables(
    overall: Json, names: Sequence[str], label_name: Callable[[str], str] = str, note: str = ""
) -> list[Table]:
    scores = overall["scores"]
    main_note = _main_note(overall, names, note)
    tables = [table("systems", _("Systems (COAS2W Table 5)"), names, scores, Group.SYSTEMS, main_note)]
    if metrics_in(Group.FIXED_EDITS, scores):
        rule = _("An edit is right if the reference changes the same characters in the same way. With no edit, P is 1.")
        tables.append(table("edits-fixed", _("Edits, on one fixed alignment"), names, scores, Group.FIXED_EDITS, rule))
    units = _(
        "ROUGE counts characters. P, R and F0.5 are MaxMatch's, on words and on characters. With no edit, P is 1."
    )
    warning = _("MaxMatch credits even an unrelated output with the deletions. Use it only to compare with the paper.")
    tables.append(table("edits", _("Edits (CS2W Table 5)"), names, scores, Group.PAPER_EDITS, f"{units} {warning}"))
    if per_label := _label_table(names, scores, label_name):
        tables.append(per_label)
    if tests := tests_table("tests", overall, names):
        tables.append(tests)
    return tables


def _main_note(overall: Json, names: Sequence[str], extra_note: str) -> str:
    scores = overall["scores"]
    notes = [
        _(
            "Sentences: {n:,}. In brackets are {level} intervals. BLEU and chrF are out of 100.",
            level="95%",
            n=overall["n"],
        )
    ]
    if extra_note:
        notes.append(extra_note)
    for name, system in zip(names, scores, strict=True):
        if failed := system["failed"]:
            notes.append(_("Failures of {name}, which count as empty and wrong: {n:,}.", name=name, n=failed))
    if any(system["failed"] for system in scores):
        notes.append(_("BLEU barely penalises an empty output, so judge by ROUGE-L."))
    if overall["n"] < FEW_SENTENCES:
        notes.append(_("With so few sentences, the intervals and p-values cannot be trusted."))
    notes += [metric.note() for metric in metrics_in(Group.SYSTEMS, scores) if metric.note]
    return " ".join(notes)


def _label_table(names: Sequence[str], scores: Sequence[Json], label_name: Callable[[str], str]) -> Table | None:
    """None if no reference has a label."""
    if not any(label["support"] for system in scores for label in system["per_label"].values()):
        return None
    rows: list[list[Cell]] = []
    codes = []
    for code in sorted({code for system in scores for code in system["per_label"]}):  # PostgreSQL reorders keys
        for name, system in zip(names, scores, strict=True):
            if label_scores := system["per_label"].get(code):
                figures = [figure(label_scores, metric) for metric in labels.PER_LABEL]
                rows.append([f"{label_name(code)} · {name}", label_scores["support"], *figures])
                codes.append(code)
    header = ["", _("Sentences"), *(metric.title for metric in labels.PER_LABEL)]
    return Table("labels", _("Each label"), header, rows).with_best(directions(labels.PER_LABEL, 2), codes)


def tests_table(key: str, overall: Json, names: Sequence[str]) -> Table | None:
    """None if there is only one system."""
    tests = overall["tests"]
    if not tests:
        return None
    tested = [metric_key for test in tests for metric_key, p_value in test["p"].items() if p_value is not None]
    # The labels come first, as in the main table.
    metrics = sorted(_metrics_for(tested, Group.TESTS), key=lambda metric: Need.LABELS not in metric.statistics.needs)
    rows = []
    for test in tests:
        pair = " ↔ ".join(names[index] for index in test["between"])
        rows.append([pair, *(decimal(test["p"][metric.key], 3) for metric in metrics)])
    note = _(
        "Two-sided p-values of a paired bootstrap, not corrected for the number of tests. The least possible is 0.002."
    )
    return Table(key, _("Paired tests"), ["", *(metric.title for metric in metrics)], rows, note)


def slices_table(
    key: str, title: str, slices: Sequence[Json], names: Sequence[str], slice_name: Callable[[Any], str]
) -> Table:
    row_names = [f"{slice_name(part['name'])} (n = {part['n']:,}) · {name}" for part in slices for name in names]
    scores = [system for part in slices for system in part["scores"]]
    return table(
        key, title, row_names, scores, Group.SLICES, compared=[part["name"] for part in slices for _name in names]
    )


def charted_in(group: Group, scores: Sequence[Json]) -> list[Metric]:
    return [metric for metric in metrics_in(group, scores) if group in metric.charts]


def bar_charts(key: str, names: Sequence[str], scores: Sequence[Json], group: Group) -> list[Chart]:
    return [
        Chart(key, metric.title, "bars", names, [_series(metric.title, scores, metric)], metric.title)
        for metric in charted_in(group, scores)
    ]


def slice_charts(
    key: str, slices: Sequence[Json], names: Sequence[str], slice_name: Callable[[Any], str]
) -> list[Chart]:
    categories = [slice_name(part["name"]) for part in slices]
    charts = []
    for metric in charted_in(Group.SLICES, [system for part in slices for system in part["scores"]]):
        series = [_series(name, [part["scores"][index] for part in slices], metric) for index, name in enumerate(names)]
        charts.append(Chart(key, metric.title, "bars", categories, series, metric.title))
    return charts


def _series(name: str, scores: Sequence[Json], metric: Metric) -> Series:
    values = [system[metric.key] for system in scores]
    return Series(name, values, [system["intervals"][metric.key] for system in scores])
