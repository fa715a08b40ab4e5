import pytest
from playwright.sync_api import expect

from tests.browser.test_editor import BOX
from tests.browser.test_keys import press
from tests.scenes import jsonl

pytestmark = pytest.mark.browser


def test_a_key_that_is_changed_in_one_tab_works_at_once_in_the_other(site, editor):
    page = editor([{"text": "嗯第一句"}, {"text": "第二句"}, {"text": "第三句"}])
    settings = page.context.new_page()
    settings.goto(f"{site.url}/accounts/shortcuts/")
    settings.locator("#key-save").focus()
    press(settings, "Enter", "Alt+k")
    expect(settings.get_by_role("alert")).to_contain_text("Alt+K is the key of “Skip”")
    expect(settings.locator("#key-save")).to_be_focused()
    press(settings, "Enter", "F9")
    expect(settings.locator("#key-save")).to_have_text("F9")

    expect(page.locator("button[value=save] kbd")).to_have_text("F9")
    press(page, "Control+Enter", "x", "F9")
    expect(page.locator(".done")).to_contain_text("Saved")
    assert [row["final"] and row["final"]["written_text"] for row in site.dump("p")] == ["嗯第一句x", None, None]

    # Someone without a keyboard finds every command in the list of shortcuts.
    page.get_by_role("button", name="Shortcuts").click()
    expect(page.locator("#help [data-presses=tie]")).to_be_hidden()
    page.locator("#help [data-presses=skip]").click()
    expect(page.locator("#position")).to_have_text("3 / 3")


def test_the_same_words_open_with_the_last_answer_and_a_word_shows_the_teams_rewrites(site, editor):
    page = editor([{"id": n, "text": "嗯咱们走吧", "ref": "咱们走吧。", "labels": [4]} for n in (1, 2)])
    final = {"text": "咱们家养过三头牛", "ref": "我们家养过三头牛。", "labels": [3]}
    site.load("p", "done.jsonl", jsonl([final]), "--as", "final")
    panel = page.locator(".team-rewrites")
    press(page, "Home", "Shift+ArrowRight", "Shift+ArrowRight")
    expect(panel).to_contain_text("→ 我们")
    page.keyboard.insert_text("我们")
    press(page, "Alt+3", "Control+Enter")

    expect(page.locator("#position")).to_have_text("2 / 2")
    expect(page.locator(BOX)).to_have_value("我们走吧。")
    expect(page.locator("[name=label][value='3']")).to_be_checked()
    expect(panel).to_be_hidden()
    press(page, "Alt+r", "Home", "Alt+'")
    expect(panel).to_contain_text("我们家养过三头牛。")
    press(page, "Alt+'")
    expect(panel).to_be_hidden()
    press(page, "Alt+y")
    expect(page.locator(BOX)).to_have_value("我们走吧。")
