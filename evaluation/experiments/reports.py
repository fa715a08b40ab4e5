"""An experiment's results as tables, each with its chart."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from corpus.base.i18n import _
from corpus.projects.label_names import label_name
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Table, mean, percent
from evaluation.experiments import preferences
from evaluation.metrics import presenting
from evaluation.metrics.comparison import GAINS
from evaluation.metrics.presenting import NAMES
from evaluation.models import Experiment, System
from evaluation.releases import labels
from llm_jobs.drafters import registry
from llm_jobs.llm import budgets

Section = tuple[Table, Chart | None]
# The address of the sentences behind a row, given what narrows them.
Linker = Callable[..., str]


def sections(experiment: Experiment, link: Linker = lambda **_query: "") -> Iterator[Section]:
    """The preset's own table comes first."""
    results: Any = experiment.results
    everyone = list(experiment.systems.all())
    systems = [system for system in everyone if system.kind != System.Kind.REFERENCE]
    names, scores = [system.name for system in systems], results["overall"]["scores"]
    links = [link(system=system.pk) for system in everyone]
    scheme = labels.scheme_of(experiment.release)

    def label(code: str) -> str:
        return label_name(scheme.by_code.get(code)) or code

    if rates := preferences.rates(experiment, systems):
        shares = [Series(rates.header[n], [float(str(row[n]).split("%")[0]) for row in rates.rows]) for n in (1, 2)]
        yield rates, Chart("preference", rates.title, "bars", names, shares, "%", 100)
    if "english" in results:
        yield from _translation(experiment, results["english"], everyone, links)
    if "gains" in results:
        yield _gains(experiment.design["pairs"], results["gains"], scores[0])
    if experiment.preset in ("context", "shots", "examples"):
        yield _with_cost(experiment, systems, scores, links[: len(systems)])
    main, *others = presenting.main_tables(results["overall"], names, label, " ".join(_caveats(experiment, systems)))
    yield (
        replace(main, links=links[: len(systems)]),
        replace(presenting.bars("rouge-l", names, scores, "rouge_l"), links=links),
    )
    yield from ((table, None) for table in others)
    for key, title, name in (
        ("label", _("By error type (COAS2W Table 6, CS2W Table 6)"), label),
        ("count", _("By number of errors (COAS2W Table 7)"), lambda n: _("Error types: {n}", n=n)),
    ):
        if found := results[f"by_{key}"]:
            own = [link(system=system.pk, **{key: one["name"]}) for one in found for system in systems]
            yield (
                replace(presenting.slices(f"by-{key}", title, found, names, name), links=own),
                presenting.sliced_bars(f"by-{key}", found, names, name),
            )


def _caveats(experiment: Experiment, systems: Sequence[System]) -> Iterator[str]:
    origins = Counter(experiment.items.values_list("began_from", flat=True))
    yield _("From the {split} split of release {name}.", split=experiment.design["side"], name=experiment.release.name)
    for drafter, count in origins.most_common():
        if drafter:
            yield _(
                "{share} of the references began as drafts by {name}, which favours it.",
                share=percent(count, origins.total()),
                name=drafter,
            )
    for system in {system.drafter: system for system in systems if not system.drafter.endswith(registry.BASE)}.values():
        if system.seen_texts:
            yield _(
                "Test sentences whose text is also in the training data of {name}: {n:,}.",
                name=system.drafter,
                n=system.seen_texts,
            )
        if system.seen_documents:
            yield _(
                "Test sentences from documents whose train part {name} learned from: {n:,}.",
                name=system.drafter,
                n=system.seen_documents,
            )


def _with_cost(
    experiment: Experiment, systems: Sequence[System], scores: Sequence[Any], links: Sequence[str]
) -> Section:
    titles = {
        "context": _("Context (COAS2W Figure 3)"),
        "shots": _("Number of examples (CS2W Figure 5)"),
        "examples": _("Choice of examples (CS2W appendix C)"),
    }
    names, count = [system.name for system in systems], experiment.items.count()
    table = presenting.table(
        experiment.preset,
        titles[experiment.preset],
        names,
        scores,
        ("joint_accuracy", "bleu_1", "bleu_2", "bleu_4", "rouge_l", "bleurt"),
    )
    costs = [
        (None, None) if one.tokens is None else (mean(one.tokens, count, 0), budgets.money(one.cost)) for one in systems
    ]
    rows = [[*row, *cost] for row, cost in zip(table.rows, costs, strict=True)]
    table = replace(table, header=[*table.header, _("Tokens per sentence"), _("Cost")], rows=rows, links=links)
    if experiment.preset != "shots":
        return table, presenting.bars(experiment.preset, names, scores, "bleu_2")
    steps = sorted({system.shots for system in systems})
    by_drafter: dict[str, list[float]] = {}
    for system, own in zip(systems, scores, strict=True):
        by_drafter.setdefault(system.drafter or system.name, []).append(own["bleu_2"])
    lines = [Series(name, values * (len(steps) // len(values))) for name, values in by_drafter.items()]
    return table, Chart("shots", table.title, "lines", [f"{n}-shot" for n in steps], lines, "BLEU-2")


def _gains(pairs: Sequence[Sequence[str]], gains: Sequence[Any], copy: Any) -> Section:
    shown = [key for key in GAINS if any(gain[key] is not None for gain in gains)]
    names = [*(f"{tuned} − {base}" for tuned, base in pairs), _("Average gain")]
    rows = [
        [name, *(presenting.figure(gain, key, "+") for key in shown)] for name, gain in zip(names, gains, strict=True)
    ]
    rows.append([_("copy, for scale"), *(presenting.figure(copy, key) for key in shown)])
    table = Table("gain", _("Gain from fine-tuning (COAS2W C.4)"), [_("System"), *map(NAMES.__getitem__, shown)], rows)
    return table, presenting.bars("gain", names, gains, "rouge_l")


def _translation(
    experiment: Experiment, english: Any, systems: Sequence[System], links: Sequence[str]
) -> Iterator[Section]:
    names = [system.name for system in systems]
    note = _(
        "Translated by {name}, and scored against {n:,} English references. The copy row is the spoken text.",
        name=experiment.design["translator"],
        n=english["n"],
    )
    if failed := sum(own["failed"] for own in english["scores"]):
        note += " " + _("Translations that failed, and count as wrong: {n:,}.", n=failed)
    title = _("Translation into English (COAS2W Figure 4, CS2W Table 7)")
    table = presenting.table(
        "english", title, names, english["scores"], ("bleu_1", "bleu_2", "bleu_4", "chrf", "bleurt"), note
    )
    yield replace(table, links=links), presenting.bars("english", names, english["scores"], "bleu_4")
    yield from ((own, None) for own in presenting.tests("english-tests", english, names))
