import pytest
from playwright.sync_api import expect

from benchmarks.servers import wait_until
from tests.browser.test_editor import BOX, chosen, finals
from tests.scenes import interview

pytestmark = pytest.mark.browser


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, first, last):
    """From the left edge of one element to the right edge of another."""
    # The diff may be drawn again just then, and a character that is replaced has no box.
    start, end = wait_until(first.bounding_box), wait_until(last.bounding_box)
    page.mouse.move(start["x"] + 1, start["y"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] - 1, end["y"] + end["height"] / 2, steps=4)
    page.mouse.up()


def character(page, index):
    return page.locator(f'.spoken [data-s="{index}"]')


def test_a_suggestion_never_overrides_a_choice_and_a_click_takes_an_edit_back(site, editor):
    page = editor([{"text": "嗯说话都听不见面对面", "ref": "说话都听不见面对面", "labels": [4]}])
    page.fill(BOX, "面对面说话都听不见了")
    press(page, "Alt+4")
    expect(page.locator(":is(del, ins).moved")).to_have_text(["面对面", "面对面"])
    expect(page.locator(".suggestion")).to_be_hidden()
    press(page, "Alt+2", "Alt+0")
    assert "2" in chosen(page) and "4" not in chosen(page)
    page.locator(".spoken del.moved").click()
    expect(page.locator(".spoken .moved")).to_have_count(0)
    assert page.input_value(BOX).replace("了", "") == "说话都听不见面对面"
    press(page, "Alt+o")
    expect(page.locator(BOX)).to_have_value("嗯说话都听不见面对面")
    press(page, "Alt+r", "End", "!", "Alt+c")
    expect(page.locator(":is(.spoken del, .backdrop ins)")).to_have_text(["!"])
    press(page, "Alt+l", "n", "Enter", "Control+Enter")
    expect(page.locator("main")).to_contain_text("Nothing is left")
    assert site.dump("p")[0]["final"]["notes"] == [{"label": "4", "start": None, "end": None, "note": "n"}]


def test_a_check_speaks_while_typing_and_points_at_the_characters(editor):
    page = editor([{"text": "嗯我干了五十年", "ref": "我干了50年", "labels": [4]}])
    expect(page.locator(".alerts li")).to_have_count(0)
    page.fill(BOX, "我干了15年")
    expect(page.locator(".alerts")).to_have_text("The number 五十 has become 15.")
    expect(page.locator(".pointed")).to_have_text(list("五十15"))


def test_spans_overlap_reach_the_edge_and_stay_inside_the_sentence(site, editor):
    page = editor([{"text": "那个那个很好"}, {"text": "下一句"}], "cs2w")
    for first, last in ((0, 3), (2, 3), (5, 5)):
        drag(page, character(page, first), character(page, last))
        press(page, "1")
    drag(page, character(page, 4), page.locator(".after .zh"))
    page.get_by_role("button", name="Colloquial").click()
    assert chosen(page) == ["filler:0:4", "filler:2:4", "colloquial:4:6", "filler:5:6"]
    expect(page.locator(".spoken")).to_have_text("那个那个很好")
    page.get_by_role("button", name="Remove").nth(0).click()
    character(page, 0).click()
    press(page, "2", "Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    assert [tuple(span.values()) for span in site.dump("p")[0]["final"]["spans"]] == [
        ("r_type", 0, 2),
        ("filler", 2, 4),
        ("colloquial", 4, 6),
        ("filler", 5, 6),
    ]


def test_spans_are_selected_by_key_across_line_ends_and_wide_spaces(site, editor):
    page = editor([{"text": "你好\r\n那个　 学校"}], "cs2w")
    press(page, "Alt+s", "ArrowRight")
    while page.locator(".picked").all_text_contents() != ["那", "个"]:
        press(page, "ArrowRight")
    press(
        page,
        "1",
        *["ArrowDown"] * 3,
        "Shift+ArrowDown",
        "5",
        "Delete",
        "Shift+ArrowRight",
        "Space",
        "4",
        "Escape",
        "Control+Enter",
    )
    page.get_by_role("link", name="Back").click()
    expect(page.locator(".spans q")).to_have_text(["那个", "‸"])
    assert [tuple(span.values()) for span in site.dump("p")[0]["final"]["spans"]] == [
        ("filler", 4, 6),
        ("missing", 6, 6),
    ]


def test_the_whole_flow_works_from_the_keyboard(site, editor):
    page = editor(interview("a", 8))
    position = page.locator("#position")
    press(page, "Alt+Slash")
    expect(page.locator("#help")).to_contain_text("Reset to the draft")
    press(page, "Control+Enter", "Escape", "Alt+g")
    expect(page.locator("#guideline")).to_contain_text("成分冗余")
    press(page, "Escape", "Alt+m")
    expect(page.locator(".after li")).to_have_count(7)
    press(page, "Alt+k")
    expect(position).to_have_text("2 / 8")
    press(page, "Alt+b")
    expect(position).to_have_text("1 / 8")
    page.fill(BOX, "我打的字。")
    press(page, "Alt+w")
    expect(page.locator("#origin")).to_contain_text("Draft by rules")
    page.get_by_role("button", name="Put it in the box").click()
    press(page, "Control+Enter")
    expect(page.locator(".where .done")).to_contain_text("Saved")
    press(page, "Alt+t", "Home", "ArrowRight", "Enter", "Control+Enter")
    expect(position).to_have_text("2 / 9")
    press(page, "Alt+x")
    page.locator(BOX).click()
    press(page, "Control+Enter")
    expect(position).to_have_text("3 / 9")
    press(page, "Alt+q", "?", "Escape", "Control+Enter")
    expect(position).to_have_text("4 / 9")
    assert [row["status"] for row in site.dump("p")[:4]] == ["final", "excluded", "flagged", "open"]
    assert finals(site)[0] == ("我打的字。", [4])
