"""What a training process is given in the model's folder, and how it reports its progress.

Trained models keep these files, so the keys, the methods' names and the stages' names never change.
"""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, with_config

from corpus.text import schemes
from corpus.text.records import Answer
from corpus.text.schemes import Scheme

TAGGER = "tagger"
LORA = "lora"
SEQ2SEQ = "seq2seq"
METHODS = (TAGGER, LORA, SEQ2SEQ)

NETWORK_STAGE = "network"  # fine-tuning a pretrained model
TUNING_STAGE = "tuning"  # the CRFs, on a part of the examples, to tune the thresholds on the rest
CRF_STAGE = "light"  # the CRFs, on all examples

TASK_FILE = "task.json"
EXAMPLES_FILE = "examples.jsonl"
CHECKPOINTS = "checkpoints"

# Is given the stage, the steps done in it, the steps that it has, and the loss.
ReportProgress = Callable[[str, int, int, float], None]


@dataclass(frozen=True, slots=True)
class Settings:
    epochs: float
    batch_size: int
    accumulation: int
    learning_rate: float
    steps: int = 0  # if set, it takes the place of epochs
    rank: int = 8
    alpha: int = 32
    dropout: float = 0.1
    seed: int = 0
    trust_remote_code: bool = False


SETTINGS_JSON = TypeAdapter(Settings)
DEFAULTS = {
    TAGGER: Settings(epochs=3, batch_size=16, accumulation=1, learning_rate=6e-5),
    LORA: Settings(epochs=3, batch_size=4, accumulation=4, learning_rate=5e-5),  # COAS2W Table 12
    SEQ2SEQ: Settings(epochs=5, batch_size=16, accumulation=1, learning_rate=5e-5),
}


@with_config(alias_generator=lambda name: "tags" if name == "labels" else name)  # The answer's labels have that key.
@dataclass(frozen=True, slots=True)
class TrainingExample:
    spoken: str
    answer: Answer
    messages: Sequence[dict[str, str]] = ()  # for a model that is prompted; the last one is the reply


_EXAMPLE_JSON = TypeAdapter(TrainingExample)


class _TaskFile(BaseModel):
    method: str
    base: str
    scheme: dict[str, Any]
    settings: Settings


@dataclass(frozen=True)
class TrainingTask:
    folder: Path
    method: str
    base: str  # the pretrained model, if any
    scheme: Scheme
    settings: Settings = DEFAULTS[TAGGER]

    def save(self, examples: Sequence[TrainingExample]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        scheme = schemes.to_json(self.scheme)
        stored = _TaskFile(method=self.method, base=self.base, scheme=scheme, settings=self.settings)
        write_json(self.folder / TASK_FILE, stored.model_dump())
        with (self.folder / EXAMPLES_FILE).open("wb") as file:
            file.writelines(_EXAMPLE_JSON.dump_json(example, by_alias=True) + b"\n" for example in examples)

    @classmethod
    def load(cls, folder: Path) -> "TrainingTask":
        stored = _TaskFile.model_validate(read_json(folder / TASK_FILE))
        scheme = schemes.from_json(stored.scheme, stored.scheme["name"])
        return cls(folder, stored.method, stored.base, scheme, stored.settings)

    def examples(self) -> list[TrainingExample]:
        with (self.folder / EXAMPLES_FILE).open("rb") as file:
            return [_EXAMPLE_JSON.validate_json(line) for line in file]


def shuffled(examples: Sequence[TrainingExample], seed: int) -> list[TrainingExample]:
    return random.Random(seed).sample(examples, len(examples))


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
