"""Made-up corpora of any size: the words of the model-written sample, in a seeded random order."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rjieba

SAMPLE = Path(__file__).parents[1] / "chengwen/demo/samples/model-written-sample.jsonl"
SAID = "".join(json.loads(line)["spoken_text"] for line in SAMPLE.read_bytes().splitlines())
WORDS = [word for word in rjieba.cut(SAID) if word.isalnum()]
NEEDLE = "熊猫"  # in one sentence in a hundred
DOCUMENT_SIZE, FILE_SIZE, ANNOTATORS = 40, 100_000, 10


def rows(numbers: range, reviewed: int = 0, drafted: bool = True) -> Iterator[dict[str, Any]]:
    """The sentences before number `reviewed` have a review, and every tenth of their documents has two."""
    for number in numbers:
        dice, document = random.Random(number), number // DOCUMENT_SIZE
        words = [*dice.choices(WORDS, k=14), NEEDLE * (number % 100 == 0), "。"]
        row = {"document": document, "id": number, "spoken_text": "嗯" + "".join(words)}
        answer = {"written_text": "".join(words), "error_type": [4]}
        if number >= reviewed:
            yield row | answer if drafted else row
            continue
        yield row | answer | {"annotator": f"sample-a{document % ANNOTATORS}"}
        if document % 10 == 0:
            other = {"written_text": "".join(words[1:]), "error_type": [1, 4]} if dice.random() < 0.3 else answer
            yield row | other | {"annotator": f"sample-b{document // 10 % ANNOTATORS}"}


def lines(found: Iterator[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in found).encode()


def write(folder: Path, sentences: int) -> list[Path]:
    """The first half is reviewed, and the second has drafts."""
    paths = []
    for start in range(0, sentences, FILE_SIZE):
        paths.append(folder / f"talks-{start}.jsonl")
        paths[-1].write_bytes(lines(rows(range(start, min(start + FILE_SIZE, sentences)), sentences // 2)))
    return paths
