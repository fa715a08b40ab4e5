"""Ten reviewers save during an import, a drafting job and a release: python -m benchmarks.busy [--postgres URL]"""

import threading
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import requests

from benchmarks import corpora
from benchmarks.installation import PROJECT, Person, installed, timed
from benchmarks.scale import wait_for_jobs

REVIEWERS, READING_SECONDS = 10, 0.5


def review(person: Person, ended: threading.Event) -> tuple[list[float], int]:
    times, errors = [], 0
    while not ended.wait(READING_SECONDS):
        try:
            times.append(timed(person.save, person.open()[1]))
        except requests.RequestException:
            errors += 1
    return times, errors


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=100_000, help="in the project, and as many again are imported")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    given = parser.parse_args()
    size, ended, api = given.sentences, threading.Event(), f"/api{PROJECT}"
    with installed(given.postgres) as site, ThreadPoolExecutor(REVIEWERS) as pool:
        site.run("project", "create", "p")
        (bare := site.home / "bare.jsonl").write_bytes(
            corpora.lines(corpora.rows(range(size, size * 3 // 2), 0, False))
        )
        site.run("import", "p", *corpora.write(site.home, size), bare)
        upload = {"files": ("more.jsonl", corpora.lines(corpora.rows(range(2 * size, 3 * size))))}
        site.serve()
        admin = Person(site, "admin", "--admin")
        people = [Person(site, f"reviewer{n}", "--project", "p") for n in range(REVIEWERS)]
        work, began = [pool.submit(review, person, ended) for person in people], time.monotonic()
        try:
            admin.call("POST", f"{api}/jobs/", json={"drafter": "rules"})
            admin.call("POST", f"{api}/releases/", json={"formats": ["coas2w", "full"]})
            admin.call("POST", f"{api}/uploads/", files=upload)
            wait_for_jobs(site)
        finally:
            ended.set()
        times = sorted(seconds for own in work for seconds in own.result()[0])
        print(
            f"{len(times):,} saves in {time.monotonic() - began:.0f} s, {sum(own.result()[1] for own in work)} errors. "
            f"Median {1000 * median(times):.0f} ms, slowest {1000 * times[-1]:.0f} ms, "
            f"over a second {sum(seconds > 1 for seconds in times)}."
        )


if __name__ == "__main__":
    main()
