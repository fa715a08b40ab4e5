"""The light tagger's models: what to delete, its label, which rules fire, a sentence's labels."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pycrfsuite

from annotation.text.edits import edits
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import AppliedLabel
from corpus.text.schemes import Scheme
from evaluation.training.features import Features
from evaluation.training.tagging import KEEP, Chances, Rules, Use
from evaluation.training.task import Example, Report

ITERATIONS = 60
WORTH_NAMING = 0.3
YES, NO = "1", "0"

Items = Sequence[Sequence[str]]


class Model:
    """One CRFsuite file. It may be missing, where there was nothing to learn."""

    def __init__(self, path: Path) -> None:
        self.tagger = pycrfsuite.Tagger()
        self.data = path.read_bytes() if path.exists() else b""  # CRFsuite reads this very buffer
        self.tags: list[str] = []
        if self.data:
            self.tagger.open_inmemory(self.data)
            self.tags = self.tagger.labels()

    def chances(self, items: Items) -> list[dict[str, float]]:
        if self.tags:
            self.tagger.set(items)
        return [{tag: self.tagger.marginal(tag, at) for tag in self.tags} for at in range(len(items))]

    def yes(self, clues: Sequence[str]) -> float:
        return self.chances([clues])[0].get(YES, 0.0)


class _Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    report: Any = None

    def on_iteration(self, _log: str, info: dict[str, Any]) -> None:
        if self.report:
            self.report(info["num"], info["loss"])

    on_start = on_featgen_progress = on_featgen_end = on_prepared = lambda *_arguments: None
    on_prepare_error = on_optimization_end = on_end = on_start


def _fit(
    path: Path, sequences: Iterable[tuple[Items, Sequence[str]]], options: dict[str, float], report: Any = None
) -> None:
    """A finished file is a checkpoint: it is not trained again."""
    if path.exists():
        return
    trainer = _Trainer(params={"max_iterations": ITERATIONS} | options, verbose=True)
    count = 0
    for items, tags in sequences:
        trainer.append(items, tags)
        count += 1
    if count:
        trainer.report = report and (lambda step, loss: report(step, loss / count))
        scratch = path.with_suffix(".part")
        scratch.unlink(missing_ok=True)
        with chdir(path.parent):  # on Windows, CRFsuite opens only ASCII paths
            trainer.train(scratch.name)
        if not _is_whole(scratch):
            raise Refusal(_("The model could not be saved. Check that the disk has room."))
        scratch.replace(path)


def _is_whole(model: Path) -> bool:
    """CRFsuite reports no failure to open or write its file. Its header gives the file's size and where its last
    section begins."""
    data = model.read_bytes() if model.exists() else b""
    size, last_section = (int.from_bytes(data[at : at + 4], "little") for at in (4, 44))
    return size == len(data) and data.startswith(b"AFRF", last_section)


@dataclass(frozen=True, slots=True)
class Lesson:
    clues: Features
    tags: list[str]
    uses: set[Use]


class CrfTagger:
    def __init__(self, folder: Path, rules: Rules) -> None:
        self.rules = rules
        self.deleting, self.naming, self.firing = (
            Model(folder / f"{name}.crf") for name in ("delete", "name", "rules")
        )

    @classmethod
    def trained(cls, folder: Path, rules: Rules, lessons: Sequence[Lesson], report: Report, stage: str) -> "CrfTagger":
        folder.mkdir(parents=True, exist_ok=True)
        chains = ((one.clues.of_characters, _with_edges([tag != KEEP for tag in one.tags])) for one in lessons)
        # Few sentences cannot overcome a strong prior.
        weight = min(len(lessons) / 2_000, 1)
        options = {"c1": weight, "c2": 0.2 + 6 * weight, "feature.minfreq": 2}
        _fit(folder / "delete.crf", chains, options, lambda step, loss: report(stage, step, ITERATIONS, loss))
        runs = (
            (one.clues.of_characters[run], one.tags[run])
            for one in lessons
            for run in _runs([t != KEEP for t in one.tags])
        )
        _fit(folder / "name.crf", runs, {"c2": 0.2 + 3 * weight, "feature.minfreq": 2, "max_iterations": 25})
        cases = (
            ([_of_use(one.clues, rules, use)], [YES if use in one.uses else NO])
            for one in lessons
            for use in rules.possible(one.clues.text)
        )
        _fit(folder / "rules.crf", cases, {"c2": 1})
        return cls(folder, rules)

    def chances(self, clues: Features) -> Chances:
        items = clues.of_characters
        deleted = [sum(chance for tag, chance in own.items() if tag != KEEP) for own in self.deleting.chances(items)]
        labels = [""] * len(items)
        for run in _runs([chance > WORTH_NAMING for chance in deleted]) if self.naming.tags else ():
            labels[run] = [tag[1:] for tag in self.naming.tagger.tag(items[run])]
        uses = {use: self.firing.yes(_of_use(clues, self.rules, use)) for use in self.rules.possible(clues.text)}
        return Chances(deleted, labels, uses)


def _runs(marked: Sequence[bool]) -> Iterator[slice]:
    for is_marked, run in groupby(range(len(marked)), marked.__getitem__):
        if is_marked:
            places = list(run)
            yield slice(places[0], places[-1] + 1)


def _with_edges(deleted: Sequence[bool]) -> list[str]:
    """A deletion's first and last characters have tags of their own: Single, Begin, End, Inside."""
    splits = zip([False, *deleted], deleted, [*deleted[1:], False], strict=False)
    return ["SBEI"[after + 2 * before] if own else KEEP for before, own, after in splits]


def _of_use(clues: Features, rules: Rules, use: Use) -> list[str]:
    rule = rules.rules[use.rule]
    around = list(clues.around(use.at, use.at + len(rule.old)))
    shared = (f"{bool(rule.old)}{clue}" for clue in (*around[-3:], *clues.of_whole))
    return ["", f"{use.rule}", *(f"{use.rule}{clue}" for clue in (*around, *clues.of_whole)), *shared]


class Labeller:
    """Labels on whole sentences, from the words and from the edits that the tagger has made."""

    def __init__(self, folder: Path) -> None:
        self.model = Model(folder / "labels.crf")

    @classmethod
    def trained(cls, folder: Path, examples: Sequence[Example], drafts: Sequence[str], scheme: Scheme) -> "Labeller":
        cases = (
            (
                [[label.code + clue for clue in clues]],
                [YES if AppliedLabel(label.code) in example.answer.labels else NO],
            )
            for example, draft in zip(examples, drafts, strict=True)
            if example.answer.labelled and (clues := list(_of_sentence(example.spoken, draft)))
            for label in scheme.leaves
        )
        _fit(folder / "labels.crf", cases, {"c1": 0.1, "c2": min(0.2 + len(examples) / 400, 5)})
        return cls(folder)

    def labels(self, spoken: str, draft: str, scheme: Scheme) -> tuple[AppliedLabel, ...]:
        clues = list(_of_sentence(spoken, draft))
        return tuple(
            AppliedLabel(label.code) for label in scheme.leaves if self.model.yes([label.code + c for c in clues]) > 0.5
        )


def _of_sentence(spoken: str, draft: str) -> Iterator[str]:
    kinds = {edit.kind for edit in edits(spoken, draft)}
    yield from (
        " ",
        f" n{min(len(spoken) // 6, 10)}",
        f" ,{min(spoken.count('，'), 5)}",
        f" ^{spoken[:2]}",
        f" ${spoken[-3:]}",
    )
    yield from (f" {kind}{kind in kinds}{copy}" for kind in ("delete", "insert", "replace") for copy in range(3))
    yield from dict.fromkeys(f" {spoken[at : at + n]}" for n in (1, 2) for at in range(len(spoken)))
