"""An experiment's references and predictions, as files that `chengwen score` reads."""

import re
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from typing import Any

from annotation import gate
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.formats import archives
from corpus.formats.datasets.json_values import json_line
from corpus.models import Project
from evaluation.models import Experiment, Item, System
from evaluation.releases import withholding

REFERENCES_FILE = "references.jsonl"
LONGEST_NAME = 60


def as_zip(experiment: Experiment) -> Iterator[bytes]:
    """Raises Withheld with its release, and Conflict until it is done."""
    withholding.require_not_withheld(experiment.release)
    if experiment.results is None:
        raise Conflict(_("The predictions can be downloaded once the experiment is done."))
    return archives.stream(_files(experiment))


def _files(experiment: Experiment) -> Iterator[tuple[str, BytesIO]]:
    project = experiment.release.project
    items = experiment.items.order_by("pk").in_bulk()
    yield REFERENCES_FILE, _as_file(map(_reference_row, items.values()))
    for number, system in enumerate(experiment.systems.all(), 1):
        yield _file_name(number, system), _as_file(_prediction_rows(project, system, items))


def _file_name(number: int, system: System) -> str:
    """Numbered as in the tables, since two names may differ only in what a file's name cannot hold."""
    name = re.sub(r"\W+", "-", system.name)[:LONGEST_NAME].strip("-") or "system"
    return f"predictions/{number:02}-{name}.jsonl"


def _as_file(rows: Iterable[dict[str, Any]]) -> BytesIO:
    return BytesIO("".join(map(json_line, rows)).encode())


def _reference_row(item: Item) -> dict[str, Any]:
    row = {"id": item.name, "spoken_text": item.spoken_text, "references": item.references, "error_type": item.labels}
    if item.english:
        row["english"] = item.english
    return row


def _prediction_rows(project: Project, system: System, items: Mapping[int, Item]) -> Iterator[dict[str, Any]]:
    for prediction in system.predictions.order_by("item"):
        item = items[prediction.item_id]
        # A model may have copied from the guideline, which may quote a document that the release does not hold.
        text = gate.remark(project, prediction.written_text, beside="\n".join([item.spoken_text, *item.references]))
        row = {"id": item.name, "spoken_text": item.spoken_text, "prediction": text, "error_type": prediction.labels}
        if prediction.translation is not None:
            row["translation"] = prediction.translation
        yield row
