"""Chengwen, Label Studio and Potato on the same work, one after the other. Linux only."""

import sys
from argparse import ArgumentParser
from pathlib import Path

import requests

from benchmarks.comparison import steps, table
from benchmarks.comparison.chengwen import Chengwen
from benchmarks.comparison.driver import Driver, WorkNotDone
from benchmarks.comparison.label_studio import LabelStudio
from benchmarks.comparison.potato import Potato
from benchmarks.comparison.workload import drafted_sentences


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.comparison", description=__doc__)
    parser.add_argument("--sentences", type=int, default=10_000)
    parser.add_argument("--label-studio", type=Path, metavar="VENV", help="a virtual environment that has it")
    parser.add_argument("--potato", type=Path, metavar="VENV", help="a virtual environment that has it")
    arguments = parser.parse_args()
    if arguments.sentences < steps.FEWEST_SENTENCES:
        parser.error(f"{steps.REVIEWERS} reviewers need at least {steps.FEWEST_SENTENCES} sentences")

    drivers: list[Driver] = [Chengwen()]
    try:
        if arguments.label_studio:
            drivers.append(LabelStudio(arguments.label_studio))
        if arguments.potato:
            drivers.append(Potato(arguments.potato))
    except FileNotFoundError as error:
        parser.error(str(error))

    sentences = drafted_sentences(arguments.sentences)
    figures_by_tool = {}
    for driver in drivers:
        print(f"Measuring {driver.name}", file=sys.stderr)
        try:
            figures_by_tool[driver.name] = steps.measure(driver, sentences)
        except (WorkNotDone, requests.RequestException) as error:
            sys.exit(f"{driver.name} failed. {error}")
    print(table.markdown(f"{len(sentences):,} sentences", figures_by_tool))


if __name__ == "__main__":
    main()
