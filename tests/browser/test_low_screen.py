"""A laptop's screen, on which a sentence's card does not always fit."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_editor import BOX, chosen
from tests.browser.test_keys import press
from tests.scenes import jsonl

pytestmark = pytest.mark.browser

LAPTOP = {"width": 1366, "height": 720}
SAVE = "[data-command=save]"


def save(page, then):
    press(page, "Control+Enter")
    expect(page.locator("#position")).to_have_text(then)
    expect(page.locator(".where .done")).to_contain_text("Saved")


def test_a_reviewer_sees_what_the_keys_do(site, editor):
    page = editor([{"document": "talk", "text": f"他{n}号买了苹果。"} for n in range(1, 10)], "cs2w", viewport=LAPTOP)
    for position in range(2, 8):
        save(page, f"{position} / 9")
    expect(page.locator(SAVE)).to_be_in_viewport(ratio=1)
    expect(page.locator(".where progress")).to_have_js_property("value", 6)

    press(page, "Alt+m")
    expect(page.locator(".where")).not_to_be_in_viewport(ratio=1)
    save(page, "8 / 9")
    expect(page.locator(".where")).to_be_in_viewport(ratio=1)

    panel = page.locator(".team-rewrites")
    press(page, "ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft")
    expect(panel).to_be_visible()
    expect(panel).not_to_be_in_viewport()
    press(page, "Alt+Quote")
    expect(panel).to_be_in_viewport()
    press(page, "Escape")
    expect(panel).to_be_hidden()

    page.keyboard.insert_text("香蕉")
    expect(page.locator(".spoken")).to_have_attribute("data-written", "他8号买了香蕉。")
    press(page, "Alt+s")
    expect(page.locator(".spoken .picked")).to_have_text(["苹", "果"])

    press(page, "Alt+q")
    expect(page.locator("#discuss")).to_be_in_viewport(ratio=0.95)


def test_a_label_leaves_the_cursor_and_a_first_review_of_two_is_no_final(site, new_page, sign_in):
    site.run("project", "create", "p")
    site.load("p", "talk.jsonl", jsonl([{"document": "talk", "text": f"他{n}号来。"} for n in range(5)]))
    for name in ("rui", "kai"):
        site.add_user(name, "--project", "p")
    site.serve()
    page = sign_in(new_page(viewport=LAPTOP), "rui", "/projects/p/review/")
    page.locator(".label span").first.click()
    page.locator(".label input").last.click()
    assert chosen(page) == ["1", "4"]
    expect(page.locator(BOX)).to_be_focused()

    page.wait_for_load_state("networkidle")
    save(page, "2 / 5")
    expect(page.locator(".where progress")).to_have_js_property("value", 0)


def test_a_senior_sees_the_labels_of_their_own_version_and_then_the_next_versions(site, new_page, sign_in):
    site.run("project", "create", "p")
    rows = [
        {
            "id": n,
            "document": "talk",
            "text": f"嗯他{n}号来",
            "ref": f"{who}{n}号来。",
            "labels": [4],
            "annotator": name,
        }
        for name, who in (("rui", "他"), ("kai", "她"))
        for n in (1, 2, 3)
    ]
    site.load("p", "talk.jsonl", jsonl(rows))
    site.add_user("sen", "--project", "p", "--role", "senior")
    site.serve()
    page = sign_in(new_page(viewport=LAPTOP), "sen", "/projects/p/discussion/adjudicate/")
    for key, then in (("w", "2 / 3"), ("Shift+A", "3 / 3")):
        press(page, "r", "x", "Enter", key)
        expect(page.locator(BOX)).to_be_focused()
        expect(page.locator(SAVE)).to_be_in_viewport(ratio=1)
        press(page, "x")
        save(page, then)
        expect(page.locator(".where")).to_be_in_viewport(ratio=1)
        expect(page.locator(".choices-to-rule")).to_be_in_viewport(ratio=1)
