"""The time from Ctrl+Enter to the frame that shows the next sentence, measured in Chromium on loopback.

    python -m benchmarks.next_sentence

The project has 10,000 drafted sentences, on SQLite with the default settings.
"""

from itertools import cycle
from statistics import median, quantiles

from benchmarks import corpora
from benchmarks.browser import signed_in_page
from benchmarks.installation import PROJECT, PROJECT_NAME, Admin, installed

SENTENCES = 10_000
DOCUMENT_SIZE = 35
SAVES = 300
READING_MS = 150
REVIEWER = "reviewer"
WATCH = """() => { window.shown = new Promise((resolve) => {
  addEventListener("keydown", function onKey({ key, timeStamp }) {
    if (key !== "Enter") return;
    removeEventListener("keydown", onKey, true);
    const afterPaint = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    document.addEventListener("sentence-shown", afterPaint, { once: true });
  }, true);
}); }"""


def measure() -> list[float]:
    """The sample's own sentences, repeated."""
    rows = [
        row | {"document": number // DOCUMENT_SIZE, "id": number}
        for number, row in zip(range(SENTENCES), cycle(corpora.SAMPLE_ROWS))
    ]
    with installed() as site:
        path = site.home / "talks.jsonl"
        path.write_bytes(corpora.jsonl(rows))
        site.run("project", "create", PROJECT_NAME)
        site.run("import", PROJECT_NAME, path)
        site.serve()
        Admin(site).invite_reviewer(REVIEWER)
        return review(site.url)


def review(address: str) -> list[float]:
    with signed_in_page(address, REVIEWER, f"{PROJECT}/review/") as page:
        times = []
        for _save in range(SAVES):
            page.evaluate(WATCH)
            page.wait_for_timeout(READING_MS)
            page.keyboard.press("Control+Enter")
            times.append(page.evaluate("window.shown"))
        return times


def main() -> None:
    times = measure()
    percentile_95 = quantiles(times, n=20)[-1]
    print(f"{len(times)} saves: median {median(times):.0f} ms, 95th percentile {percentile_95:.0f} ms")


if __name__ == "__main__":
    main()
