import pytest
from playwright.sync_api import expect

from tests.browser.routes import intercept
from tests.scenes import interview

pytestmark = pytest.mark.browser

BOX = "textarea[name=written_text]"
MARKUP = "<img src=x onerror=alert(1)>a<b"


def chosen(page):
    return page.eval_on_selector_all("input[name=label]:is(:checked, [type=hidden])", "all => all.map(e => e.value)")


def finals(site):
    return [row["final"] and (row["final"]["written_text"], row["final"]["error_type"]) for row in site.dump("p")]


def test_no_key_fires_while_an_input_method_composes(site, editor):
    page = editor(interview("a", 2))
    saves = []
    page.on("request", lambda request: request.url.endswith("/save/") and saves.append(request))
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "nage", "selectionStart": 4, "selectionEnd": 4})
    keys = [("1", "Digit1", 0), ("1", "Digit1", 1), ("Backspace", "Backspace", 0), ("Escape", "Escape", 0)]
    keys += [("Enter", "Enter", 0), ("Enter", "Enter", 2)]
    for key, code, modifiers in keys:
        ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "code": code, "modifiers": modifiers})
    ime.send("Input.insertText", {"text": "那个"})
    for key, code, modifiers in keys:
        event = {"key": key, "code": code, "modifiers": modifiers, "windowsVirtualKeyCode": 229}
        ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **event})
    page.keyboard.press("1")
    expect(page.locator(BOX)).to_have_value("a第1句。那个1")
    assert (saves, chosen(page)) == ([], ["4"])
    page.keyboard.press("Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    assert finals(site) == [("a第1句。那个1", [4]), None]


def test_keys_pressed_while_a_save_is_slow_touch_nothing_else(site, editor):
    page = editor(interview("a", 3))
    page.wait_for_load_state("networkidle")
    held = []
    intercept(page, "**/save/", lambda route: held.append(route))
    for key in ("Alt+2", "Control+Enter", "Control+Enter", "Alt+1", "Control+Enter"):
        page.keyboard.press(key)
    page.wait_for_timeout(2000)
    assert len(held) == 1 and page.locator(".where .done").inner_text() == ""
    expect(page.locator(".before li")).to_have_text(["1 a第1句。 rewritten"])
    held[0].continue_()
    expect(page.locator(".where .done")).to_contain_text("Saved")
    expect(page.locator("#position")).to_have_text("2 / 3")
    expect(page.locator(BOX)).to_have_value("a第2句。")
    assert (chosen(page), len(held)) == (["4"], 1)
    assert finals(site) == [("a第1句。", [2, 4]), None, None]


def test_the_diff_follows_the_typing_and_marks_only_the_change(editor):
    page = editor([{"spoken_text": "他那个明天来"}])
    page.fill(BOX, "他明天来")
    expect(page.locator(".spoken del")).to_have_text(["那个"])
    expect(page.locator(".backdrop ins")).to_have_count(0)


def test_markup_stays_text_in_the_live_diff_and_in_spans(site, editor):
    page = editor([{"spoken_text": MARKUP}], "cs2w")
    page.fill(BOX, MARKUP + "</textarea>" + MARKUP)
    expect(page.locator(".spoken")).to_have_text(MARKUP)
    expect(page.locator(".backdrop")).to_have_text(MARKUP + "</textarea>" + MARKUP)
    page.keyboard.press("Alt+1")
    expect(page.locator(".spans q")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    page.keyboard.press("Control+Enter")
    expect(page.locator("main")).to_contain_text("Nothing is left")
    assert finals(site) == [(MARKUP + "</textarea>" + MARKUP, ["filler"])]


def test_a_selected_span_is_counted_in_code_points(site, editor):
    page = editor([{"spoken_text": "𠮷😀那个很好", "written_text": "他说𠮷😀很好"}], "cs2w")
    page.locator('.spoken [data-s="2"]').drag_to(page.locator('.spoken [data-s="3"]'))
    page.get_by_role("button", name="Disfluency › Filler word").click()
    assert chosen(page) == ["filler:2:4"]
    page.keyboard.press("Control+Enter")
    page.get_by_role("link", name="Back").click()
    expect(page.locator(".spans q")).to_have_text("那个")
    assert site.dump("p")[0]["final"]["spans"] == [{"label": "filler", "start": 2, "end": 4}]


def test_a_save_that_fails_says_so_and_keeps_the_text(site, editor, sign_in):
    page = editor(interview("a", 2))
    page.fill(BOX, "我的改写。")
    page.context.set_offline(True)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".save-error")).to_contain_text("Not saved: the server did not confirm it")
    page.context.set_offline(False)
    page.context.clear_cookies(name="sessionid")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".save-error")).to_contain_text("you have been signed out")
    sign_in(page.context.new_page(), "rui").close()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    assert finals(site)[0] == ("我的改写。", [4])


def test_a_retired_label_stays_on_an_answer_that_is_saved_again(site, editor):
    page = editor(interview("a", 1))
    site.query("UPDATE corpus_label SET retired = TRUE WHERE code IN ('3', '4') RETURNING id")
    page.reload()
    expect(page.locator(".label:visible")).to_have_count(3)
    page.keyboard.press("x")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".done")).to_contain_text("Saved")
    assert finals(site) == [("a第1句。x", [4])]
