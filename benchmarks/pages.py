"""Each page's bytes and times, beside those of an earlier checkout: python -m benchmarks.pages CHECKOUT [SENTENCES]."""

import shutil
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks import corpora
from benchmarks.comparison.page_weight import TRANSFERRED
from benchmarks.figures import cell, markdown_table, timed
from benchmarks.installation import PROJECT, PROJECT_NAME, Admin, installed

REQUESTS = 25
VISITS = 14
RETURNS = 3  # after each first visit
LOADED = "performance.getEntriesByType('navigation')[0].loadEventStart"
PAGES = {
    "Projects": "/",
    "Overview": f"{PROJECT}/",
    "Documents": f"{PROJECT}/documents/",
    "Transcript": f"{PROJECT}/documents/1/transcript/",
    "Drafting": f"{PROJECT}/drafting/",
    "Review": f"{PROJECT}/review/",
    "Adjudicate": f"{PROJECT}/discussion/adjudicate/",
    "Discussion": f"{PROJECT}/discussion/",
    "Sentences": f"{PROJECT}/sentences/",
    "A sentence": f"{PROJECT}/sentences/1/",
    "Guideline": f"{PROJECT}/guideline/",
    "Agreement": f"{PROJECT}/agreement/",
    "Statistics": f"{PROJECT}/documents/statistics/",
    "Releases": f"{PROJECT}/export/",
    "Experiments": f"{PROJECT}/experiments/",
    "People": f"{PROJECT}/members/",
    "Process": f"{PROJECT}/members/process/",
}


@dataclass(frozen=True, slots=True)
class Visit:
    kilobytes: float
    first_ms: float  # with an empty cache
    again_ms: float


@dataclass(frozen=True, slots=True)
class Change:
    old: float
    new: float

    def __str__(self) -> str:
        return f"{cell(self.new)} ({self.new / self.old - 1:+.0%})"


@contextmanager
def admin_of(checkout: Path | None, sentences: int) -> Iterator[Admin]:
    with installed() as site:
        site.checkout = checkout
        site.run("project", "create", PROJECT_NAME)
        site.run("import", PROJECT_NAME, *corpora.write(site.home, sentences))
        site.serve()
        admin = Admin(site)
        for path in PAGES.values():
            admin.call("GET", path)
        site.wait_for_jobs()
        yield admin


def visit(browser: Browser, admin: Admin, path: str) -> Visit:
    with browser.new_context(locale="en-US") as context:
        for cookie in admin.http.cookies:
            context.add_cookies([{"name": cookie.name, "value": cookie.value or "", "url": admin.url}])
        page = context.new_page()
        page.goto(admin.url + path)
        first_ms = page.evaluate(LOADED)
        page.wait_for_timeout(100)  # for what the page then asks for by itself
        kilobytes = page.evaluate(TRANSFERRED) / 1000
        again_ms = []
        for _ in range(RETURNS):
            page.goto(f"{admin.url}/health/")
            page.goto(admin.url + path)
            again_ms.append(page.evaluate(LOADED))
        return Visit(kilobytes, first_ms, median(again_ms))


def compare(browser: Browser, before: Admin, now: Admin, path: str) -> list[Change]:
    """The two sites take turns, so that other work on the machine slows both alike."""
    replies = [[1000 * timed(admin.call, "GET", path) for admin in (before, now)] for _ in range(REQUESTS)]
    visits = [[visit(browser, admin, path) for admin in (before, now)] for _ in range(VISITS)]
    figures = [
        [[turn.kilobytes for turn in pair] for pair in visits],
        replies,
        [[turn.first_ms for turn in pair] for pair in visits],
        [[turn.again_ms for turn in pair] for pair in visits],
    ]
    return [Change(*map(median, zip(*pairs, strict=True))) for pairs in figures]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("sentences", type=int, nargs="?", default=2000)
    arguments = parser.parse_args()
    with (
        admin_of(arguments.checkout, arguments.sentences) as before,
        admin_of(None, arguments.sentences) as now,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        changes = {title: compare(browser, before, now, path) for title, path in PAGES.items()}
    changes["All together"] = [
        Change(sum(change.old for change in column), sum(change.new for change in column))
        for column in zip(*changes.values(), strict=True)
    ]
    rows = [[title, *map(str, row)] for title, row in changes.items()]
    print(markdown_table(["Page", "First visit, kB", "Reply, ms", "First visit, ms", "Next visit, ms"], rows))


if __name__ == "__main__":
    main()
