"""Which real alternative rewrites the rule takes for mere style: python -m benchmarks.style_rule DATA_FOLDER

The folder has cherrant/demo.ref.m2.char, cs2w/{train,val}.jsonl and elderly-pairs/*.jsonl. Only the comparison of the
texts is measured: in a project the labels must agree too, and no check may speak. --read prints the pairs that pass.
"""

import json
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

from annotation.text.style import differ_only_in_style
from corpus.text.characters import content
from evaluation.metrics import m2

Pair = tuple[str, str]


def rows_of(paths: Iterable[Path]) -> list[dict[str, Any]]:
    return [json.loads(line) for path in sorted(paths) for line in path.read_text("utf-8").split("\n") if line]


def pairs_among(groups: Iterable[Iterable[str]]) -> Iterator[Pair]:
    for texts in groups:
        yield from combinations(sorted(set(texts)), 2)


def sets_of_pairs(folder: Path) -> dict[str, Iterable[Pair]]:
    blocks = m2.read((folder / "cherrant" / "demo.ref.m2.char").read_text("utf-8"))
    cs2w = rows_of((folder / "cs2w").glob("*.jsonl"))
    rewrites_by_sentence = defaultdict(list)
    for row in cs2w:
        rewrites_by_sentence[row["content"]].append(row["ref"])
    elderly = rows_of((folder / "elderly-pairs").glob("*.jsonl"))
    return {
        "MuCGEC: two references of one sentence": pairs_among([text for text, _ in b.targets()] for b in blocks),
        "CS2W: two rewrites of one sentence": pairs_among(rewrites_by_sentence.values()),
        "CS2W: a sentence and its correction": pairs_among((row["content"], row["ref"]) for row in cs2w),
        "IUfA: a sentence and its rewrite": pairs_among((r["origin_content"], r["formal_content"]) for r in elderly),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--read", action="store_true")
    arguments = parser.parse_args()
    print("| Pairs | That differ | Only in punctuation | Taken for style | Of those, with other words |")
    for name, found in sets_of_pairs(arguments.folder).items():
        pairs = list(found)
        same_words = {(first, second) for first, second in pairs if content(first) == content(second)}
        passed = [pair for pair in pairs if differ_only_in_style(*pair)]
        print(f"| {name} | {len(pairs):,} | {len(same_words)} | {len(passed)} | {len(set(passed) - same_words)} |")
        if arguments.read:
            for first, second in passed:
                print(f"    {first}\n    {second}\n")


if __name__ == "__main__":
    main()
