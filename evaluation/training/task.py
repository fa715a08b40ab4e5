"""What a training process is given, and how it tells of its progress. Both go through the model's folder."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from corpus import schemes
from corpus.records import Answer, Tag
from corpus.schemes import Scheme

TAGGER, LORA, SEQ2SEQ = METHODS = ("tagger", "lora", "seq2seq")
TASK_FILE, EXAMPLES_FILE, CHECKPOINTS = "task.json", "examples.jsonl", "checkpoints"

# The stage, the steps done and due in it, and the loss.
Report = Callable[[str, int, int, float], None]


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


DEFAULTS = {
    TAGGER: Settings(epochs=3, batch_size=16, accumulation=1, learning_rate=6e-5),
    LORA: Settings(epochs=3, batch_size=4, accumulation=4, learning_rate=5e-5),  # COAS2W Table 12
    SEQ2SEQ: Settings(epochs=5, batch_size=16, accumulation=1, learning_rate=5e-5),
}


@dataclass(frozen=True, slots=True)
class Example:
    spoken: str
    answer: Answer
    messages: Sequence[dict[str, str]] = ()  # for a model that is prompted; the last one is the reply


@dataclass(frozen=True)
class Task:
    folder: Path
    method: str
    base: str
    scheme: Scheme
    settings: Settings = field(default=DEFAULTS[TAGGER])

    def save(self, examples: Sequence[Example]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        own = {"method": self.method, "base": self.base, "scheme": schemes.to_json(self.scheme)}
        write_json(self.folder / TASK_FILE, own | {"settings": asdict(self.settings)})
        with (self.folder / EXAMPLES_FILE).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(asdict(example), ensure_ascii=False) + "\n" for example in examples)

    @classmethod
    def load(cls, folder: Path) -> "Task":
        own = read_json(folder / TASK_FILE)
        scheme = schemes.from_json(own["scheme"], own["scheme"]["name"])
        return cls(folder, own["method"], own["base"], scheme, Settings(**own["settings"]))

    def examples(self) -> list[Example]:
        with (self.folder / EXAMPLES_FILE).open(encoding="utf-8") as file:
            rows = list(map(json.loads, file))
        answers = (
            replace(Answer(**row["answer"]), tags=tuple(Tag(**t) for t in row["answer"]["tags"])) for row in rows
        )
        return [Example(row["spoken"], answer, row["messages"]) for row, answer in zip(rows, answers, strict=True)]


def shuffled(examples: Sequence[Example], seed: int) -> list[Example]:
    return random.Random(seed).sample(examples, len(examples))


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
