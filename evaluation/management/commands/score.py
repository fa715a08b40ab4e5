"""chengwen score: scores files of predictions against a file of references."""

import json
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from corpus.management import base
from corpus.text.decoding import read_bytes
from evaluation.management import output
from evaluation.metrics import files, score_tables
from evaluation.metrics.bleurt import load_bleurt
from evaluation.metrics.comparison import Comparison
from evaluation.metrics.sentences import Output, Reference, copy_baseline


class Command(base.Command):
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
        references = _read_references(gold, options["source"], options["reference"])
        names = [str(path) for path in predictions]
        systems = [_read_outputs(path, references) for path in predictions]
        for path, outputs in zip(predictions, systems, strict=True):
            self._warn_of_unknown_labels(path, outputs, references)
        has_copy = all(reference.spoken for reference in references)
        if has_copy:
            names.append("copy")
            systems.append(copy_baseline(references))
        overall = Comparison(references, systems, load_bleurt(options["bleurt"])).overall()
        if not has_copy:
            self.say("Some references have no spoken text, so there is no copy row and no F0.5. See --source.")
        if form == "json":
            self.stdout.write(json.dumps(_with_names(overall, names, has_copy), ensure_ascii=False, indent=2))
        else:
            self.stdout.write(output.written(score_tables.main_tables(overall, names), form))
            self.say("\n".join(f"{key}: {signature}" for key, signature in overall["signatures"].items() if signature))

    def _warn_of_unknown_labels(self, path: Path, outputs: list[Output], references: list[Reference]) -> None:
        known = {code for reference in references for code in reference.labels or ()}
        unknown = {code for prediction in outputs for code in prediction.labels or ()} - known
        if known and unknown:
            self.say(f"{path.name}: no reference has these labels, so they are wrong: {', '.join(sorted(unknown))}")


def _with_names(overall: dict[str, Any], names: list[str], has_copy: bool) -> dict[str, Any]:
    """The command's JSON, which names the systems where a comparison numbers them."""
    first, *others = overall["scores"]
    copy = None
    if has_copy:
        copy = others.pop()
    return {
        "system": first,
        "copy": copy,
        "others": dict(zip(names[1:], others, strict=False)),
        "n": overall["n"],
        "tests": [test | {"between": [names[index] for index in test["between"]]} for test in overall["tests"]],
        "signatures": overall["signatures"],
    }


def _read_outputs(path: Path, references: list[Reference]) -> list[Output]:
    with files.naming_file(path.name):
        return files.outputs_in(files.read_rows(path.name, read_bytes(path)), references)


def _read_references(path: Path, source_path: Path | None, further_paths: list[Path]) -> list[Reference]:
    with files.naming_file(path.name):
        references = files.references_in(files.read_rows(path.name, read_bytes(path)))
    if source_path:
        for index, source in enumerate(_read_outputs(source_path, references)):
            references[index] = replace(references[index], spoken=source.text or None)
    for further_path in further_paths:
        for index, further in enumerate(_read_outputs(further_path, references)):
            if further.text:
                reference = references[index]
                references[index] = replace(reference, texts=[*reference.texts, further.text], edits=None)
    return references
