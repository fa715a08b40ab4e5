import json
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from corpus.base.errors import Refusal
from corpus.management import base
from corpus.text.decoding import read_bytes
from evaluation.management import output
from evaluation.metrics import files, presenting
from evaluation.metrics.comparison import Comparison, load_bleurt
from evaluation.metrics.scores import Gold, Output


class Command(base.Command):
    help = "Score predictions against references, row by row, beside copying the input. Needs no project."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gold", type=Path, help="a table, JSON or M2 with the spoken texts and their references")
        parser.add_argument("predictions", type=Path, nargs="+", help="the same, or plain lines; several are compared")
        parser.add_argument("--source", type=Path, metavar="FILE", help="the spoken texts, where GOLD is plain lines")
        parser.add_argument(
            "--reference", type=Path, action="append", default=[], metavar="FILE", help="further references"
        )
        parser.add_argument("--bleurt", default=settings.BLEURT, metavar="MODEL", help="a hub name or a folder")
        output.add_flags(parser)

    def handle(self, gold: Path, predictions: list[Path], form: str, **options: Any) -> None:
        golds = _golds(gold, options["source"], options["reference"])
        systems = [_outputs(path, golds) for path in predictions]
        known = {code for one in golds for code in one.labels or ()}
        for path, outputs in zip(predictions, systems, strict=True):
            if known and (strange := {code for one in outputs for code in one.labels or ()} - known):
                self.say(f"{path.name}: no reference has these labels, so they are wrong: {', '.join(sorted(strange))}")
        copies = [[Output(one.spoken, frozenset()) for one in golds if one.spoken]] * all(one.spoken for one in golds)
        overall = Comparison(golds, [*systems, *copies], load_bleurt(options["bleurt"])).overall()
        names = [*map(str, predictions), *["copy"] * len(copies)]
        if not copies:
            self.say("Some references have no spoken text, so there is no copy row and no F0.5. See --source.")
        if form != "json":
            self.stdout.write(output.written(presenting.main_tables(overall, names), form))
            self.say("\n".join(f"{key}: {signature}" for key, signature in overall["signatures"].items() if signature))
            return
        first, *others = scores = overall.pop("scores")
        result = {
            "system": first,
            "copy": scores[-1] if copies else None,
            "others": dict(zip(names[1 : len(systems)], others, strict=False)),
        }
        overall["tests"] = [test | {"between": [names[n] for n in test["between"]]} for test in overall["tests"]]
        self.stdout.write(json.dumps(result | overall, ensure_ascii=False, indent=2))


@contextmanager
def _lines(path: Path) -> Iterator[list[files.FileRow]]:
    try:
        yield files.lines_in(path.name, read_bytes(path))
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from refusal


def _outputs(path: Path, golds: list[Gold]) -> list[Output]:
    with _lines(path) as lines:
        return files.outputs_of(lines, golds)


def _golds(path: Path, source: Path | None, references: list[Path]) -> list[Gold]:
    with _lines(path) as lines:
        golds = files.golds_of(lines)
    if source:
        golds = [
            replace(gold, spoken=one.text or None) for gold, one in zip(golds, _outputs(source, golds), strict=True)
        ]
    for further in references:
        pairs = zip(golds, _outputs(further, golds), strict=True)
        golds = [
            replace(gold, references=[*gold.references, one.text], edits=None) if one.text else gold
            for gold, one in pairs
        ]
    return golds
