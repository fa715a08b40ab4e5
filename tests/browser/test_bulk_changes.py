import pytest
from playwright.sync_api import expect

from tests.scenes import jsonl

pytestmark = pytest.mark.browser


def test_a_lead_goes_from_ticked_documents_to_backchannels_a_sample_and_a_replacement(site, new_page, sign_in):
    texts = ["我去千活。", "嗯嗯。", "哦。", "有一千块。", "他不来。"]
    site.run("project", "create", "p")
    rows = [{"document": name, "spoken_text": text} for name in "甲乙" for text in [f"我是{name}。", *texts]]
    site.load("p", "talk.jsonl", jsonl(rows))
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.serve()
    page = sign_in(new_page(), "lea", "/projects/p/documents/")

    def open_for_second_document(title):
        page.goto(f"{site.url}/projects/p/documents/")
        page.get_by_role("checkbox", name="乙").check()
        page.get_by_role("button", name=title).click()

    open_for_second_document("Backchannels")
    page.get_by_label("Only a backchannel or filler").uncheck()
    page.get_by_label("嗯").check()
    page.get_by_role("button", name="Make them context only").click()
    expect(page.locator(".notice.success")).to_contain_text("records: 1.")

    open_for_second_document("Find and replace")
    page.get_by_label("Find", exact=True).fill("千")
    page.get_by_label("Replace with").fill("干")
    page.keyboard.press("Enter")
    page.get_by_label("有一").uncheck()
    page.get_by_role("button", name="Replace the ticked hits").click()
    expect(page.locator(".notice.success")).to_contain_text("Hits replaced: 1.")

    open_for_second_document("Sample for review")
    page.get_by_label("Size of the whole sample").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#plan")).to_contain_text("2 of 5 sentences")
    page.get_by_role("button", name="Draw this sample").click()
    expect(page.locator(".notice.success")).to_contain_text("left out: 3.")

    dumped = site.dump("p")
    assert [row["spoken_text"] for row in dumped if "活" in row["spoken_text"]] == ["我去千活。", "我去干活。"]
    assert [row["excluded"] for row in dumped[:6]] == [None] * 6
