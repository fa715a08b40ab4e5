"""The time from Ctrl+Enter to the frame that shows the next sentence, measured in Chromium on loopback.

    python -m benchmarks.next_sentence

The project has 10,000 drafted sentences, on SQLite with the default settings.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

SAVES = 300
READING_MS = 150
PASSWORD = "benchmark-only"
SAMPLE = Path(__file__).parents[1] / "chengwen/demo/samples/model-written-sample.jsonl"
WATCH = """() => { window.shown = new Promise((resolve) => {
  addEventListener("keydown", function onKey({ key, timeStamp }) {
    if (key !== "Enter") return;
    removeEventListener("keydown", onKey, true);
    const afterPaint = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    document.addEventListener("sentence-shown", afterPaint, { once: true });
  }, true);
}); }"""


def measure(home: Path) -> list[float]:
    env = {name: value for name, value in os.environ.items() if not name.startswith(("CHENGWEN_", "DATABASE_URL"))}
    env["CHENGWEN_HOME"] = str(home)
    chengwen = [sys.executable, "-m", "chengwen"]
    sample = [json.loads(line) for line in SAMPLE.read_bytes().splitlines()]
    rows = (sample[n % len(sample)] | {"document": n // 35, "id": n} for n in range(10_000))
    (home / "talks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    user = ["user", "add", "rui", "--project", "p", "--password-stdin"]
    for step in (["project", "create", "p"], ["import", "p", str(home / "talks.jsonl")], user):
        subprocess.run([*chengwen, *step], env=env, input=PASSWORD.encode(), check=True, capture_output=True)
    with subprocess.Popen([*chengwen, "serve", "--port", "0"], env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            return review(server.stdout.readline().split("/accounts/")[0])
        finally:
            server.kill()


def review(address: str) -> list[float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}/accounts/login/?next=/projects/p/review/")
        page.fill("[name=username]", "rui")
        page.fill("[name=password]", PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        times = []
        for _save in range(SAVES):
            page.evaluate(WATCH)
            page.wait_for_timeout(READING_MS)
            page.keyboard.press("Control+Enter")
            times.append(page.evaluate("window.shown"))
        return times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = measure(Path(folder))
    print(f"{len(found)} saves: median {median(found):.0f} ms, 95th percentile {quantiles(found, n=20)[-1]:.0f} ms")
