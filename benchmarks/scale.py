"""How time and memory grow with a project: python -m benchmarks.scale 10000 100000 [--postgres URL]. Linux only."""

import os
import subprocess
import time
from argparse import ArgumentParser
from functools import partial
from statistics import median

from benchmarks import corpora
from benchmarks.installation import PROJECT, Person, Site, installed, timed

ROUNDS = 300
PAGES = {
    "Overview": "/",
    "Sentences": "/sentences/",
    "Sentences, last page": "/sentences/?page=999999",
    "Sentences, by state": "/sentences/?stage=disputed",
    "Sentences, by label": "/sentences/?label=1",
    "Sentences, by reviewer": "/sentences/?reviewer=1",
    "Sentences, by drafter": "/sentences/?drafter=import",
    "Search, a rare word": f"/sentences/?q={corpora.NEEDLE}",
    "Search, a common word": "/sentences/?q=的",
    "Documents": "/documents/",
    "Discussion": "/discussion/",
    "Adjudication": "/discussion/adjudicate/",
    "Drafting": "/drafting/",
    "Export page": "/export/",
}
SUMMARIES = {
    "Agreement": "/agreement/",
    "Statistics": "/documents/statistics/",
    "Personal data": "/documents/personal-data/",
}

Figures = dict[str, float]


def command(site: Site, title: str, *arguments: object) -> Figures:
    began, process = time.monotonic(), site.start(*arguments, stderr=subprocess.DEVNULL)
    assert process.stdout
    process.stdout.read()
    _pid, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return {f"{title}, s": time.monotonic() - began, f"{title}, peak MiB": usage.ru_maxrss / 1024}


def wait_for_jobs(site: Site) -> None:
    while site.query("select id from llm_jobs_job where state = 'running'"):
        time.sleep(0.2)
    assert not site.query("select id from llm_jobs_job where state != 'done'")


def measure(sentences: int, postgres: str) -> Figures:
    with installed(postgres) as site:
        site.run("project", "create", "p")
        figures = command(site, "Import", "import", "p", *corpora.write(site.home, sentences))
        figures |= command(site, "Export", "export", "p", "--out", site.home / "out", "--format", "coas2w,full")
        os.sync()  # or saves would wait for the export to reach the disk
        site.serve()
        admin, reviewer = Person(site, "admin", "--admin"), Person(site, "reviewer", "--project", "p")
        figures["Save and get the next, median, ms"] = 1000 * median(
            timed(reviewer.accept_draft) for _n in range(ROUNDS)
        )
        for title, page in ({"Overview": "/"} | SUMMARIES).items():
            admin.call("GET", PROJECT + page)
            figures[f"{title}, its job, s"] = timed(wait_for_jobs, site)
        for title, page in (PAGES | SUMMARIES).items():
            load = partial(admin.call, "GET", PROJECT + page)
            figures[f"{title}, ms"] = 1000 * median(timed(load) for _n in range(3))
    return figures


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    given = parser.parse_args()
    found = [measure(size, given.postgres) for size in given.sizes]
    print(f"| {'PostgreSQL' if given.postgres else 'SQLite'} | {' | '.join(f'{size:,}' for size in given.sizes)} |")
    print("|---|" + "--:|" * len(found))
    for title in found[0]:
        print(f"| {title} | {' | '.join(f'{own[title]:,.{int(own[title] < 100)}f}' for own in found)} |")


if __name__ == "__main__":
    main()
