import pytest
from playwright.sync_api import expect

from tests.browser.test_editor import BOX
from tests.browser.test_keys import press
from tests.scenes import jsonl

pytestmark = pytest.mark.browser


def key_of(page, rewrite):
    return page.locator(".choice", has_text=rewrite).locator(".pick kbd").inner_text().lower()


def test_a_senior_rules_on_spans_goes_back_and_adds_an_example_by_keys_alone(site, new_page, sign_in):
    site.run("project", "create", "p", "--scheme", "cs2w")
    rows = [
        {"id": n, "document": "talk", "text": f"嗯他{n}号来", "ref": f"{who}{n}号来。", "annotator": name}
        | {"spans": [[0, 1, "filler"]]}
        for name, who in (("rui", "他"), ("kai", "她"))
        for n in (1, 2)
    ]
    site.load("p", "talk.jsonl", jsonl(rows))
    site.add_user("sen", "--project", "p", "--role", "senior")
    site.serve()
    page = sign_in(new_page(), "sen", "/projects/p/discussion/adjudicate/")
    place, ruled = page.locator("#position"), page.locator(".ruled")

    press(page, key_of(page, "她1号来。"))
    expect(place).to_have_text("2 / 2")
    expect(ruled).to_contain_text("kai")
    with page.expect_navigation():
        press(page, "ArrowLeft")
    expect(place).to_have_text("1 / 2")
    press(page, "t")
    expect(ruled).to_contain_text("rui")
    with page.expect_navigation():
        press(page, "n")
    expect(ruled).to_contain_text("in the guideline")

    press(page, f"Shift+{key_of(page, '她2号来。')}")
    expect(page.locator(BOX)).to_be_focused()
    press(page, "x", "Alt+s", "ArrowRight", "2", "Escape", "Control+Enter")
    expect(page.locator(".empty")).to_be_visible()
    first, second = (row["final"] for row in site.dump("p"))
    assert first["references"] == ["他1号来。", "她1号来。"]
    assert (second["written_text"], len(second["spans"])) == ("她2号来。x", 2)
    press(page, "ArrowLeft")
    expect(place).to_have_text("2 / 2")
