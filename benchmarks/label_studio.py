"""Chengwen and Label Studio on the same work, one after the other: python -m benchmarks.label_studio DRIVER BINARY

DRIVER is the script that drives Label Studio, and makes the sentences for both. Linux only.
"""

import json
import runpy
import shutil
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import requests
from playwright.sync_api import sync_playwright

from benchmarks.installation import PART, PROJECT, Person, installed, timed

DOCUMENT_SIZE = 35
REVIEWERS, SECONDS, ROUNDS = 8, 20, 100

Figures = dict[str, float]


def page_bytes(address: str, http: requests.Session, ready: str) -> int:
    """As they are transferred to a browser with an empty cache, until it shows the sentence."""
    origin = "/".join(address.split("/")[:3])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale="en-US")
        page.context.add_cookies([{"name": one.name, "value": one.value or "", "url": origin} for one in http.cookies])
        page.route(lambda url: not url.startswith(origin), lambda route: route.abort())
        page.goto(address)
        page.wait_for_selector(ready, timeout=30_000)
        return int(page.evaluate("performance.getEntries().reduce((sum, one) => sum + (one.transferSize ?? 0), 0)"))


def of_chengwen(driver: dict[str, Any], sentences: int) -> Figures:
    rows = []
    for n, task in enumerate(map(driver["make_task"], range(sentences))):
        labels, rewrite = (result["value"] for result in task["predictions"][0]["result"])
        answer = {
            "written_text": rewrite["text"][0],
            "error_type": [driver["LABELS"].index(one) + 1 for one in labels["choices"]],
        }
        rows.append(json.dumps({"document": n // DOCUMENT_SIZE, "spoken_text": task["data"]["spoken"], **answer}))
    with installed() as site:
        figures: Figures = {"start": timed(site.serve)}
        admin = Person(site, "admin", "--admin")
        admin.call("POST", "/api/projects/", json={"name": "p"})
        upload = {"files": ("tasks.jsonl", "\n".join(rows))}
        figures["import"] = timed(lambda: admin.call("POST", f"/api{PROJECT}/uploads/", files=upload))
        admin.accept_draft()
        figures["round"] = 1000 * median(timed(admin.accept_draft) for _round in range(ROUNDS))

        people = [Person(site, f"reviewer{n}", "--project", "p") for n in range(REVIEWERS)]
        began = time.monotonic()
        with ThreadPoolExecutor(REVIEWERS) as pool:
            outcomes = [one for own in pool.map(_review, people) for one in own]
        figures |= {"rate": sum(outcomes) / (time.monotonic() - began), "errors": outcomes.count(False)}
        reviews = site.query("select id from annotation_annotation where kind = 'review'")
        assert len(reviews) >= 1 + ROUNDS + sum(outcomes)
        figures["twice"] = site.reviewed_too_often()

        def export() -> None:
            release = admin.call("POST", f"/api{PROJECT}/releases/", json={"formats": ["full"]}).json()
            whole = admin.call("GET", f"/api{PROJECT}/releases/{release['id']}/files/full.jsonl")
            assert whole.content.count(b"\n") >= sentences

        search = f"{PROJECT}/sentences/?q={driver['NEEDLE']}"
        figures["search"] = 1000 * median(
            timed(lambda: admin.call("GET", search, headers=PART)) for _search in range(10)
        )
        figures["export"] = timed(export)
        figures["memory"] = driver["memory"](site.processes[0].pid)["peak"]
        figures["page"] = page_bytes(f"{site.url}{PROJECT}/review/", admin.http, "[name=written_text]") / 1000
    return figures


def _review(person: Person) -> list[bool]:
    outcomes, end = [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        try:
            person.accept_draft()
            outcomes.append(True)
        except requests.RequestException:
            outcomes.append(False)
    return outcomes


def of_label_studio(driver: dict[str, Any], binary: str, sentences: int) -> Figures:
    call = driver["Client"].call
    # It answers faster on a new connection than on one that is kept alive.
    driver["Client"].call = lambda *given, **options: call(*given, **options, headers={"Connection": "close"})
    driver["measure"](binary, sentences, found := dict[str, Any]())
    with driver["server"](binary) as (url, _pid):
        admin = driver["Client"](url, "admin")
        project = admin.call("POST", "/api/projects/", json={"title": "Page", "label_config": driver["CONFIG"]}).json()[
            "id"
        ]
        admin.call("POST", f"/api/projects/{project}/import", json=[driver["make_task"](1)])
        page = page_bytes(f"{url}/projects/{project}/data?labeling=1", admin.http, "text=Submit")
    return {
        "round": found["one_reviewer"]["p50_ms"],
        "rate": found["eight_reviewers"]["rounds_per_s"],
        "errors": found["eight_reviewers"]["errors"].total(),
        "twice": found["annotated_twice"],
        "import": found["import_s"],
        "export": found["export_s"],
        "search": found["search"]["p50_ms"],
        "start": found["first_start_s"],
        "memory": found["rss_after_export_mib"]["peak"],
        "page": page / 1000,
    }


ROWS = {
    "round": "Save a review and get the next sentence, median, ms",
    "rate": "Eight reviewers at once, reviews a second",
    "errors": "Errors in that run",
    "twice": "Sentences reviewed more often than asked",
    "import": "Import, with drafts, s",
    "export": "Export, s",
    "search": "Substring search, first page, ms",
    "start": "First start, s",
    "memory": "Peak memory of the server, MiB",
    "page": "Review page, first visit, kB",
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("driver")
    parser.add_argument("binary", type=Path, nargs="?", help="label-studio; without it, only Chengwen is measured")
    parser.add_argument("--sentences", type=int, default=10_000)
    given = parser.parse_args()
    driver = runpy.run_path(given.driver)
    peer = of_label_studio(driver, str(given.binary.absolute()), given.sentences) if given.binary else {}
    own = of_chengwen(driver, given.sentences)
    print(f"| {given.sentences:,} sentences | Label Studio | Chengwen | Times better |\n|---|--:|--:|--:|")
    for key, title in ROWS.items():
        better = (
            (own[key] / peer[key] if key == "rate" else peer[key] / own[key]) if peer.get(key) and own[key] else None
        )
        cells = (
            "" if figure is None else f"{figure:,.1f}".removesuffix(".0")
            for figure in (peer.get(key), own[key], better)
        )
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
