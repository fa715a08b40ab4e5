from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from tests.browser.test_editor import BOX, chosen, finals
from tests.scenes import interview

pytestmark = pytest.mark.browser


def test_typed_text_is_back_after_back_reload_a_crash_a_new_login_and_a_stopped_server(site, editor, sign_in):
    page = editor(interview("a", 3))
    address = page.url
    page.fill(BOX, "保存了的。")
    page.wait_for_load_state("networkidle")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    expect(page.locator(".unsaved-list")).to_be_empty()
    page.fill(BOX, "还没保存的。")
    page.keyboard.press("Alt+1")

    def assert_it_is_back(page):
        expect(page.locator(BOX)).to_have_value("还没保存的。")
        assert chosen(page) == ["1", "4"]

    page.reload()
    assert_it_is_back(page)
    page.keyboard.press("Alt+b")
    expect(page.locator(".unsaved-list")).to_contain_text("还没保存的。")
    page.go_back()
    assert_it_is_back(page)

    crashed, page = page, page.context.new_page()
    with crashed.expect_event("crash"), suppress(Error):
        crashed.goto("chrome://crash")
    page.context.clear_cookies()
    assert_it_is_back(sign_in(page, "rui", "/projects/p/review/"))

    site.server.kill()
    site.server.wait()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".save-error")).to_contain_text("Not saved")
    site.serve(port=site.url.rsplit(":", 1)[1])
    page.goto(address)
    assert_it_is_back(page)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    assert finals(site)[1] == ("还没保存的。", [1, 4]) and page.evaluate("localStorage.length") == 0


def test_a_second_tab_gets_a_conflict_and_keeps_its_text(site, editor):
    first = editor(interview("a", 2))
    second = first.context.new_page()
    second.goto(first.url)
    first.fill(BOX, "甲。")
    second.fill(BOX, "乙。")
    first.reload()
    expect(first.locator(BOX)).to_have_value("甲。")
    first.keyboard.press("Control+Enter")
    expect(first.locator(".where .done")).to_contain_text("Saved")
    second.keyboard.press("Control+Enter")
    expect(second.locator(".save-error")).to_contain_text("You saved “甲。” in another tab")
    expect(second.locator(BOX)).to_have_value("乙。")
    assert finals(site)[0][0] == "甲。"


def test_a_character_that_cannot_be_stored_is_refused_without_harm(site, editor):
    page = editor(interview("a", 1))
    page.evaluate("document.querySelector('[name=written_text]').value = '好\\0'")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".save-error")).to_contain_text("U+0000 cannot be stored")
    page.evaluate("document.querySelector('[name=written_text]').value = '好\\ud83d'")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".save-error")).to_contain_text("U+FFFD cannot be stored")
    assert finals(site) == [None]
