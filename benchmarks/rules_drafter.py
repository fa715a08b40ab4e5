"""Scores the rules drafter on a CS2W file: python -m benchmarks.rules_drafter val.jsonl"""

import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from rapidfuzz.distance import LCSseq

from corpus import formats
from corpus.context import Context
from corpus.schemes import shipped
from llm_jobs.drafters.rules import RulesDrafter


def mean_rouge_l(outputs: Sequence[str], references: Sequence[str]) -> float:
    """Mean F1 of the longest common subsequence of characters."""
    pairs = zip(outputs, references, strict=True)
    return fmean(2 * LCSseq.similarity(output, ref) / (len(output) + len(ref)) for output, ref in pairs)


def scores(path: Path) -> dict[str, float]:
    records = formats.read(path.name, path.read_bytes()).records
    spoken = [record.spoken_text for record in records if record.answer]
    references = [record.answer.written_text for record in records if record.answer]
    drafts = [RulesDrafter().draft(Context(text), shipped("cs2w")).written_text for text in spoken]
    return {"copy": mean_rouge_l(spoken, references), "rules": mean_rouge_l(drafts, references)}


if __name__ == "__main__":
    for system, score in scores(Path(sys.argv[1])).items():
        print(f"{system}\t{score:.4f}")
