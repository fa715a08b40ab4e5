"""Scores an experiment's stored predictions."""

from typing import Any

from evaluation.metrics.base import BleurtModel
from evaluation.metrics.comparison import Comparison
from evaluation.metrics.sentences import Output, Reference
from evaluation.models import Experiment, Item, Prediction, System


def results(experiment: Experiment, bleurt: BleurtModel | None) -> dict[str, Any]:
    """What the experiment stores, and what the API and `chengwen evaluate --json` give."""
    items = list(experiment.items.order_by("pk"))
    predictions = {system: list(system.predictions.order_by("item")) for system in experiment.systems.all()}
    # The reference is a system only so that it is translated too.
    outputs = [
        [Output(row.written_text, label_set(row)) for row in rows]
        for system, rows in predictions.items()
        if system.kind != System.Kind.REFERENCE
    ]
    references = [Reference(item.spoken_text, item.references, label_set(item)) for item in items]
    comparison = Comparison(references, outputs, bleurt)
    scores = {"overall": comparison.overall(), "by_label": comparison.by_label(), "by_count": comparison.by_count()}
    if pairs := experiment.design["pairs"]:
        names = [system.name for system in predictions]
        scores["gains"] = comparison.gains([[names.index(name) for name in pair] for pair in pairs])
    if experiment.design["translator"]:
        english = [Reference(None, [item.english]) for item in items]
        translations = [[Output(row.translation or "") for row in rows] for rows in predictions.values()]
        scores["english"] = Comparison(english, translations, bleurt, english=True).overall()
    return scores


def label_set(row: Item | Prediction) -> frozenset[str] | None:
    return None if row.labels is None else frozenset(row.labels)
