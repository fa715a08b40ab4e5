"""How long a first command and the demo take on an empty data folder.

python -m benchmarks.first_start [--runs 5]

The demo is timed until its review page has arrived. CPU time includes the process that trains its tagger.
"""

import argparse
import os
import time
from collections.abc import Callable
from statistics import median

import httpx2

from benchmarks.installation import Site, installed
from benchmarks.sample_site import start_demo


def first_command(site: Site) -> None:
    site.run("project", "list")


def demo(site: Site) -> None:
    with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
        assert 'name="ticket"' in browser.get(start_demo(site)["admin"]).text


def measure(action: Callable[[Site], None], site: Site) -> tuple[float, float]:
    """Seconds on the wall and of CPU. A process's CPU time is known once it has ended."""
    before = os.times()
    started = time.perf_counter()
    action(site)
    wall = time.perf_counter() - started
    for process in site.processes:
        process.kill()
        process.wait()
    after = os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for action in (first_command, demo):
        times: dict[str, list[tuple[float, float]]] = {"first": [], "again": []}
        for _run in range(options.runs):
            with installed() as site:
                for measured in times.values():
                    measured.append(measure(action, site))
        for start, measured in times.items():
            wall, cpu = map(median, zip(*measured, strict=True))
            print(f"{action.__name__:14}{start:6}{wall:5.1f} s, CPU {cpu:4.1f} s")


if __name__ == "__main__":
    main()
