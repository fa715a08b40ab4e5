"""ROUGE on characters. White space is no character, and of several references the nearest counts."""

from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import LCSseq


def characters(text: str) -> str:
    return "".join(text.split())


def rouge_1(output: str, references: Sequence[str]) -> float:
    own = characters(output)
    return max(_f1((Counter(own) & Counter(other)).total(), own, other) for other in map(characters, references))


def rouge_l(output: str, references: Sequence[str]) -> float:
    own = characters(output)
    return max(_f1(LCSseq.similarity(own, other), own, other) for other in map(characters, references))


def _f1(shared: int, output: str, reference: str) -> float:
    return 2 * shared / (len(output) + len(reference)) if shared else 0.0
