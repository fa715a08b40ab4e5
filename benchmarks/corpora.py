"""Made-up corpora of any size: the words of the model-written sample, in a seeded random order."""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import rjieba

SAMPLE = Path(__file__).parent / "model-written-sample.jsonl"
SAMPLE_ROWS = [json.loads(line) for line in SAMPLE.read_bytes().splitlines()]
SAMPLE_TEXT = "".join(row["spoken_text"] for row in SAMPLE_ROWS)
WORDS = [word for word in rjieba.cut(SAMPLE_TEXT) if word.isalnum()]
RARE_WORD = "熊猫"  # in one sentence in a hundred
DOCUMENT_SIZE = 40
FILE_SIZE = 100_000
ANNOTATORS = 10

Row = dict[str, Any]


def rows(numbers: range, reviewed: int = 0, drafted: bool = True) -> Iterator[Row]:
    """The sentences before number `reviewed` have a review, and every tenth of their documents has two."""
    for number in numbers:
        rng = random.Random(number)
        document = number // DOCUMENT_SIZE
        words = rng.choices(WORDS, k=14)
        if number % 100 == 0:
            words.append(RARE_WORD)
        words.append("。")
        sentence = {"document": document, "id": number, "spoken_text": "嗯" + "".join(words)}
        answer = {"written_text": "".join(words), "error_type": [4]}
        if number < reviewed:
            yield sentence | answer | {"annotator": f"sample-a{document % ANNOTATORS}"}
            if document % 10 == 0:
                if rng.random() < 0.3:  # the second reviewer disagrees
                    answer = {"written_text": "".join(words[1:]), "error_type": [1, 4]}
                yield sentence | answer | {"annotator": f"sample-b{document // 10 % ANNOTATORS}"}
        elif drafted:
            yield sentence | answer
        else:
            yield sentence


def jsonl(records: Iterable[Row]) -> bytes:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write(folder: Path, sentences: int) -> list[Path]:
    """The first half is reviewed, and the second has drafts."""
    paths = []
    for start in range(0, sentences, FILE_SIZE):
        numbers = range(start, min(start + FILE_SIZE, sentences))
        path = folder / f"talks-{start}.jsonl"
        path.write_bytes(jsonl(rows(numbers, reviewed=sentences // 2)))
        paths.append(path)
    return paths
