import pytest
from playwright.sync_api import expect

from tests.browser.test_editor import BOX

pytestmark = pytest.mark.browser


def test_a_suggestion_points_to_its_edit_by_mouse_and_keyboard_and_nothing_moves(site, editor):
    page = editor([{"text": "嗯我们厂我们厂在河边，呃常去溜达"}], scheme="cs2w")
    outlined, buttons = page.locator(".spoken .suggests"), page.locator(".suggested-labels button")
    height = page.locator(".hints").bounding_box()["height"]
    page.fill(BOX, "嗯我们厂在河边，常去散步")
    expect(buttons).to_have_text(["R-type 我们厂", "Filler word 呃"])
    buttons.first.hover()
    expect(outlined).to_have_text(["我们厂"])
    page.locator(".label.suggested", has_text="Filler word").hover()
    expect(outlined).to_have_text(["呃"])
    page.mouse.move(0, 0)
    expect(outlined).to_have_count(0)
    page.locator(".label:visible").last.focus()
    page.keyboard.press("Tab")
    expect(outlined).to_have_text(["我们厂"])
    page.keyboard.press("Enter")
    expect(page.locator(".spans q")).to_have_text(["我们厂"])
    expect(page.locator(BOX)).to_be_focused()
    expect(page.locator(".alerts li")).to_have_count(0)
    expect(buttons).to_have_count(1)
    assert page.locator(".hints").bounding_box()["height"] == height
    page.keyboard.press("Alt+0")
    expect(page.locator(".spans q")).to_have_text(["我们厂", "呃"])
    expect(page.locator(".suggestion")).to_be_hidden()
