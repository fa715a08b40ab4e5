"""Makes the pictures of the README and the manual, from a new demo. It needs Chromium and a Chinese font.

python -m benchmarks.pictures [--out docs/images] [NAME...]
"""

import argparse
import io
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.corpora import jsonl
from benchmarks.installation import Site, installed
from benchmarks.sample_site import start_demo

LOCALES = {".png": "en-GB", ".zh.png": "zh-CN"}
WIDTH = 1280
SCALE = 1.5
SAMPLE = "/projects/sample"
SPAN_SENTENCE = {
    "document": "纱厂（模型编写）",
    "speaker": "顾阿婆",
    "spoken_text": "嗯那个车间里头吵啊，讲话都听不见，面对面，全靠全靠做手势。",
    "written_text": "车间里很吵，面对面讲话都听不见，全靠做手势。",
    "spans": [[0, 3, "filler"], [5, 7, "colloquial"], [10, 20, "word_order"], [21, 25, "r_type"]],
}


def open_transcript(page: Page) -> None:
    page.get_by_role("link", name="果园").first.click()
    page.locator("a[href$='/transcript/']").first.click()
    expect(page.get_by_text("石头怎么弄走的")).to_be_visible()


def review_two_sentences(page: Page) -> None:
    """The third has context on both sides, and a number that the draft has changed."""
    if page.inner_text("#position").startswith("1 /"):
        page.locator(".actions .primary").click()
        expect(page.locator("#position")).to_contain_text("2 /")
        page.fill("[name=written_text]", "头一个月我只练接线头，师傅不让我碰机器。")
        page.locator(".actions .primary").click()
        expect(page.locator(".done")).to_contain_text("✓")
        page.wait_for_load_state("networkidle")
        page.reload()
    expect(page.locator("#position")).to_contain_text("3 /")


@dataclass(frozen=True, slots=True)
class Picture:
    role: str
    path: str
    prepare: Callable[[Page], None] | None = None
    height: int = 800
    element: str = ""  # by default the whole window
    in_chinese_too: bool = True


# The overview comes before the review page, whose saves would show in it.
PICTURES = {
    "overview": Picture("lead", f"{SAMPLE}/", height=900),
    "adjudicate": Picture("senior", f"{SAMPLE}/discussion/adjudicate/"),
    "corpus": Picture("lead", f"{SAMPLE}/corpus/concordance/?q=那个"),
    "editor": Picture("admin", f"{SAMPLE}/review/", review_two_sentences),
    "transcript": Picture("lead", f"{SAMPLE}/documents/", open_transcript, in_chinese_too=False),
    "spans": Picture("admin", "/projects/spans/review/", element="#answer"),
}


def add_span_project(site: Site) -> None:
    table = site.home / "model-written.jsonl"
    table.write_bytes(jsonl([SPAN_SENTENCE]))
    demo_folder = Site(site.home / "demo", {})
    demo_folder.run("project", "create", "spans", "--scheme", "cs2w")
    demo_folder.run("import", "spans", table)


def take(page: Page, picture: Picture, address: str) -> Image.Image:
    response = page.goto(address + picture.path)
    assert response and response.ok, picture.path
    if picture.prepare:
        picture.prepare(page)
    page.mouse.move(0, 0)
    page.wait_for_load_state("networkidle")
    page.wait_for_timeout(1200)  # until the charts are drawn
    png = page.locator(picture.element).screenshot() if picture.element else page.screenshot()
    return Image.open(io.BytesIO(png)).convert("RGB")


def save_small(image: Image.Image, path: Path) -> None:
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(path, optimize=True)
    print(f"{path}: {path.stat().st_size // 1000} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(PICTURES)}; by default all")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs/images")
    options = parser.parse_args()
    pictures = {name: PICTURES[name] for name in options.names or PICTURES}
    options.out.mkdir(parents=True, exist_ok=True)
    with installed() as site, sync_playwright() as playwright:
        links = start_demo(site)
        add_span_project(site)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, picture in pictures.items():
            for suffix, locale in list(LOCALES.items())[: 2 if picture.in_chinese_too else 1]:
                page = browser.new_page(locale=locale, device_scale_factor=SCALE, timezone_id="Asia/Shanghai")
                page.set_viewport_size({"width": WIDTH, "height": picture.height})
                page.request.get(links[picture.role], max_redirects=0)  # signs in, and takes no work from the queue
                save_small(take(page, picture, site.url), options.out / f"{name}{suffix}")
                page.close()


if __name__ == "__main__":
    main()
