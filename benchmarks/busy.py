"""Ten reviewers save during an import, a drafting job and a release: python -m benchmarks.busy [--postgres URL]"""

import threading
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import requests

from benchmarks import corpora
from benchmarks.figures import timed
from benchmarks.installation import PROJECT_API, PROJECT_NAME, Admin, Person, installed

REVIEWERS = 10
READING_SECONDS = 0.5


def review(person: Person, ended: threading.Event) -> tuple[list[float], int]:
    """The time of each save, and the number that failed."""
    times = []
    errors = 0
    while not ended.wait(READING_SECONDS):
        try:
            _sentence_id, fields = person.open()
            times.append(timed(person.save, fields))
        except requests.RequestException:
            errors += 1
    return times, errors


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=100_000, help="in the project, and as many again are imported")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    arguments = parser.parse_args()
    size = arguments.sentences
    with installed(arguments.postgres) as site, ThreadPoolExecutor(REVIEWERS) as pool:
        site.run("project", "create", PROJECT_NAME)
        undrafted = site.home / "undrafted.jsonl"
        undrafted.write_bytes(corpora.jsonl(corpora.rows(range(size, size * 3 // 2), drafted=False)))
        site.run("import", PROJECT_NAME, *corpora.write(site.home, size), undrafted)
        upload = corpora.jsonl(corpora.rows(range(2 * size, 3 * size)))
        site.serve()
        admin = Admin(site)
        people = [admin.invite_reviewer(f"reviewer{number}") for number in range(REVIEWERS)]

        ended = threading.Event()
        futures = [pool.submit(review, person, ended) for person in people]
        began = time.monotonic()
        try:
            admin.call("POST", f"{PROJECT_API}/jobs/", json={"drafter": "rules"})
            admin.call("POST", f"{PROJECT_API}/releases/", json={"formats": ["coas2w", "full"]})
            admin.call("POST", f"{PROJECT_API}/uploads/", files={"files": ("more.jsonl", upload)})
            site.wait_for_jobs()
        finally:
            ended.set()
        results = [future.result() for future in futures]
        elapsed = time.monotonic() - began

    times = [seconds for save_times, _errors in results for seconds in save_times]
    errors = sum(errors for _save_times, errors in results)
    print(
        f"{len(times):,} saves in {elapsed:.0f} s, {errors} errors. "
        f"Median {1000 * median(times):.0f} ms, slowest {1000 * max(times):.0f} ms, "
        f"over a second {sum(seconds > 1 for seconds in times)}."
    )


if __name__ == "__main__":
    main()
