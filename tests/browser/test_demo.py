import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

HEIGHT = "document.documentElement.scrollHeight"


def test_a_visitor_tries_each_role_and_the_strip_makes_no_page_taller(demo_site, new_page):
    page = new_page(viewport={"width": 1280, "height": 720})
    page.goto(demo_site.serve(command="demo"))
    strip = page.locator(".sample-roles")
    warnings = page.locator("main .notice, .alerts li").filter(visible=True)
    expect(page.locator("#position")).to_have_text("1 / 28")
    expect(warnings).to_have_count(0)
    for position in (2, 3):
        page.locator(".actions .primary").click()
        expect(page.locator("#position")).to_have_text(f"{position} / 28")
        expect(warnings).to_have_count(1)
        assert page.evaluate("scrollY") == 0 and strip.bounding_box()["y"] == 0
    expect(page.locator(".done")).to_contain_text("Saved")
    page.wait_for_load_state("networkidle")
    with_strip = page.evaluate(HEIGHT)
    strip.evaluate("strip => strip.remove()")
    assert with_strip <= page.evaluate(HEIGHT)

    page.reload()
    for role, heading in {"Senior": "Adjudicate", "Lead": "Overview", "Reviewer": "邮路"}.items():
        strip.get_by_role("button", name=role).click()
        expect(page.locator("h1")).to_contain_text(heading)
        expect(strip.get_by_role("button", pressed=True)).to_have_text(role)
    expect(warnings).to_have_count(0)
