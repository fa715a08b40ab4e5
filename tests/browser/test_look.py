import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

PAGES = "review/ sentences/ sentences/2/ discussion/ guideline/ documents/ drafting/ drafting/prompt/ members/ export/"
PAGES += " agreement/ discussion/adjudicate/ discussion/meeting/ members/process/ guideline/labels/"
PAGES += " guideline/glossary/ guideline/glossary/offers/"
PAGES += " documents/1/ documents/1/erase/ documents/statistics/ documents/personal-data/"
PAGES += " corpus/concordance/?q=我 corpus/edits/ corpus/label-rates/"
PAGES += " documents/backchannels/ documents/sample/?size=10&unit=sentence-share&seed=1"
PAGES += " documents/replace/?find=我&replace=我们 documents/1/transcript/"
PAGES += " work/"
PAGES += " documents/recordings/ documents/recordings/recognisers/ experiments/ experiments/training/"


@pytest.mark.parametrize(("scheme", "locale"), [("light", "zh-CN"), ("dark", "en-GB")])
def test_the_main_pages_fit_768_pixels_and_have_no_serious_finding(demo_site, new_page, scheme, locale):
    if not (axe := os.environ.get("TEST_AXE")):
        pytest.skip("set TEST_AXE to the path of axe.min.js, from npm's axe-core")
    page = new_page(color_scheme=scheme, locale=locale, viewport={"width": 768, "height": 900})
    page.goto(demo_site.serve(command="demo"))
    for path in [
        "/",
        "/accounts/password/",
        "/accounts/tokens/",
        "/api/",
        "/projects/sample/",
        *(f"/projects/sample/{name}" for name in PAGES.split()),
    ]:
        assert page.goto(demo_site.url + path).ok
        page.evaluate(Path(axe).read_text() + ";0")
        violations = page.evaluate("axe.run().then(result => result.violations)")
        serious = [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
        assert serious == [], path
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_pages_follow_the_browsers_language_and_can_be_switched(demo_site, new_page):
    page = new_page(locale="zh-CN")
    page.goto(demo_site.serve(command="demo"))
    expect(page.locator(".actions .primary")).to_contain_text("保存并继续")
    page.get_by_role("button", name="English").click()
    expect(page.locator(".actions .primary")).to_contain_text("Save and next")
