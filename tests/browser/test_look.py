import os
from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from chengwen.navigation.site_map import MODELS, STAGES

pytestmark = pytest.mark.browser

LISTED = [page for stage in STAGES for section in stage.sections for page in section.pages if page is not MODELS]
UNLISTED = """sentences/2/ sentences/actions/new/ discussion/meeting/ guideline/edit/ guideline/practice/ own-work/
    documents/1/ documents/1/erase/ documents/1/transcript/ documents/backchannels/
    documents/replace/?find=我&replace=我们 documents/sample/?size=10&unit=sentence-share&seed=1
    corpus/concordance/?q=我 export/changes/ experiments/2/ experiments/2/sentences/?system=1
    experiments/training/1/"""
PATHS = [
    *["/", "/new-project/", "/accounts/password/", "/accounts/tokens/", "/accounts/shortcuts/", "/api/"],
    *(reverse(page.url_name, args=["sample"]) for page in LISTED),
    *(f"/projects/sample/{path}" for path in UNLISTED.split()),
]
# Chinese that is at most three characters wide and runs over three lines, and short words that break in the middle.
SQUEEZED = """(() => {
    const found = [];
    const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const range = new Range();
    while (texts.nextNode()) {
        const text = texts.currentNode;
        if (!text.parentNode.checkVisibility()) continue;
        for (const { 0: run, index } of text.data.matchAll(/\\b[A-Za-z]{2,12}\\b|\\p{Script=Han}{3,}/gu)) {
            range.setStart(text, index);
            range.setEnd(text, index + run.length);
            const lines = [...range.getClientRects()];
            const size = parseFloat(getComputedStyle(text.parentNode).fontSize);
            const isNarrow = lines.length > 2 && lines.every((line) => line.width < 3.2 * size);
            if (/^[A-Za-z]/.test(run) ? lines.length > 1 : isNarrow) found.push(run);
        }
    }
    return found;
})()"""


@pytest.mark.parametrize(("scheme", "locale", "axe_width"), [("light", "zh-CN", 390), ("dark", "en-GB", 1280)])
def test_pages_fit_a_phone_a_tablet_and_a_laptop_and_have_no_serious_finding(
    demo_site, new_page, scheme, locale, axe_width
):
    if not (axe := os.environ.get("TEST_AXE")):
        pytest.skip("set TEST_AXE to the path of axe.min.js, from npm's axe-core")
    page = new_page(color_scheme=scheme, locale=locale)
    page.goto(demo_site.serve(command="demo"))
    faults = []
    for path in PATHS:
        assert page.goto(demo_site.url + path).ok, path
        for width in (1280, 768, 390):
            page.set_viewport_size({"width": width, "height": 800})
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append((path, width, "too wide"))
            faults += [(path, width, text) for text in page.evaluate(SQUEEZED)]
        page.set_viewport_size({"width": axe_width, "height": 800})
        page.evaluate(Path(axe).read_text() + ";0")
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
        faults += [(path, v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
    assert faults == []


def test_pages_follow_the_browsers_language_and_can_be_switched(demo_site, new_page):
    page = new_page(locale="zh-CN")
    page.goto(demo_site.serve(command="demo"))
    expect(page.locator(".actions .primary")).to_contain_text("保存并继续")
    page.get_by_role("button", name="English").click()
    expect(page.locator(".actions .primary")).to_contain_text("Save and next")
