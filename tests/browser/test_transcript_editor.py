"""The transcript editor, by keyboard."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.routes import intercept
from tests.films import wav
from tests.scenes import jsonl

pytestmark = pytest.mark.browser

TALK = [
    ("记者", "您多大了？"),
    ("奶奶", "我快八十了，真棒，身体还行。"),
    ("奶奶", "我千了一辈子。"),
    ("奶奶", "地里的活都千。"),
    ("奶奶", "有一千块<b>钱</b>。"),
]
ROLES = {"记者": "interviewer", "奶奶": "subject"}
ROWS = [
    {"speaker": name, "role": ROLES[name], "spoken_text": text, "start_ms": 1000 * index, "end_ms": 1000 * index + 900}
    for index, (name, text) in enumerate(TALK)
]


@pytest.fixture
def documents(site, new_page, sign_in):
    site.run("project", "create", "p")
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.serve()
    return sign_in(new_page(), "lea", "/projects/p/documents/")


@pytest.fixture
def page(site, documents):
    site.load("p", "talk.jsonl", jsonl(ROWS))
    return opened(documents, f"{site.url}/projects/p/documents/1/transcript/")


def opened(page, address):
    page.goto(address)
    expect(page.locator("#transcript-field")).to_be_focused()
    return page


def press(page, keys):
    for key in keys.split():
        if key.isascii():
            page.keyboard.press(key)
        else:
            page.keyboard.insert_text(key)


def shown(page):
    return page.evaluate(
        """[...document.querySelectorAll('.line')].map(line =>
        [...line.querySelectorAll('.who b, .text p')].map(part => part.textContent).join(':'))"""
    )


def stored(site):
    return [f"{row['speaker']}:{row['spoken_text']}" for row in site.dump("p")]


def save(page):
    press(page, "Control+s")
    expect(page.locator("#transcript-message")).to_contain_text("Saved.")
    expect(page.get_by_text("Not saved yet")).to_be_hidden()


def test_splits_merges_speakers_and_replacing_are_saved_and_undone_even_after_saving(site, page):
    before = shown(page)
    press(page, "ArrowDown Control+ArrowRight Enter 2 Control+ArrowRight Enter 1 ArrowDown ArrowDown Backspace")
    press(page, "Control+h 千 Tab 干")
    page.locator("#hits input").last.uncheck()
    press(page, "Enter")
    edited = [
        "记者:您多大了？",
        "奶奶:我快八十了。",
        "记者:真棒。",
        "奶奶:身体还行。",
        "奶奶:我干了一辈子，地里的活都干。",
        before[-1],
    ]
    assert shown(page) == edited and page.locator(".line.turn").count() == 4

    press(page, "Alt+r")
    page.locator("#speakers input").nth(1).fill("小李")
    page.get_by_role("button", name="Add a speaker").click()
    press(page, "爷爷 Enter Control+End 4 End 1")
    save(page)
    edited = [line.replace("记者", "小李") for line in edited[:-1]] + ["爷爷:有一千块<b>钱</b>。1"]
    assert stored(site) == shown(page) == edited

    press(page, "Control+z " * 9)
    save(page)
    assert stored(site) == shown(page) == before
    press(page, "Control+y " * 9)
    save(page)
    assert stored(site) == edited
    assert [row["role"] for row in site.dump("p")][::2] == ["interviewer", "interviewer", "subject"]


def test_an_input_methods_keys_are_left_to_it(page):
    session = page.context.new_cdp_session(page)
    for letters in ("n", "na"):
        session.send(
            "Input.imeSetComposition", {"text": letters, "selectionStart": len(letters), "selectionEnd": len(letters)}
        )
    for key in ("Enter", "Backspace", "ArrowDown"):
        page.locator("#transcript-field").dispatch_event("keydown", {"key": key, "isComposing": True})
    session.send("Input.insertText", {"text": "那"})
    press(page, "么")
    assert shown(page)[:2] == ["记者:那么您多大了？", "奶奶:我快八十了，真棒，身体还行。"]
    press(page, "Control+z")
    assert shown(page)[0] == "记者:您多大了？"


def test_typing_outlasts_a_reload_a_failed_save_and_a_colleagues_changes(site, page, new_page, sign_in):
    press(page, "那 ArrowDown ArrowDown 反正")
    intercept(page, "**/transcript/?*", lambda route: route.abort())
    press(page, "Control+s")
    expect(page.get_by_text("the server did not confirm it")).to_be_visible()
    page.unroute("**/transcript/?*")
    typed = shown(page)
    assert shown(opened(page, page.url)) == typed

    other = opened(sign_in(new_page(), "lea"), page.url)
    press(other, "1 ArrowDown ArrowDown 以前 ArrowDown 那会儿")
    save(other)
    press(page, "Control+s")
    expect(page.locator("#misfit-lines")).to_have_text("奶奶：反正我千了一辈子。")
    expect(opened(page, page.url).locator("#misfit-lines")).to_have_text("奶奶：反正我千了一辈子。")
    save(page)
    assert stored(site)[:4:3] == ["奶奶:那您多大了？", "奶奶:那会儿地里的活都千。"] and stored(site) == shown(page)
    page.get_by_role("button", name="Discard").click()
    assert page.evaluate("localStorage.length") == 0


def rename(page, *names):
    press(page, "Alt+r")
    for index, name in enumerate(names):
        page.locator("#speakers input").nth(index).fill(name)
    press(page, "Enter")


def test_an_old_tab_keeps_a_colleagues_speakers_and_says_what_it_could_not_save(site, page, new_page, sign_in):
    site.query("UPDATE corpus_sentence SET guess = 'speaker' RETURNING id")
    opened(page, page.url)
    other = opened(sign_in(new_page(), "lea"), page.url)
    press(other, "ArrowDown 2")
    save(other)
    press(page, "Alt+c")
    save(page)
    assert stored(site)[1] == "记者:我快八十了，真棒，身体还行。"
    assert site.query("SELECT DISTINCT guess FROM corpus_sentence") == [("",)]

    press(other, "Control+End 1")
    rename(other, "奶奶", "小李")
    save(other)
    rename(page, "奶奶", "小王")
    press(page, "Control+s")
    expect(page.locator("#misfit-lines")).to_have_text("记者 → 小王 (interviewer)")

    press(other, "Control+Home 1 ArrowDown 1")
    save(other)
    press(page, "Control+End 2")
    save(page)
    expect(page.get_by_text("Someone else's changes are now shown too.")).to_be_visible()
    assert shown(page) == stored(site)
    assert [row["role"] for row in site.dump("p")] == ["subject"] * 4 + ["interviewer"]


def test_a_second_tab_neither_takes_the_first_ones_typing_away_nor_doubles_it(page):
    press(page, "那")
    rename(page, "记者", "奶奶")
    typed = shown(page)
    second = opened(page.context.new_page(), page.url)
    second.wait_for_function("() => localStorage.length === 2")
    assert shown(opened(second, page.url)) == typed
    expect(second.locator("#misfits")).to_be_hidden()
    press(second, "Control+z " * 2)
    assert shown(second) != typed and shown(opened(page, page.url)) == typed


def test_it_asks_before_a_review_goes_back_and_leads_from_doubt_to_doubt(site, page):
    address = page.url
    page.goto(f"{site.url}/projects/p/review/")
    press(page, "Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    fixes = json.dumps([{"old": "千", "new": "干"}])
    site.query(f"UPDATE corpus_sentence SET suggested_fixes = '{fixes}' WHERE position IN (3, 5) RETURNING id")
    site.query("UPDATE corpus_sentence SET guess = 'doubtful' WHERE position = 2 RETURNING id")
    (recording := site.home.parent / "talk.wav").write_bytes(wav(6))
    site.run("attach", "p", recording)

    first_tool = opened(page, address).get_by_role("button", name="Next doubt")
    assert first_tool.bounding_box()["x"] >= page.locator(".tools").bounding_box()["x"]
    press(page, "请问 Tab Control+Enter Control+Enter Control+Shift+Enter")
    expect(page.get_by_role("button", name="Next doubt")).to_be_hidden()
    press(page, "ArrowUp Alt+l")
    expect(page.locator(".line").nth(3)).to_contain_class("heard")
    press(page, "Alt+l Control+s")
    expect(page.locator("#sent-back")).to_contain_text("您多大了？")
    press(page, "Escape")
    assert stored(site)[0] == "记者:您多大了？"
    press(page, "Control+s")
    expect(page.locator("#sent-back")).to_contain_text("lea")
    page.get_by_role("button", name="Save, and send them back").press("Enter")
    expect(page.get_by_text("Sentences sent back for review: 1.")).to_be_visible()
    assert stored(site)[::2] == ["记者:请问您多大了？", "奶奶:我干了一辈子。", "奶奶:有一千块<b>钱</b>。"]
    assert opened(page, address).locator(".doubtful").count() == 0


def test_a_file_is_edited_in_its_preview(site, documents):
    page = documents
    page.set_input_files("[name=files]", {"name": "talk.jsonl", "mimeType": "text/plain", "buffer": jsonl(ROWS)})
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Edit the transcript").click()
    expect(page.locator("#transcript-field")).to_be_focused()
    press(page, "ArrowDown Control+ArrowRight Enter 2")
    expect(page.locator("#transcript-message")).to_have_text("Saved.")
    press(page, "嘿")
    edited = shown(page)
    page.get_by_role("button", name="Save and close").click()
    expect(page.get_by_text("With your edits of: talk.")).to_be_visible()
    page.get_by_role("button", name="Confirm import").click()
    expect(page.get_by_role("heading", name="Import finished")).to_be_visible()
    assert stored(site) == edited and edited[2] == "记者:嘿真棒，身体还行。"


def cursor(page):
    return page.locator("#transcript-field").evaluate(
        "({value, selectionStart}) => value.slice(0, selectionStart) + '|' + value.slice(selectionStart)"
    )


def test_one_chord_starts_another_speakers_turn_within_a_sentence(site, page):
    before = shown(page)
    press(page, "ArrowDown Control+ArrowRight Shift+ArrowRight Alt+2 Meta+ArrowRight Alt+1")
    edited = [before[0], "奶奶:我快八十了。", "记者:真棒。", "奶奶:身体还行。", *before[2:]]
    assert shown(page) == edited and cursor(page) == "|身体还行。"
    press(page, "Control+z Control+z")
    assert shown(page) == before

    press(page, "Control+y Control+y End ArrowLeft Alt+2 Alt+9")
    expect(page.locator("#transcript-message")).to_contain_text("No speaker has that number.")
    edited[3] = "记者:身体还行。"
    save(page)
    assert stored(site) == shown(page) == edited


def test_the_cursor_keeps_to_the_text_and_shows_what_follows(site, documents):
    texts = ["退休金6,000多，够花。", "那时候地里的活都干，" * 7 + "累。", *(f"第{number}句。" for number in range(40))]
    site.load("p", "talk.jsonl", jsonl([ROWS[1] | {"spoken_text": text} for text in texts]))
    documents.set_viewport_size({"width": 900, "height": 720})
    page = opened(documents, f"{site.url}/projects/p/documents/1/transcript/")
    press(page, "Control+ArrowRight")
    assert cursor(page) == "退休金6,000多，|够花。"
    press(page, "Alt+ArrowLeft Alt+ArrowLeft")
    assert cursor(page) == "退休金|6,000多，够花。"
    place = page.locator(".current").bounding_box()
    press(page, "Tab")
    expect(page.locator("#transcript-message")).to_contain_text("No more doubts.")
    assert page.locator(".current").bounding_box() == place
    press(page, "Escape")
    expect(page.locator("#save")).to_be_focused()
    press(page, "Escape Alt+ArrowRight")
    assert cursor(page) == "退休金6,000|多，够花。"

    press(page, "ArrowDown End")  # the sentence takes two lines
    assert cursor(page) == f"{texts[1]}|"
    press(page, "Home ArrowRight")
    for _repeat in range(3):
        page.keyboard.down("Backspace")
    page.keyboard.up("Backspace")
    assert cursor(page) == f"|{texts[1][1:]}"

    press(page, "ArrowDown " * 25)
    expect(page.locator(".line").nth(26)).to_contain_class("current")
    for index in (20, 31):
        expect(page.locator(".line").nth(index)).to_be_in_viewport(ratio=1)
