"""The meeting view, which shares its page with Adjudicate, with two seniors and a reviewer at once."""

import pytest
from playwright.sync_api import expect

from tests.browser.routes import intercept
from tests.browser.test_editor import BOX, finals
from tests.browser.test_keys import press
from tests.browser.test_ruling_keys import key_of
from tests.browser.test_unsaved_work import UNSAVED, save
from tests.scenes import interview

pytestmark = pytest.mark.browser

MEETING = "/projects/p/discussion/meeting/"


def test_a_pick_and_a_seniors_own_words_outlive_a_colleague_a_skip_and_an_outage(site, editor, new_page, sign_in):
    reviewer = editor(interview("a", 3))
    for number in (1, 2, 3):
        expect(reviewer.locator("#position")).to_have_text(f"{number} / 3")
        reviewer.fill(BOX, f"改{number}。")
        press(reviewer, "Alt+q", "?")
        save(reviewer)
    expect(reviewer.locator(".empty")).to_contain_text("flagged")
    for name in ("sen", "sun"):
        site.add_user(name, "--project", "p", "--role", "senior")
    laptop = {"viewport": {"width": 1280, "height": 600}}
    senior, colleague = (sign_in(new_page(**laptop), name, MEETING) for name in ("sen", "sun"))
    box, error, place = (senior.locator(selector) for selector in (BOX, ".save-error p", "#position"))

    # A reviewer only follows along, so their keys make no unsaved work.
    reviewer.goto(site.url + MEETING)
    press(reviewer, "1", "ArrowRight")
    expect(reviewer.locator("#position")).to_have_text("2 / 3")
    reviewer.wait_for_load_state()
    expect(reviewer.locator(UNSAVED)).to_have_count(0)

    press(colleague, key_of(colleague, "改1。"))
    expect(colleague.locator("#position")).to_have_text("2 / 3")
    press(senior, key_of(senior, "a第1句。"))
    expect(error).to_contain_text("Another ruling")
    expect(error).to_be_in_viewport()
    expect(box).to_have_value("a第1句。")
    senior.get_by_role("button", name="Make this the final").click()
    expect(place).to_have_text("2 / 3")
    expect(senior.locator(UNSAVED)).to_have_count(0)

    press(senior, f"Shift+{key_of(senior, '改2。')}", "x", "Escape", "w", "y", "Escape", "ArrowRight")
    expect(senior.locator(UNSAVED)).to_contain_text(["改2。xy"])
    expect(senior.get_by_role("button", name="Put it in the box")).to_be_hidden()
    senior.locator(".unsaved-list a").click()
    expect(box).to_have_value("改2。xy")

    intercept(senior, "**/meeting/", lambda route: route.abort(), times=1)
    press(senior, key_of(senior, "a第2句。"))
    expect(error).to_contain_text("try again")
    press(senior, key_of(senior, "a第2句。"))
    expect(place).to_have_text("3 / 3")
    expect(senior.locator(UNSAVED)).to_contain_text(["改2。xy"])
    senior.locator(".unsaved-list a").click()
    senior.get_by_role("button", name="Put it in the box").click()
    expect(box).to_have_value("改2。xy")
    assert [final[0] for final in finals(site) if final] == ["a第1句。", "a第2句。"]

    # A comment and a ruling whose forms have gone.
    address = site.url + colleague.get_attribute(".where a", "href")
    for page in (reviewer, senior, colleague):
        page.goto(address)
    senior.get_by_text("Your ruling").click()
    box.fill("再想想。")
    reviewer.fill("[name=comment]", "我不同意")
    colleague.locator("[name=reason]").select_option(index=1)
    colleague.locator("[value=exclude]").click()
    expect(colleague.locator(".notice.success")).to_contain_text("Excluded")
    senior.get_by_role("button", name="Make this the final").click()
    expect(senior.locator(UNSAVED)).to_contain_text(["再想想。"])
    reviewer.get_by_role("button", name="Flag for discussion").click()
    expect(reviewer.locator(".notice.error")).to_contain_text("excluded")
    expect(reviewer.locator(UNSAVED)).to_have_text(["我不同意"])
    reviewer.get_by_role("button", name="Discard").click()
    reviewer.goto(address)
    expect(reviewer.locator(UNSAVED)).to_have_count(0)
