"""The sentences that the features are timed on, and the project that is made of them."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

import rjieba

from benchmarks import corpora
from benchmarks.corpora import ANNOTATORS, Row

DOCUMENT_SIZE = 50
SMALLEST_SIZE = 500
# The label of the default scheme that stands for each of CS2W's counts.
LABELS = {"grammatical_error_num": 1, "asr_error_num": 2, "colloquial_word_num": 3, "disfluency_num": 4}

T = TypeVar("T")


@dataclass(frozen=True)
class Texts:
    origin: str
    pairs: list[Row]  # with spoken_text, written_text and error_type
    speech: list[str]  # sentences that nobody has rewritten
    clips: list[Path]  # a few seconds of a voice each

    def repeats_at(self, size: int) -> bool:
        return size // 2 > min(len(self.pairs), len(self.speech))

    def spoken(self, count: int) -> list[str]:
        return list(islice(_shuffled_again_and_again(self.speech), count))

    def finals(self, count: int) -> Iterator[Row]:
        for number, pair in enumerate(islice(_shuffled_again_and_again(self.pairs), count)):
            document = number // DOCUMENT_SIZE
            yield pair | {"document": f"甲{document}", "id": number, "annotator": f"sample-a{document % ANNOTATORS}"}

    def undrafted(self, count: int) -> Iterator[Row]:
        for number, text in enumerate(self.spoken(count)):
            yield {"document": f"乙{number // DOCUMENT_SIZE}", "id": number, "spoken_text": text}

    def project(self, size: int) -> Iterator[Row]:
        """The first half is reviewed, and every tenth of its documents twice. The second half has drafts."""
        for row in self.finals(size // 2):
            yield row
            if row["id"] // DOCUMENT_SIZE % 10 == 0:
                disagrees = row["id"] % 3 == 0
                answer = {"written_text": "据说" + row["written_text"], "error_type": [1]} if disagrees else {}
                yield row | answer | {"annotator": "sample-b"}
        for row in self.undrafted(size - size // 2):
            yield row | {"written_text": row["spoken_text"], "error_type": []}

    def word(self, length: int, share: float) -> str:
        """Of the words that even the smallest project's finals keep, the one nearest to that share of the pairs."""
        kept = {
            word
            for row in self.finals(SMALLEST_SIZE // 2)
            if row["annotator"] != "sample-a0"
            for word in rjieba.cut(row["spoken_text"])
            if len(word) == length and word.isalpha() and word in row["written_text"]
        }
        return min(sorted(kept), key=lambda word: abs(self._pairs_by_word[word] / len(self.pairs) - share))

    @cached_property
    def _pairs_by_word(self) -> Counter[str]:
        return Counter(word for pair in self.pairs for word in set(rjieba.cut(pair["spoken_text"])))


def _shuffled_again_and_again(items: list[T]) -> Iterator[T]:
    chance = random.Random(1)
    while True:
        yield from chance.sample(items, len(items))


def real(folder: Path) -> Texts:
    pairs = []
    for name in ("train.jsonl", "val.jsonl"):
        for line in (folder / "cs2w" / name).read_bytes().splitlines():
            row = json.loads(line)
            labels = [label for key, label in LABELS.items() if row[key]]
            written = row["ref"] or row["content"]
            pairs.append({"spoken_text": row["content"], "written_text": written, "error_type": labels})
    lines = (folder / "seniortalk/dev/text").read_text("utf-8").splitlines()
    speech = [text for line in lines if (text := line.partition(" ")[2].strip())]
    origin = f"{len(pairs):,} pairs of CS2W and {len(speech):,} sentences of SeniorTalk"
    return Texts(origin, pairs, speech, sorted((folder / "speech").glob("*.wav")))


def model_written(size: int) -> Texts:
    rows = list(corpora.rows(range(size + 1)))
    pairs = [{key: row[key] for key in ("spoken_text", "written_text", "error_type")} for row in rows[::2]]
    speech = [row["spoken_text"] for row in rows[1::2]]
    return Texts("words of the model-written sample in a random order", pairs, speech, [])
