"""Times the Corpus pages on real sentences: python -m benchmarks.corpus_pages CS2W_FOLDER 1000 100000 [--postgres URL]

The folder has CS2W's train.jsonl and val.jsonl. Their 6,513 pairs are drawn again and again to reach a size, and are
put into documents with made-up details.
"""

import json
import random
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import corpora
from benchmarks.figures import cell, markdown_table, timed
from benchmarks.installation import PROJECT, PROJECT_NAME, Admin, installed

PAGE_LOADS = 3
# The label of the default scheme that stands for each of CS2W's counts.
LABELS = {"grammatical_error_num": 1, "asr_error_num": 2, "colloquial_word_num": 3, "disfluency_num": 4}
STORED = {"Statistics": "/documents/statistics/?", "Edits": "/corpus/edits/?", "Label rates": "/corpus/label-rates/?"}
SEARCHES = {
    "Examples of an edit": "/corpus/edits/?kind=delete&old=嗯",
    "Concordance of 北京": "/corpus/concordance/?q=北京",
    "Concordance of 那个": "/corpus/concordance/?q=那个",
    "Concordance of 的, sorted": "/corpus/concordance/?q=的&sort=left",
    "Concordance of a regular expression": r"/corpus/concordance/?q=(\w{2})\1&regex=1",
    "Download of 那个": "/corpus/concordance/?q=那个&format=csv",
}


def rows(folder: Path, size: int) -> Iterator[corpora.Row]:
    lines = [line for name in ("train.jsonl", "val.jsonl") for line in (folder / name).read_bytes().splitlines()]
    for number, line in enumerate(random.Random(1).choices(lines, k=size)):
        pair = json.loads(line)
        document = number // corpora.DOCUMENT_SIZE
        yield {
            "document": f"访谈{document}",
            "split": "train" if document % 5 else "test",
            "spoken_text": pair["content"],
            "written_text": pair["ref"] or pair["content"],
            "error_type": [label for key, label in LABELS.items() if pair[key]],
        }


def details(size: int) -> str:
    lines = ["document,age,gender,region,topics"]
    for number in range(size // corpora.DOCUMENT_SIZE):
        lines.append(f"访谈{number},{65 + number % 27},{'男女'[number % 2]},地区{number % 7},话题{number % 11}")
    return "\n".join(lines)


def measure(folder: Path, size: int, postgres: str) -> dict[str, float]:
    figures = {}
    with installed(postgres) as site:
        site.run("project", "create", PROJECT_NAME)
        (site.home / "pairs.jsonl").write_bytes(corpora.jsonl(rows(folder, size)))
        (site.home / "details.csv").write_text(details(size), "utf-8")
        site.run("import", PROJECT_NAME, site.home / "pairs.jsonl", "--as", "final")
        site.run("describe", PROJECT_NAME, site.home / "details.csv")
        site.run("export", PROJECT_NAME, "--out", site.home / "out")
        site.serve()
        admin = Admin(site)
        for population, query in (("Finals", ""), ("Release", "&release=v1")):
            for title, page in STORED.items():
                admin.call("GET", PROJECT + page + query)
                figures[f"{population}: {title}, its job, s"] = timed(site.wait_for_jobs)
            for title, page in (STORED | SEARCHES).items():
                load_times = [timed(admin.call, "GET", PROJECT + page + query) for _ in range(PAGE_LOADS)]
                figures[f"{population}: {title}, ms"] = 1000 * median(load_times)
    return figures


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    arguments = parser.parse_args()
    columns = [measure(arguments.folder, size, arguments.postgres) for size in arguments.sizes]
    headers = ["Sentences"] + [f"{size:,}" for size in arguments.sizes]
    print(markdown_table(headers, [[title] + [cell(figures[title]) for figures in columns] for title in columns[0]]))


if __name__ == "__main__":
    main()
