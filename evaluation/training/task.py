"""What a training process is given, and how it tells of its progress. Both go through the model's folder.

Trained models keep these files, so the keys and the methods' names in them never change.
"""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpus.text import schemes
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme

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

    def to_json(self) -> dict[str, Any]:
        return {
            "epochs": self.epochs,
            "batch_size": self.batch_size,
            "accumulation": self.accumulation,
            "learning_rate": self.learning_rate,
            "steps": self.steps,
            "rank": self.rank,
            "alpha": self.alpha,
            "dropout": self.dropout,
            "seed": self.seed,
            "trust_remote_code": self.trust_remote_code,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Settings":
        return cls(
            epochs=stored["epochs"],
            batch_size=stored["batch_size"],
            accumulation=stored["accumulation"],
            learning_rate=stored["learning_rate"],
            steps=stored["steps"],
            rank=stored["rank"],
            alpha=stored["alpha"],
            dropout=stored["dropout"],
            seed=stored["seed"],
            trust_remote_code=stored["trust_remote_code"],
        )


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

    def to_json(self) -> dict[str, Any]:
        labels = [
            {"code": applied.code, "start": applied.start, "end": applied.end, "note": applied.note}
            for applied in self.answer.labels
        ]
        answer = {"written_text": self.answer.written_text, "tags": labels, "labelled": self.answer.labelled}
        return {"spoken": self.spoken, "answer": answer, "messages": self.messages}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Example":
        answer = stored["answer"]
        labels = tuple(
            AppliedLabel(applied["code"], applied["start"], applied["end"], applied["note"])
            for applied in answer["tags"]
        )
        return cls(stored["spoken"], Answer(answer["written_text"], labels, answer["labelled"]), stored["messages"])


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
        write_json(self.folder / TASK_FILE, own | {"settings": self.settings.to_json()})
        with (self.folder / EXAMPLES_FILE).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(example.to_json(), ensure_ascii=False) + "\n" for example in examples)

    @classmethod
    def load(cls, folder: Path) -> "Task":
        own = read_json(folder / TASK_FILE)
        scheme = schemes.from_json(own["scheme"], own["scheme"]["name"])
        return cls(folder, own["method"], own["base"], scheme, Settings.from_json(own["settings"]))

    def examples(self) -> list[Example]:
        with (self.folder / EXAMPLES_FILE).open(encoding="utf-8") as file:
            return [Example.from_json(json.loads(line)) for line in file]


def shuffled(examples: Sequence[Example], seed: int) -> list[Example]:
    return random.Random(seed).sample(examples, len(examples))


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
