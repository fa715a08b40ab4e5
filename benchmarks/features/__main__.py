"""Times every feature, through each way that users reach it, on a small and a large project.

python -m benchmarks.features [DATA_FOLDER] [--sizes 1000 10000] [--only PATTERN] [--postgres URL]
"""

from argparse import ArgumentParser
from pathlib import Path

from benchmarks.features import report, running, texts


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, nargs="?", help="with cs2w, seniortalk and speech; without it, the text is model-written"
    )
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for the features' names")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    arguments = parser.parse_args()
    small_size, large_size = arguments.sizes
    if not texts.SMALLEST_SIZE <= small_size < large_size:
        parser.error(f"the small size must be at least {texts.SMALLEST_SIZE}, and less than the large one")
    source = texts.real(arguments.folder) if arguments.folder else texts.model_written(large_size)
    features = running.chosen(arguments.only, source)
    if not features:
        parser.error("no feature has such a name")

    small, large = (running.measure(features, source, size, arguments.postgres) for size in arguments.sizes)
    print(f"On {'PostgreSQL' if arguments.postgres else 'SQLite'}, with {source.origin}.")
    if source.repeats_at(large_size):
        print(f"They are too few for {large_size:,} sentences, so they repeat, in a new order each time.")
    if not source.clips:
        print("There are no clips of speech, so the features that need them are not timed.")
    print()
    print(report.table((small_size, large_size), small, large))


if __name__ == "__main__":
    main()
