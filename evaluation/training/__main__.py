"""The training process. It writes one JSON list to a line of standard output: a progress report, or a refusal's
message alone. So it ends with a broken pipe if the job that started it has gone."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from corpus.base.errors import Refusal
from evaluation.training.task import LORA, SEQ2SEQ, TAGGER, TrainingTask

# The module that trains by each method. Only the one in use is imported, since two of them need torch.
TRAINERS = {
    TAGGER: "evaluation.training.tagger",
    LORA: "evaluation.training.lora",
    SEQ2SEQ: "evaluation.training.seq2seq",
}


def main(folder: Path) -> None:
    pipe = sys.stdout
    sys.stdout = sys.stderr  # What libraries print goes to the log.

    def send(*message: Any) -> None:
        print(json.dumps(message), file=pipe, flush=True)

    task = TrainingTask.load(folder)
    with FileLock(folder / "lock"):
        try:
            import_module(TRAINERS[task.method]).train(task, task.examples(), send)
        except Refusal as refusal:
            send(str(refusal))
            sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
