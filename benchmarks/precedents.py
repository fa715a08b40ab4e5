"""How often real rewrites go against each other: python -m benchmarks.precedents FOLDER [--show]

FOLDER has the elderly speakers' pairs. Each published rewrite stands for a ruling that rejected the `rules` draft,
and all the others for finals. The rules for what is alike were written on these pairs, so they are not held out.
"""

import json
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from annotation.text import precedents
from corpus.text import schemes
from corpus.text.context import Context
from llm_jobs.drafters.rules import RulesDrafter

MARGIN = 8  # characters


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print what is found")
    arguments = parser.parse_args()
    pairs = [
        (row["origin_content"], row["formal_content"])
        for path in sorted(arguments.folder.glob("*.jsonl"))
        for row in map(json.loads, path.read_bytes().splitlines())
    ]
    counts = []
    for spoken, ruled in pairs:
        (draft,) = RulesDrafter().draft([Context(spoken)], schemes.shipped("coas2w"))
        found = {}
        for point in precedents.word_points(spoken, [ruled], [draft.written_text]):
            for other, final in pairs:
                if other != spoken and (place := point.conflict_in(other, final)):
                    found[other] = (point, other[max(place[0] - MARGIN, 0) : place[1] + MARGIN])
        counts.append(len(found))
        for point, quote in found.values() if arguments.show else ():
            print(point.phrases[0], point.ruled.change, point.ruled.replacement, quote, sep="\t")
    lists = [count for count in counts if count]
    print(f"{len(lists)} of {len(counts)} rulings have some among {len(pairs)} finals: {median(lists):g} at the median")


if __name__ == "__main__":
    main()
