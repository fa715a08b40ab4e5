"""How time and memory grow with a project: python -m benchmarks.scale 10000 100000 [--postgres URL]. Linux only."""

import os
import subprocess
import time
from argparse import ArgumentParser
from statistics import median

from benchmarks import corpora
from benchmarks.figures import cell, markdown_table, timed
from benchmarks.installation import PROJECT, PROJECT_NAME, Admin, Site, installed

SAVES = 300
PAGE_LOADS = 3
PAGES = {
    "Overview": "/",
    "Sentences": "/sentences/",
    "Sentences, last page": "/sentences/?page=999999",
    "Sentences, by state": "/sentences/?stage=disputed",
    "Sentences, by label": "/sentences/?label=1",
    "Sentences, by reviewer": "/sentences/?reviewer=1",
    "Sentences, by drafter": "/sentences/?drafter=import",
    "Search, a rare word": f"/sentences/?q={corpora.RARE_WORD}",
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


def measure_command(site: Site, title: str, *arguments: object) -> Figures:
    began = time.monotonic()
    process = site.start(*arguments, stderr=subprocess.DEVNULL)
    assert process.stdout
    process.stdout.read()
    _pid, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return {f"{title}, s": time.monotonic() - began, f"{title}, peak MiB": usage.ru_maxrss / 1024}


def measure(sentences: int, postgres: str) -> Figures:
    with installed(postgres) as site:
        site.run("project", "create", PROJECT_NAME)
        figures = measure_command(site, "Import", "import", PROJECT_NAME, *corpora.write(site.home, sentences))
        export_options = ["--out", site.home / "out", "--format", "coas2w,full"]
        figures |= measure_command(site, "Export", "export", PROJECT_NAME, *export_options)
        os.sync()  # or saves would wait for the export to reach the disk
        site.serve()
        admin = Admin(site)
        reviewer = admin.invite_reviewer("reviewer")
        save_times = [timed(reviewer.accept_draft) for _ in range(SAVES)]
        figures["Save and get the next, median, ms"] = 1000 * median(save_times)
        for title, page in ({"Overview": "/"} | SUMMARIES).items():
            admin.call("GET", PROJECT + page)
            figures[f"{title}, its job, s"] = timed(site.wait_for_jobs)
        for title, page in (PAGES | SUMMARIES).items():
            load_times = [timed(admin.call, "GET", PROJECT + page) for _ in range(PAGE_LOADS)]
            figures[f"{title}, ms"] = 1000 * median(load_times)
    return figures


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    arguments = parser.parse_args()
    columns = [measure(size, arguments.postgres) for size in arguments.sizes]
    database = "PostgreSQL" if arguments.postgres else "SQLite"
    headers = [database] + [f"{size:,}" for size in arguments.sizes]
    rows = [[title] + [cell(figures[title]) for figures in columns] for title in columns[0]]
    print(markdown_table(headers, rows))


if __name__ == "__main__":
    main()
