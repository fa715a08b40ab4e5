"""How quickly the transcript editor answers, in Chromium on loopback: python -m benchmarks.transcript_editor

The document has 3,000 drafted sentences with guessed speakers, on SQLite with the default settings. A key is timed
from its press to the frame after it.
"""

import time
from collections import defaultdict
from itertools import cycle
from statistics import median, quantiles

from playwright.sync_api import Page

from benchmarks import corpora
from benchmarks.browser import signed_in_page
from benchmarks.installation import PROJECT, PROJECT_NAME, Admin, installed

SENTENCES = 3_000
ROUNDS = 100
ROUND = (
    ("next sentence", "ArrowDown"),
    ("next sentence", "ArrowDown"),
    ("move", "ArrowRight"),
    ("type", "a"),
    ("split", "Enter"),
    ("merge", "Backspace"),
    ("undo", "Control+z"),
    ("set the speaker", "2"),
)
WATCH = """() => { window.shown = new Promise((resolve) => {
  addEventListener("keydown", function onKey({ key, timeStamp }) {
    if (["Control", "Alt"].includes(key)) return;
    removeEventListener("keydown", onKey, true);
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
  }, true);
}); }"""


def timed_key(page: Page, key: str) -> float:
    page.evaluate(WATCH)
    page.keyboard.press(key)
    return float(page.evaluate("window.shown"))


def timed_save(page: Page) -> float:
    started = time.perf_counter()
    page.keyboard.press("Control+s")
    page.wait_for_selector("#transcript-message[data-kind=done]", timeout=120_000)
    return time.perf_counter() - started


def measure(page: Page, address: str) -> None:
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("#transcript-field:focus")
    print(f"open: {time.perf_counter() - started:.2f} s")
    times = defaultdict(list)
    for _round in range(ROUNDS):
        for name, key in ROUND:
            times[name].append(timed_key(page, key))
    for name, values in times.items():
        print(f"{name}: median {median(values):.0f} ms, 95th percentile {quantiles(values, n=20)[-1]:.0f} ms")
    print(f"save {ROUNDS} splits: {timed_save(page):.2f} s")
    print(f"confirm all guesses: {timed_key(page, 'Alt+c'):.0f} ms")
    print(f"type, with all of them unsaved: median {median(timed_key(page, 'a') for _key in range(20)):.0f} ms")
    print(f"save that: {timed_save(page):.2f} s")
    timed_key(page, "b")
    print(f"save one correction: {timed_save(page):.2f} s")


def main() -> None:
    roles = cycle(["interviewer", "subject", "subject"])
    rows = [
        row | {"document": 1, "id": number, "role": next(roles), "role_guessed": True}
        for number, row in zip(range(SENTENCES), cycle(corpora.SAMPLE_ROWS))
    ]
    with installed() as site:
        path = site.home / "talk.jsonl"
        path.write_bytes(corpora.jsonl({key: row[key] for key in row.keys() - {"speaker"}} for row in rows))
        site.run("project", "create", PROJECT_NAME)
        site.run("import", PROJECT_NAME, path)
        site.serve()
        with signed_in_page(site.url, Admin(site).name, f"{PROJECT}/") as page:
            measure(page, f"{site.url}{PROJECT}/documents/1/transcript/")


if __name__ == "__main__":
    main()
