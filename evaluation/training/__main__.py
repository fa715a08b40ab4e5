"""The training process. It tells of its progress on standard output, one JSON line at a time, and so ends with a
broken pipe if the job that started it has gone."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from corpus.base.errors import Refusal
from evaluation.training.task import LORA, SEQ2SEQ, TAGGER, Task

# The module that trains by each method. Only the one in use is imported, since two of them need torch.
TRAINERS = {
    TAGGER: "evaluation.training.tagger",
    LORA: "evaluation.training.lora",
    SEQ2SEQ: "evaluation.training.seq2seq",
}

if __name__ == "__main__":
    channel, sys.stdout = sys.stdout, sys.stderr  # libraries print too

    def tell(*message: Any) -> None:
        print(json.dumps(message), file=channel, flush=True)

    task = Task.load(Path(sys.argv[1]))
    with FileLock(task.folder / "lock"):
        try:
            import_module(TRAINERS[task.method]).train(task, task.examples(), tell)
        except Refusal as refusal:
            tell(str(refusal))
            sys.exit(1)
