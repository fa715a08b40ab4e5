"""Trains the tagger on one CS2W file, and scores it on another: python -m benchmarks.tagger train.jsonl val.jsonl"""

import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import formats
from corpus.text.context import Context
from corpus.text.schemes import shipped
from evaluation.metrics.scores import Scorer
from evaluation.metrics.sentences import Output, Reference, copy_baseline
from evaluation.training import tagger
from evaluation.training.task import TAGGER, TrainingExample, TrainingTask, shuffled
from llm_jobs.drafters.config import DrafterConfig, LocalDrafter
from llm_jobs.drafters.rules import RulesDrafter

METRICS = ("rouge_l", "bleu", "f0_5_fixed", "f0_5", "precision", "recall", "f0_5_char", "joint_accuracy")


def examples_in(path: Path) -> list[TrainingExample]:
    records = formats.read(path.name, path.read_bytes()).records
    return [TrainingExample(record.spoken_text, record.answer) for record in records if record.answer]


def show(name: str, drafter: LocalDrafter | None, test: Sequence[TrainingExample], seconds: float = 0) -> None:
    references = [Reference.of(example.spoken, example.answer) for example in test]
    scorer = Scorer(references)
    if drafter:
        drafts = drafter.draft([Context(example.spoken) for example in test], shipped("cs2w"))
        scores = scorer.score([Output.of(draft) for draft in drafts]).summary()
    else:
        scores = scorer.score(copy_baseline(references)).summary()
    low, high = scores["intervals"]["rouge_l"]
    cells = [f"{scores[metric]:.4f}" for metric in METRICS]
    print(name, *cells, f"{low:.4f}-{high:.4f}", f"{seconds:.0f}", sep="\t", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--base", default="", help="an encoder, such as google-bert/bert-base-chinese")
    parser.add_argument("--sizes", type=int, nargs="*", default=[200, 500, 1000, 2000], help="for the learning curve")
    arguments = parser.parse_args()
    train = examples_in(arguments.train)
    test = examples_in(arguments.test)
    print("system", *METRICS, "rouge_l interval", "seconds", sep="\t")
    show("copy", None, test)
    show("rules", RulesDrafter(), test)
    for size in [*arguments.sizes, len(train)]:
        with TemporaryDirectory() as folder:
            task = TrainingTask(Path(folder), TAGGER, arguments.base, shipped("cs2w"))
            began = time.monotonic()
            task.save(shuffled(train, 0)[:size] if size < len(train) else train)
            tagger.train(task, task.examples(), lambda *_progress: None)
            seconds = time.monotonic() - began
            show(f"tagger {size}", tagger.TaggerDrafter(DrafterConfig("", TAGGER, folder=folder)), test, seconds)


if __name__ == "__main__":
    main()
