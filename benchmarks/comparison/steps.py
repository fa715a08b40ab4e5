"""The steps that each tool goes through, their timing, and the checks that the work was done."""

import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import median

import requests

from benchmarks.comparison.driver import Driver, Export, Reviewer, WorkNotDone
from benchmarks.comparison.memory import MemoryWatch
from benchmarks.comparison.page_weight import transferred_bytes
from benchmarks.comparison.workload import Answer, Sentence
from benchmarks.corpora import DOCUMENT_SIZE, RARE_WORD

TEAM_SIZE = 8
REVIEWERS = 1 + TEAM_SIZE  # the first works alone
TEAM_SECONDS = 20
SAVES_ALONE = 100
SEARCHES = 10
FEWEST_HITS = 30  # on a full page of results, in any of the tools
FEWEST_SENTENCES = REVIEWERS * DOCUMENT_SIZE  # Chengwen hands out a document of this size whole


class Measure(StrEnum):
    SAVE = "Save a review and get the next sentence, median, ms"
    TEAM_RATE = "Eight reviewers at once, reviews a second"
    TEAM_ERRORS = "Errors in that run"
    REVIEWED_TWICE = "Sentences reviewed more than once"
    FIRST_SENTENCE = "From start to the first sentence, data loaded, s"
    IMPORT = "Import, with drafts, s"
    EXPORT = "Export, s"
    SEARCH = "Substring search, first page, median, ms"
    MEMORY = "Peak memory of all processes, MiB"
    PAGE_WEIGHT = "Review page, first visit, kB"


Figure = float | str  # or the reason why there is none
Figures = dict[Measure, Figure]


@dataclass
class Work:
    """One reviewer's saves that the tool acknowledged, the time of each, and the number that failed."""

    saved: list[Answer] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    errors: int = 0


def measure(driver: Driver, sentences: list[Sentence]) -> Figures:
    figures: Figures = {}
    # Half of the sentences stay open, so that a quick reviewer never runs out.
    saves_each = len(sentences) // 2 // REVIEWERS
    with ExitStack() as cleanup:
        driver.prepare(sentences, REVIEWERS, cleanup)
        began = time.monotonic()
        first_reviewer = driver.start()
        with MemoryWatch(driver.server_pid) as memory:
            figures[Measure.IMPORT] = _import(driver, sentences)
            first_reviewer.open_sentence()
            figures[Measure.FIRST_SENTENCE] = time.monotonic() - began

            alone = _review(first_reviewer, min(SAVES_ALONE, saves_each))
            if alone.errors:
                raise WorkNotDone(f"{alone.errors} saves failed with one reviewer at work.")
            figures[Measure.SAVE] = 1000 * median(alone.seconds)

            team, team_seconds = _review_together(driver, saves_each)
            team_saves = [answer for work in team for answer in work.saved]
            figures[Measure.TEAM_RATE] = len(team_saves) / team_seconds
            figures[Measure.TEAM_ERRORS] = sum(work.errors for work in team)

            figures[Measure.SEARCH] = _search(driver, sentences)

            began = time.monotonic()
            content = driver.export()
            figures[Measure.EXPORT] = time.monotonic() - began if driver.exports_sentences else "reviews only"
        figures[Measure.MEMORY] = memory.peak_mib

        export = driver.read_export(content)
        check_saves(alone.saved + team_saves, export, sentences)
        if driver.exports_sentences:
            check_sentences(export, sentences)
        figures[Measure.REVIEWED_TWICE] = sum(count > 1 for count in Counter(export.reviews).values())
        figures[Measure.PAGE_WEIGHT] = _page_weight(driver, first_reviewer)
    return figures


def _import(driver: Driver, sentences: list[Sentence]) -> Figure:
    if not driver.has_import:
        return "at each start"
    began = time.monotonic()
    imported = driver.import_sentences()
    seconds = time.monotonic() - began
    if imported != len(sentences):
        raise WorkNotDone(f"It imported {imported:,} of {len(sentences):,} sentences.")
    return seconds


def _review(reviewer: Reviewer, saves: int, deadline: float = float("inf")) -> Work:
    work = Work()
    while len(work.saved) + work.errors < saves and time.monotonic() < deadline:
        began = time.monotonic()
        try:
            work.saved.append(reviewer.save_and_get_next())
        except requests.RequestException:
            work.errors += 1
        else:
            work.seconds.append(time.monotonic() - began)
    return work


def _review_together(driver: Driver, saves_each: int) -> tuple[list[Work], float]:
    """Each reviewer's work, and the seconds until the last of them stopped."""
    team = [driver.add_reviewer(number) for number in range(1, REVIEWERS)]
    began = time.monotonic()
    with ThreadPoolExecutor(TEAM_SIZE) as pool:
        futures = [pool.submit(_review, reviewer, saves_each, began + TEAM_SECONDS) for reviewer in team]
    seconds = time.monotonic() - began
    return [future.result() for future in futures], seconds


def _search(driver: Driver, sentences: list[Sentence]) -> Figure:
    matches = sum(RARE_WORD in sentence.spoken for sentence in sentences)
    seconds = []
    for _ in range(SEARCHES):
        began = time.monotonic()
        hits = driver.search(RARE_WORD)
        seconds.append(time.monotonic() - began)
        if fault := search_fault(hits, matches):
            return fault
    return 1000 * median(seconds)


def _page_weight(driver: Driver, reviewer: Reviewer) -> Figure:
    chromium = shutil.which("chromium")
    if not chromium:
        return "needs chromium"
    return transferred_bytes(chromium, reviewer.client, driver.review_path, driver.editor_selector) / 1000


def search_fault(hits: list[str], matches: int) -> str | None:
    """What is wrong with a first page of results, where the project has so many matches."""
    if not hits:
        return "finds nothing"
    if any(RARE_WORD not in hit for hit in hits):
        return "finds others"
    if len(set(hits)) < min(matches, FEWEST_HITS):
        return "finds too few"
    return None


def check_saves(saved: list[Answer], export: Export, sentences: list[Sentence]) -> None:
    """Each save that was counted accepted an imported draft, and is in the export with its text and labels."""
    drafts = {sentence.draft for sentence in sentences}
    if strays := set(saved) - drafts:
        raise WorkNotDone(f"{len(strays):,} of the drafts that it showed are not the imported ones.")
    if lost := Counter(saved) - Counter(export.reviews):
        raise WorkNotDone(f"The export lacks {lost.total():,} of {len(saved):,} acknowledged saves.")


def check_sentences(export: Export, sentences: list[Sentence]) -> None:
    if lost := Counter(sentence.spoken for sentence in sentences) - Counter(export.spoken_texts):
        raise WorkNotDone(f"The export lacks {lost.total():,} of {len(sentences):,} sentences.")
