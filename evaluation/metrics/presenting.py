"""A comparison's figures as tables and charts."""

from collections.abc import Callable, Sequence
from typing import Any

from corpus.base.i18n import _
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Cell, Table
from evaluation.metrics.comparison import GAINS, SLICED

NAMES = {"joint_accuracy": "JA", "acc_1": "Acc-1", "bleu": "BLEU", "chrf": "chrF", "bleurt": "BLEURT"}
NAMES |= {f"bleu_{n}": f"BLEU-{n}" for n in (1, 2, 3, 4)} | {"rouge_1": "ROUGE-1", "rouge_l": "ROUGE-L"}
NAMES |= {"precision_fixed": "P (fixed)", "recall_fixed": "R (fixed)", "f0_5_fixed": "F0.5 (fixed)"}
NAMES |= {"precision": "P", "recall": "R", "f0_5": "F0.5", "f1": "F1"}
NAMES |= {"precision_char": "P (char)", "recall_char": "R (char)", "f0_5_char": "F0.5 (char)"}
FIXED_METRICS = ("f0_5_fixed", "precision_fixed", "recall_fixed")
MAXMATCH_METRICS = ("precision", "recall", "f0_5", "precision_char", "recall_char", "f0_5_char")
FEW = 30
OUT_OF_100 = ("bleu", "chrf")

Scores = dict[str, Any]


def figure(scores: Scores, key: str, sign: str = "") -> Cell:
    if scores.get(key) is None:
        return None
    places = 2 if key.partition("_")[0] in OUT_OF_100 else 4
    edges = scores["intervals"][key]
    return f"{scores[key]:{sign}.{places}f}" + (
        f" [{edges[0]:.{places - 1}f}, {edges[1]:.{places - 1}f}]" if edges else ""
    )


def table(
    key: str, title: str, names: Sequence[str], scores: Sequence[Scores], metrics: Sequence[str], note: str = ""
) -> Table:
    """A metric that no system has gets no column."""
    shown = [metric for metric in metrics if any(own.get(metric) is not None for own in scores)]
    rows = [[name, *(figure(own, metric) for metric in shown)] for name, own in zip(names, scores, strict=True)]
    return Table(key, title, [_("System"), *map(NAMES.__getitem__, shown)], rows, note)


def main_tables(
    overall: Scores, names: Sequence[str], label_name: Callable[[str], str] = str, note: str = ""
) -> list[Table]:
    scores = overall["scores"]
    notes = [
        _(
            "Sentences: {n:,}. In brackets are {level} intervals. BLEU and chrF are out of 100.",
            level="95%",
            n=overall["n"],
        ),
        note,
    ]
    notes += (
        _("Failures of {name}, which count as empty and wrong: {n:,}.", name=name, n=own["failed"])
        for name, own in zip(names, scores, strict=True)
        if own["failed"]
    )
    if any(own["failed"] for own in scores):
        notes.append(_("BLEU hardly punishes an empty output, so judge by ROUGE-L."))
    if overall["n"] < FEW:
        notes.append(_("With so few sentences, the intervals and p-values cannot be trusted."))
    if any(own["acc_1"] is not None for own in scores):
        notes.append(_("A sentence with no errors is right for JA if none is predicted, and always a miss for Acc-1."))
    units = _(
        "ROUGE counts characters. P, R and F0.5 are MaxMatch's, on words and on characters. With no edit, P is 1."
    )
    warning = _("MaxMatch credits even an unrelated output with the deletions. Use it only to compare with the paper.")
    tables = [table("systems", _("Systems (COAS2W Table 5)"), names, scores, GAINS, " ".join(filter(None, notes)))]
    if any(own.get("f0_5_fixed") is not None for own in scores):
        rule = _("An edit is right if the reference changes the same characters in the same way. With no edit, P is 1.")
        tables.append(table("edits-fixed", _("Edits, on one fixed alignment"), names, scores, FIXED_METRICS, rule))
    paper_metrics = ("chrf", "rouge_1", *MAXMATCH_METRICS)
    tables.append(table("edits", _("Edits (CS2W Table 5)"), names, scores, paper_metrics, f"{units} {warning}"))
    codes = dict.fromkeys(code for own in scores for code in own["per_label"])
    labels: list[list[Cell]] = [
        [
            f"{label_name(code)} · {name}",
            found["support"],
            *(figure(found, key) for key in ("precision", "recall", "f1")),
        ]
        for code in codes
        for name, own in zip(names, scores, strict=True)
        if (found := own["per_label"].get(code))
    ]
    if any(row[1] for row in labels):
        tables.append(Table("labels", _("Each label"), ["", _("Sentences"), "P", "R", "F1"], labels))
    return [*tables, *tests("tests", overall, names)]


def tests(key: str, overall: Scores, names: Sequence[str]) -> list[Table]:
    found = overall["tests"]
    shown = [metric for metric in NAMES if any(test["p"].get(metric) is not None for test in found)]
    rows = [
        [
            " ↔ ".join(names[n] for n in test["between"]),
            *(None if (p := test["p"][m]) is None else f"{p:.3f}" for m in shown),
        ]
        for test in found
    ]
    note = _(
        "Two-sided p-values of a paired bootstrap, not corrected for the number of tests. The least possible is 0.002."
    )
    return [Table(key, _("Paired tests"), ["", *map(NAMES.__getitem__, shown)], rows, note)] if rows else []


def slices(
    key: str, title: str, found: Sequence[Scores], names: Sequence[str], slice_name: Callable[[Any], str]
) -> Table:
    rows = [f"{slice_name(one['name'])} (n = {one['n']:,}) · {name}" for one in found for name in names]
    return table(key, title, rows, [own for one in found for own in one["scores"]], SLICED)


def bars(key: str, names: Sequence[str], scores: Sequence[Scores], metric: str) -> Chart:
    series = Series(NAMES[metric], [own[metric] for own in scores], [own["intervals"][metric] for own in scores])
    return Chart(key, NAMES[metric], "bars", names, [series], NAMES[metric])


def sliced_bars(key: str, found: Sequence[Scores], names: Sequence[str], slice_name: Callable[[Any], str]) -> Chart:
    series = [
        Series(
            name,
            [one["scores"][n]["rouge_l"] for one in found],
            [one["scores"][n]["intervals"]["rouge_l"] for one in found],
        )
        for n, name in enumerate(names)
    ]
    return Chart(key, "ROUGE-L", "bars", [slice_name(one["name"]) for one in found], series, "ROUGE-L")
