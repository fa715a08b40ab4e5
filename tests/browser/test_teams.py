import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_senior_adjudicates_by_single_keys_and_the_charts_open_their_sentences(demo_site, new_page):
    page = new_page()
    page.goto(demo_site.serve(command="demo"))
    page.goto(f"{demo_site.url}/projects/sample/discussion/adjudicate/")
    left = int(page.inner_text("#position").split("/")[1])
    for done, keys in enumerate((["b"], ["t"], ["w", "x", "Control+Enter"]), 1):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#position")).to_have_text(f"{done + 1} / {left}")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#position")).to_have_text(f"5 / {left}")
    demo_site.env["CHENGWEN_HOME"] = str(demo_site.home / "demo")
    ruled = [
        row["final"] for row in demo_site.dump("sample") if row["final"] and row["final"]["author"] == "sample-admin"
    ]
    assert len(ruled) == 3 and sum(final["written_text"].endswith("x") for final in ruled) == 1

    page.goto(f"{demo_site.url}/projects/sample/agreement/")
    page.locator(".chart").first.locator("path[fill='#1c6660']").nth(1).click(position={"x": 3, "y": 3})
    expect(page).to_have_url(f"{demo_site.url}/projects/sample/agreement/sentences/?label=2")
