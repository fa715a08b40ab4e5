"""Trains and reads CRFsuite's model files."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import pycrfsuite

from corpus.base.errors import Refusal
from corpus.base.i18n import _

ITERATIONS = 60
# The tags of a model that is used as a classifier, on sequences of one item.
YES = "1"
NO = "0"

Items = Sequence[Sequence[str]]  # the features of each item of a sequence
ReportLoss = Callable[[int, float], None]  # is given the iteration and its loss


class Model:
    """One CRFsuite file. It may be missing, where there was nothing to learn."""

    def __init__(self, path: Path) -> None:
        self.tagger = pycrfsuite.Tagger()
        self._data = path.read_bytes() if path.exists() else b""  # CRFsuite does not copy it, so it must stay alive.
        self.tags: list[str] = []
        if self._data:
            self.tagger.open_inmemory(self._data)
            self.tags = self.tagger.labels()

    def marginals(self, items: Items) -> list[dict[str, float]]:
        """For each item, the probability of each tag."""
        if self.tags:
            self.tagger.set(items)
        return [{tag: self.tagger.marginal(tag, position) for tag in self.tags} for position in range(len(items))]

    def probability_of_yes(self, features: Sequence[str]) -> float:
        (marginals,) = self.marginals([features])
        return marginals.get(YES, 0.0)


class _Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    """Reports the loss for each sequence, and prints nothing."""

    report: ReportLoss | None = None
    sequence_count = 0

    def on_iteration(self, _log: str, info: dict[str, Any]) -> None:
        if self.report:
            self.report(info["num"], info["loss"] / self.sequence_count)

    def _ignore(self, *_arguments: Any) -> None:
        pass

    on_start = on_featgen_progress = on_featgen_end = on_prepared = _ignore
    on_prepare_error = on_optimization_end = on_end = _ignore


def fit(
    path: Path,
    sequences: Iterable[tuple[Items, Sequence[str]]],
    options: dict[str, float],
    report: ReportLoss | None = None,
) -> None:
    """Each sequence is its items and their tags. A finished file is a checkpoint: it is not trained again."""
    if path.exists():
        return
    trainer = _Trainer(params={"max_iterations": ITERATIONS} | options, verbose=True)
    trainer.report = report
    for items, tags in sequences:
        trainer.append(items, tags)
        trainer.sequence_count += 1
    if not trainer.sequence_count:
        return
    unfinished = path.with_suffix(".part")
    unfinished.unlink(missing_ok=True)
    with chdir(path.parent):  # On Windows, CRFsuite opens only ASCII paths.
        trainer.train(unfinished.name)
    if not _is_complete(unfinished):
        raise Refusal(_("The model could not be saved. Check that the disk has room."))
    unfinished.replace(path)


def _is_complete(path: Path) -> bool:
    """CRFsuite reports no failure to open or write its file. Its header gives the file's size and where its last
    section begins."""
    data = path.read_bytes() if path.exists() else b""
    size = int.from_bytes(data[4:8], "little")
    last_section = int.from_bytes(data[44:48], "little")
    return size == len(data) and data.startswith(b"AFRF", last_section)
