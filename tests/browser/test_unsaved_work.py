"""Unsaved work where two actions, two tabs or two people cross."""

import pytest
from playwright.sync_api import expect

from tests.browser.routes import intercept
from tests.browser.test_editor import BOX, chosen, finals
from tests.browser.test_keys import press
from tests.scenes import interview

pytestmark = pytest.mark.browser

UNSAVED = ".unsaved-list .zh"


def tab(beside, address):
    page = beside.context.new_page()
    page.goto(address)
    return page


def save(page):
    page.get_by_role("button", name="Save and next").click()


def test_no_tab_restore_or_new_draft_takes_the_place_of_other_work(site, editor):
    first = editor(interview("a", 2))
    address = site.url + first.get_attribute("#answer", "data-address")
    first.fill(BOX, "甲。")
    second = tab(first, address)
    second.fill(BOX, "乙。")
    second.close(run_before_unload=True)
    second = tab(first, address)
    expect(second.locator(BOX)).to_have_value("乙。")
    expect(second.locator(UNSAVED)).to_contain_text(["甲。"])
    save(second)
    expect(second.locator(".where .done")).to_contain_text("Saved")

    # The first tab's text is older than that save, so it is offered and not put in.
    first.goto(address)
    expect(first.locator(BOX)).to_have_value("乙。")
    first.get_by_role("button", name="Put it in the box").click()
    expect(first.locator(BOX)).to_have_value("甲。")

    press(first, "Alt+h")
    first.get_by_role("link", name="Restore").click()
    expect(first.locator(".answer .notice")).to_contain_text("your answer stays: 乙。")
    first.keyboard.type("丙")
    first.reload()
    expect(first.locator(BOX)).to_have_value("a第1句。丙")
    expect(first.locator(UNSAVED)).to_contain_text(["甲。"])

    press(first, "Alt+w")
    expect(first.locator("#origin")).to_contain_text("Draft by rules")
    expect(first.locator(BOX)).to_have_value("a第1句。")
    expect(first.locator(UNSAVED)).to_have_count(2)
    first.goto(address)
    expect(first.locator(BOX)).to_have_value("乙。")
    assert finals(site)[0][0] == "乙。"


def test_a_refusal_does_not_turn_untouched_text_into_unsaved_work(site, editor):
    page = editor(interview("a", 2, drafted=False))
    site.query("UPDATE annotation_reviewsettings SET drafts = false RETURNING drafts")
    press(page, "Alt+w")
    expect(page.locator("#work")).to_contain_text("This project runs without drafts")
    site.query("UPDATE annotation_reviewsettings SET drafts = true RETURNING drafts")
    site.run("draft", "p", "--drafter", "rules")
    page.goto(f"{site.url}/projects/p/review/")
    expect(page.locator(BOX)).to_have_value("a第1句。")
    expect(page.locator(".unsaved-list")).to_be_empty()


def test_panels_and_label_changes_drop_nothing(site, editor):
    texts = ["那个我千活，嗯他上班。", "他很忙。", "再见。"]
    page = editor([{"document": "a", "text": text} for text in texts], "cs2w")
    page.fill(BOX, "我千活，他去上班。")
    expect(page.locator(".backdrop ins")).to_have_text("去")
    page.locator('.spoken [data-s="0"]').drag_to(page.locator('.spoken [data-s="1"]'))
    press(page, "1")
    assert chosen(page) == ["filler:0:2"]

    press(page, "Alt+x")
    page.select_option("[name=reason]", "sensitive")
    save(page)
    expect(page.locator(".save-error")).to_contain_text("you have begun to exclude")
    page.reload()
    expect(page.locator("[name=reason]")).to_have_value("sensitive")
    page.get_by_role("button", name="Cancel").click()

    press(page, "Alt+t")
    page.fill("[name=spoken_text]", "那个我千活，\n嗯他上班。")
    press(page, "Escape")
    save(page)
    expect(page.locator(".save-error")).to_contain_text("transcript is not applied")
    page.locator("[value=repair]").click()
    expect(page.locator("#position")).to_have_text("1 / 4")
    assert page.input_value(BOX).startswith("我千活") and chosen(page) == ["filler:0:2"]

    # A label gets another code under the stored copy, and is then merged under the open page.
    site.query("UPDATE corpus_label SET code = 'um' WHERE code = 'filler' RETURNING id")
    page.reload()
    assert chosen(page) == ["um:0:2"]
    into = "(SELECT id FROM corpus_label WHERE code = 'r_type')"
    site.query(f"UPDATE corpus_label SET merged_into_id = {into} WHERE code = 'um' RETURNING id")
    save(page)
    expect(page.locator(BOX)).to_have_value("他去上班。")
    expect(page.locator(".where .done")).to_contain_text("Saved")

    press(page, "Alt+t")
    page.fill("[name=spoken_text]", "嗯她上班。")
    page.get_by_role("button", name="Merge with the next").click()
    expect(page.locator("#position")).to_have_text("2 / 3")
    assert "去上班" in page.input_value(BOX) and page.input_value(BOX).endswith("他很忙。")
    expect(page.locator(".unsaved-list")).to_be_empty()
    rows = site.dump("p")
    assert rows[0]["final"]["spans"] == [{"label": "r_type", "start": 0, "end": 2}]
    assert rows[1]["spoken_text"] == "嗯她上班，他很忙。"


def test_what_was_typed_for_a_withheld_sentence_goes_and_a_refusal_gives_its_reason(site, editor, new_page, sign_in):
    page = editor(interview("a", 3))
    history = site.url + page.get_by_role("link", name="History").get_attribute("href")
    page.fill(BOX, "不该留下的。")
    press(page, "Alt+k")
    expect(page.locator(UNSAVED)).to_contain_text(["不该留下的。"])
    other_tab = page.context.new_page()
    other_tab.goto(history)
    other_tab.fill("[data-text-name*=':comment:']", "也不该留下的。")
    other_tab.close()
    site.add_user("sen", "--project", "p", "--role", "senior")
    senior = sign_in(new_page(), "sen")
    senior.goto(history)
    senior.select_option("[name=reason]", "sensitive")
    senior.get_by_role("button", name="Exclude this sentence").click()
    expect(senior.locator(".notice.success")).to_contain_text("Excluded")
    page.reload()
    page.wait_for_load_state("networkidle")
    expect(page.locator(".unsaved-list")).to_be_empty()
    assert page.evaluate("localStorage.length") == 0

    press(page, "Alt+q", "?", "Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Flagged")
    senior.goto(f"{site.url}/projects/p/discussion/meeting/")
    site.query("UPDATE corpus_member SET role = (SELECT MIN(role) FROM corpus_member) RETURNING id")
    senior.fill(BOX, "裁定。")
    press(senior, "Control+Enter")
    expect(senior.locator(".save-error")).to_contain_text("A lead of the project can change your role")
    senior.context.clear_cookies()
    sign_in(senior.context.new_page(), "rui")
    press(senior, "Control+Enter")
    expect(senior.locator(".save-error")).to_contain_text("signed in as someone else")
    expect(senior.locator(BOX)).to_have_value("裁定。")

    page.goto(f"{site.url}/projects/p/sentences/")
    expect(page.locator("#found")).to_contain_text("第3句")
    page.context.set_offline(True)
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator("#found")).to_have_text(
        "This could not be loaded: the server failed or did not answer. Try again in a moment."
    )
    page.context.set_offline(False)
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator("#found")).to_contain_text("第3句")


def test_a_typo_fix_on_the_sentence_page_drops_nobodys_unsaved_work(site, editor, new_page, sign_in):
    page = editor([{"document": "a", "text": "嗯我千活。"}])
    site.add_user("sen", "--project", "p", "--role", "senior")
    senior = sign_in(new_page(), "sen", page.get_by_role("link", name="History").get_attribute("href"))

    def repair(text):
        senior.get_by_role("heading", name="Repair the transcript").click()
        senior.fill("[name=spoken_text]", text)
        senior.locator("[value=repair]").click()
        expect(senior.locator(".card.open")).to_contain_text(text)

    page.fill(BOX, "我在千活。")
    press(page, "Alt+4")
    senior.fill("[name=comment]", "写了一半")
    repair("嗯我干活。")
    expect(senior.locator("[name=comment]")).to_have_value("写了一半")
    save(page)
    expect(page.locator(BOX)).to_have_value("我在干活。")
    assert chosen(page) == ["4"] and not page.locator(UNSAVED).count()
    save(page)
    expect(page.locator(".done")).to_contain_text("Saved")

    senior.reload()
    senior.get_by_text("Your ruling").click()
    senior.fill(BOX, "裁定。")
    repair("嗯我干事。")
    senior.get_by_role("button", name="Put it in the box").click()
    expect(senior.locator(BOX)).to_have_value("裁定。")
    expect(senior.locator(UNSAVED)).to_contain_text(["Constituent redundancy"])


# The second press carries its own time, so the test does not depend on the machine's speed.
PRESS_TWICE = """async ({ gap, typed, holdsCtrl }) => {
  const start = performance.now();
  const press = (time) => {
    const event = new KeyboardEvent("keydown", { key: "Enter", code: "Enter", ctrlKey: true, bubbles: true });
    document.activeElement.dispatchEvent(Object.defineProperty(event, "timeStamp", { value: time }));
  };
  const shown = new Promise((resolve) => document.addEventListener("sentence-shown", resolve, { once: true }));
  press(start);
  if (!holdsCtrl) document.dispatchEvent(new KeyboardEvent("keyup", { key: "Control" }));
  await shown;
  if (typed) document.execCommand("insertText", false, typed);
  press(start + gap);
}"""
NEWER_THAN_SAFARI_16 = "delete Element.prototype.checkVisibility; delete Array.prototype.toSorted"


def test_a_double_press_saves_once_an_edited_sentence_waits_its_turn_and_enter_adds_no_line(site, editor):
    page = editor(interview("a", 8))
    page.add_init_script(NEWER_THAN_SAFARI_16)
    page.reload(wait_until="networkidle")
    press(page, "ArrowLeft", "Enter", "Shift+Enter")
    for presses, position in (({"gap": 120}, 2), ({"gap": 60, "holdsCtrl": True}, 3)):
        page.evaluate(PRESS_TWICE, presses)
        expect(page.locator(".where .done")).to_contain_text("Saved")
        page.wait_for_timeout(400)
        expect(page.locator("#position")).to_have_text(f"{position} / 8")

    held = []
    intercept(page, "**/save/", lambda route: held.append(route), times=1)
    page.evaluate(PRESS_TWICE, {"gap": 120, "typed": "改"})
    page.wait_for_timeout(400)
    held[0].continue_()
    expect(page.locator("#position")).to_have_text("5 / 8")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    assert [final[0] for final in finals(site) if final] == ["a第1句。", "a第2句。", "a第3句。", "a第4句。改"]


def test_one_form_of_the_sentence_page_keeps_what_is_typed_in_the_others(site, editor, new_page, sign_in):
    page = editor([{"document": "a", "text": text} for text in ("嗯我干活。", "再见。")])
    site.add_user("sen", "--project", "p", "--role", "senior")
    address = page.get_by_role("link", name="History").get_attribute("href")
    page.fill(BOX, "我干活。")
    press(page, "Alt+4")
    save(page)
    expect(page.locator(".done")).to_contain_text("Saved")
    senior = sign_in(new_page(), "sen", address)
    senior.get_by_role("heading", name="Repair the transcript").click()
    typed = {"spoken_text": "嗯我干农活。", "example_reason": "删去语气词"}
    for name, text in (typed | {"explanation": "留意句首"}).items():
        senior.fill(f"[name={name}]", text)
    senior.get_by_role("button", name="Make it gold").click()
    expect(senior.get_by_role("button", name="No longer gold")).to_be_visible()
    for name, text in typed.items():
        expect(senior.locator(f"[name={name}]")).to_have_value(text)
    expect(senior.locator("[name=spoken_text]")).to_be_visible()


def test_a_seniors_notes_outlive_a_closed_flag_a_typo_fix_and_a_colleagues_gold(site, editor, new_page, sign_in):
    page = editor([{"document": "a", "text": "嗯我千活。"}])
    address = page.get_by_role("link", name="History").get_attribute("href")
    press(page, "Alt+q", "?")
    save(page)
    expect(page.locator(".done")).to_contain_text("flagged")
    for name in ("sen", "sun"):
        site.add_user(name, "--project", "p", "--role", "senior")
    senior, colleague = (sign_in(new_page(), name, address) for name in ("sen", "sun"))

    senior.fill("[name=why]", "裁定的理由")
    colleague.get_by_role("button", name="Withdraw the flag").click()
    expect(colleague.locator(".notice.success")).to_contain_text("withdrawn")
    senior.reload()
    expect(senior.locator("[name=why]")).to_have_value("裁定的理由")

    typed = {"explanation": "我的解释", "example_reason": "例句的理由"}
    for name, text in typed.items():
        senior.fill(f"[name={name}]", text)
    colleague.get_by_role("heading", name="Repair the transcript").click()
    colleague.fill("[name=spoken_text]", "嗯我干活。")
    colleague.locator("[value=repair]").click()
    expect(colleague.locator(".card.open")).to_contain_text("嗯我干活。")
    senior.get_by_role("button", name="Make it gold").click()
    expect(senior.locator(".notice.error")).to_contain_text("You wrote: 我的解释")
    for name, text in typed.items():
        expect(senior.locator(f"[name={name}]")).to_have_value(text)

    colleague.fill("[name=explanation]", "同事的解释")
    colleague.get_by_role("button", name="Make it gold").click()
    expect(colleague.locator(".notice.success")).to_contain_text("Saved")
    senior.get_by_role("button", name="Make it gold").click()
    expect(senior.locator(".stored-text:visible")).to_contain_text("同事的解释")
    senior.get_by_role("button", name="Save the explanation").click()
    expect(senior.locator(".notice.success")).to_contain_text("Saved")
    assert [tuple(row) for row in site.query("SELECT explanation FROM annotation_gold")] == [("我的解释",)]

    # Once the sentence is no longer gold, the ruling's form lacks a field of the stored copy.
    colleague.reload()
    colleague.get_by_text("Your ruling").click()
    colleague.fill("[name=gold_explanation]", "改到一半")
    senior.get_by_role("button", name="No longer gold").click()
    expect(senior.get_by_role("button", name="Make it gold")).to_be_visible()
    colleague.reload()
    colleague.get_by_role("button", name="Put it in the box").click()
    colleague.reload()
    expect(colleague.locator(UNSAVED)).to_contain_text(["改到一半"])


def test_a_tick_on_a_review_that_has_changed_is_not_unsaved_work(site, editor, new_page, sign_in):
    page = editor(interview("a", 1))
    site.query("UPDATE annotation_sentencestate SET second_round = true RETURNING sentence_id")
    site.query(
        "INSERT INTO annotation_slot (project_id, run_id, extra, second_round, done) "
        "SELECT project_id, run_id, false, true, false FROM annotation_slot RETURNING id"
    )
    address = site.url + page.get_attribute("#answer", "data-address")
    save(page)
    expect(page.locator(".done")).to_contain_text("Saved")
    site.add_user("kai", "--project", "p")
    second = sign_in(new_page(), "kai", "/projects/p/review/second-round/")
    second.check("[name=wrong2]")
    second.reload()
    expect(second.locator("[name=wrong2]")).to_be_checked()

    page.goto(address)
    page.fill(BOX, "改过的。")
    save(page)
    expect(page.locator(".done")).to_contain_text("Saved")
    save(second)
    expect(second.locator(BOX)).to_have_value("改过的。")
    second.uncheck("[name=wrong2]")
    save(second)
    expect(second.locator(".done")).to_contain_text("Saved")
    assert second.evaluate("localStorage.length") == 0
    expect(second.locator(".unsaved-list")).to_be_empty()
