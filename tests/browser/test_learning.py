import pytest
from playwright.sync_api import expect

from tests.browser.test_editor import BOX
from tests.browser.test_keys import press
from tests.browser.test_ruling_keys import key_of
from tests.scenes import interview, jsonl

pytestmark = pytest.mark.browser


def navigate(page, *keys):
    with page.expect_navigation():
        press(page, *keys)
    page.wait_for_load_state()


def test_a_senior_gives_a_reason_and_sends_finals_back_by_keys_alone(site, new_page, sign_in):
    site.run("project", "create", "p")
    site.add_user("rui", "--project", "p")
    site.add_user("sen", "--project", "p", "--role", "senior")
    answers = [(n, "rui", f"{n}号买了那个盒子。") for n in range(1, 6)]
    answers += [(n, "kai", f"{n}号买了盒子。") for n in (1, 2)]
    rows = [
        {"id": n, "document": "talk", "text": f"{n}号买了那个盒子", "ref": ref, "annotator": name, "labels": [4]}
        for n, name, ref in answers
    ]
    site.load("p", "talk.jsonl", jsonl(rows))
    site.serve()
    page = sign_in(new_page(), "sen", "/projects/p/discussion/adjudicate/")

    press(page, "r")
    page.keyboard.type("bad 那个")  # b, a and d would pick versions
    press(page, "Escape", key_of(page, "1号买了盒子。"))
    expect(page.locator("#position")).to_have_text("2 / 2")
    before_the_count = page.locator("form.answer").bounding_box()
    expect(page.locator("similar-finals")).to_contain_text("Decided otherwise: 3")
    assert page.locator("form.answer").bounding_box() == before_the_count

    navigate(page, "l")
    expect(page.locator("[name=tick]").first).to_be_focused()
    press(page, "Space", "ArrowDown", "ArrowDown", "Enter", "r")
    assert page.evaluate("getSelection().toString()") == "bad 那个"
    press(page, "End")
    page.keyboard.type("!")
    navigate(page, "Escape", "Control+Enter")
    expect(page.locator("main")).to_contain_text("Sentences that return for review: 2.")
    navigate(page, "ArrowLeft")
    expect(page.locator("#position")).to_have_text("2 / 2")

    home = sign_in(new_page(), "rui", "/projects/p/")
    expect(home.locator(".feedback .comment-text")).to_have_text(["bad 那个!", "bad 那个!", "bad 那个"])
    home.get_by_role("link", name="To review").click()
    expect(home.locator("#sent-back")).to_contain_text("bad 那个!")


def test_a_newcomer_passes_the_test_and_then_sees_the_guideline_change(site, new_page, sign_in):
    site.run("project", "create", "p")
    site.add_user("rui", "--project", "p")
    site.add_user("lea", "--project", "p", "--role", "lead")
    gold = [{"document": "gold", "text": f"第{n}句很好", "ref": f"第{n}句很好。", "annotator": "lea"} for n in "一二三"]
    site.load("p", "talk.jsonl", jsonl([row | {"labels": []} for row in gold] + interview("a", 4)))
    site.serve()
    lead = sign_in(new_page(), "lea", "/projects/p/sentences/?stage=final")
    for address in lead.locator("a.zh").evaluate_all("links => links.map((link) => link.href)"):
        lead.goto(address)
        lead.locator("[value=gold]").evaluate("button => button.closest('details')?.setAttribute('open', '')")
        with lead.expect_navigation():
            lead.click("[value=gold]")
    lead.goto(f"{site.url}/projects/p/members/entry-test/")
    lead.check("[name=entry_test]")
    with lead.expect_navigation():
        lead.get_by_role("button", name="Save").click()

    page = sign_in(new_page(), "rui", "/projects/p/review/")
    expect(page.get_by_role("button", name="Begin the test")).to_be_focused()
    navigate(page, "Enter")
    for number in (1, 2, 3):
        expect(page.locator("#position")).to_have_text(f"{number} / 3")
        expect(page.locator(BOX)).to_be_focused()
        page.keyboard.type("。")
        press(page, "Control+Enter")
    expect(page.locator("h1")).to_have_text("You have passed the entry test")

    lead.goto(f"{site.url}/projects/p/guideline/edit/")
    lead.fill("[name=text]", lead.input_value("[name=text]") + "\n\n数字一律用汉字。")
    with lead.expect_navigation():
        lead.get_by_role("button", name="Save").click()
    with page.expect_response("**/review/ahead/*"):
        navigate(page, "Enter")
    expect(page.locator("unread-guideline")).to_be_visible()
    press(page, "Alt+g")
    expect(page.locator("#guideline .changed ins")).to_have_text("数字一律用汉字。")
    press(page, "Escape", "Control+Enter")
    expect(page.locator("#position")).to_have_text("2 / 4")
    expect(page.locator("unread-guideline")).to_be_hidden()
