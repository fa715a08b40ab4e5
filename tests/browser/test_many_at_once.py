import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.test_keys import press
from tests.scenes import jsonl

pytestmark = pytest.mark.browser


@pytest.fixture
def page(site, new_page, sign_in):
    """A lead's list of six finals. Every other one says 溜达 twice."""
    site.run("project", "create", "p")
    texts = [f"第{n}天溜达了又溜达。" if n % 2 == 0 else f"第{n}天在家。" for n in range(6)]
    rows = [{"document": "talk", "text": f"嗯{text}", "ref": text, "labels": [4]} for text in texts]
    site.load("p", "talk.jsonl", jsonl(rows), "--as", "final")
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.serve()
    return sign_in(new_page(), "lea", "/projects/p/sentences/")


def tab_to(page, target):
    """Only with the keyboard, so it fails for what that cannot reach."""
    for _press in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("out of the keyboard's reach")


def enter(page, name, role="button"):
    tab_to(page, page.get_by_role(role, name=name, exact=True))
    with page.expect_navigation():
        press(page, "Enter")


def assert_accessible(page):
    if not (axe := os.environ.get("TEST_AXE")):
        pytest.skip("set TEST_AXE to the path of axe.min.js, from npm's axe-core")
    page.evaluate(Path(axe).read_text() + ";0")
    for scheme, width in (("dark", 768), ("light", 1280)):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("axe.run().then(result => result.violations)") == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_lead_ticks_replaces_and_undoes_by_keys_alone(site, page):
    ticks, bar = page.locator("[name=sentence]"), page.locator(".bulk-bar")
    expect(bar).to_be_hidden()
    ticks.nth(1).click()
    ticks.nth(4).click(modifiers=["Shift"])
    expect(bar.get_by_role("status")).to_have_text("Ticked on this page: 4", use_inner_text=True)
    assert_accessible(page)
    press(page, "ArrowUp", "Space", "Enter")
    expect(bar.get_by_label("Action")).to_be_focused()
    enter(page, "Preview")
    expect(page.locator("[name=tick]:checked")).to_have_count(3)

    enter(page, "Back to the sentences", "link")
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type("溜(达")
    press(page, "Tab", "Space")
    expect(page.get_by_role("alert")).to_contain_text("not a regular expression")
    press(page, "Shift+Tab", "End", ")", "Enter")
    expect(page.locator("#listed")).to_contain_text("3 of 6")
    expect(page.locator("mark")).to_have_count(12)
    tab_to(page, page.get_by_label("Tick all that were found"))
    press(page, "Space")
    expect(bar).to_contain_text("For all the sentences that your search found.", use_inner_text=True)
    press(page, "Enter", "End")
    expect(bar.get_by_label("Find")).to_have_value("溜(达)")
    press(page, "Tab", "Tab")
    page.keyboard.type(r"散步\1")
    with page.expect_navigation():
        press(page, "Enter")

    hits = page.locator(".hit input")
    expect(hits).to_have_count(6)
    tab_to(page, hits.first)
    press(page, "ArrowDown", "Space", "Enter")
    expect(page.get_by_role("button", name="Apply what is ticked")).to_be_focused()
    expect(page.locator(".hit ins:visible")).to_have_count(5)
    assert_accessible(page)
    enter(page, "Apply what is ticked")
    expect(page.locator(".legend")).to_have_text("Changed 3")
    assert_accessible(page)
    finals = [row["final"]["written_text"] for row in site.dump("p")]
    assert (finals[0], finals[4]) == ("第0天散步达了又溜达。", "第4天散步达了又散步达。")

    enter(page, "Undo…", "link")
    enter(page, "Undo it")
    expect(page.locator(".legend")).to_have_text("Put back 3")
    assert not any("散步" in row["final"]["written_text"] for row in site.dump("p"))
    enter(page, "Earlier actions", "link")
    expect(page.get_by_role("row").last).to_contain_text("undone")
