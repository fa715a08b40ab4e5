"""Reading both sides, and editing whole words, with keys, mouse and finger."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_editor import BOX, chosen
from tests.browser.test_keys import character, press

pytestmark = pytest.mark.browser

# The characters behind the text box that do not lie where the box has them
MISPLACED_MARKS = """() => {
  let offset = 0;
  return [...document.querySelectorAll(".backdrop [data-w]")].filter((element) => {
    const { left, top, height } = element.getBoundingClientRect();
    const isElsewhere = document.caretPositionFromPoint(left + 1, top + height / 2).offset !== offset;
    offset += element.textContent.length;
    return isElsewhere && element.textContent !== " ";
  }).map((element) => element.dataset.w);
}"""


def flagged(page, attribute):
    """On the spoken side, and in the rewrite."""
    sides = (page.locator(f"{side} [data-{attribute}]") for side in (".spoken", ".backdrop"))
    return tuple("".join(side.all_text_contents()) for side in sides)


def edit(page, key, expected):
    """The next key needs the server's words for the changed rewrite."""
    press(page, key)
    expect(page.locator(BOX)).to_have_value(expected)
    expect(page.locator(".spoken")).to_have_attribute("data-written", expected)


def assert_edits_words(page):
    """For the other pages that have the answer form. It leaves the rewrite as it was."""
    opened = page.input_value(BOX)
    press(page, "Alt+-")
    assert len(page.input_value(BOX)) < len(opened)
    expect(page.locator(".backdrop")).to_have_text(page.input_value(BOX))
    edit(page, "Control+z", opened)


def middle(element):
    box = element.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def test_both_sides_are_whole_and_tied_and_each_key_is_one_step_of_undo(site, editor):
    spoken, draft = "嗯𠮷😀那个他常去溜达，听不见，面对面", "𠮷😀那个他常去散步，听不见，面对面。"
    rows = [{"text": "我妈认识李师傅。" * 20}, {"text": spoken, "ref": draft, "labels": [4]}]
    page = editor([row | {"document": "a"} for row in rows])
    box = page.locator(BOX)
    header, card = page.locator(".where").bounding_box(), page.locator(".open").bounding_box()
    assert card["y"] - header["y"] - header["height"] < 20
    assert page.evaluate(MISPLACED_MARKS) == []
    press(page, "Control+Enter")
    expect(page.locator(".done")).to_contain_text("Saved")
    assert page.locator(".before li").bounding_box()["y"] >= header["y"] + header["height"]

    expect(page.locator(".spoken")).to_have_text(spoken)
    expect(page.locator(".spoken del")).to_have_text(["嗯", "溜达"])
    expect(page.locator(".backdrop ins:not(.punctuation)")).to_have_text(["散步"])
    page.mouse.move(**middle(page.locator(".backdrop .replaced")))
    assert flagged(page, "hovered") == ("溜达", "散步")
    assert flagged(page, "at-cursor") == ("面对面", "面对面")

    steps = [
        ("Alt+[", "𠮷😀那个他常去散步，面对面，听不见。"),
        ("Alt+ArrowUp", "𠮷😀那个她常去散步，面对面，听不见。"),
        ("Alt+\\", None),
        ("Alt+-", "𠮷😀她常去散步，面对面，听不见。"),
        ("Alt+ArrowDown", "𠮷😀李师傅常去散步，面对面，听不见。"),
        ("Alt+ArrowDown", "𠮷😀我妈常去散步，面对面，听不见。"),
    ]
    texts = [draft]
    for key, text in steps:
        edit(page, key, text or texts[-1])
        texts += [text] if text else []
    for text in reversed(texts[:-1]):
        edit(page, "Control+z", text)

    page.locator(".spoken del", has_text="溜达").click()
    character(page, 3).click(modifiers=["Alt"])
    page.get_by_role("button", name="Bring back").hover()
    assert flagged(page, "hovered")[0] == "那个"
    edited = "𠮷😀他常去溜达，听不见，面对面。"
    expect(box).to_have_value(edited)

    # Nothing happens to half-typed pinyin, or from another field.
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "na", "selectionStart": 2, "selectionEnd": 2})
    expect(page.locator(".backdrop ins", has_text="na")).to_have_count(1)
    page.get_by_role("button", name="Delete word").click(force=True)
    ime.send("Input.insertText", {"text": "那"})
    press(page, "Backspace", "Alt+q", "Alt+-", "Escape")
    expect(box).to_have_value(edited)

    page.reload()
    expect(page.locator(".spoken del")).to_have_text(["嗯", "那个"])
    press(page, "Alt+c")
    expect(page.locator(".spoken")).to_have_text(draft)
    edit(page, "Alt+=", "𠮷😀他常去散步，听不见，面对面。")


def test_spans_are_dragged_by_touch_and_a_tap_on_a_struck_word_only_selects_it(site, editor):
    rows = [{"text": "𠮷😀那个我们常去溜达", "ref": "𠮷😀我们常去散步", "spans": []}]
    page = editor(rows, "cs2w", has_touch=True, is_mobile=True, viewport={"width": 768, "height": 1024})
    box, screen = page.locator(BOX), page.context.new_cdp_session(page)
    for kind, offsets in (("touchStart", [6]), ("touchMove", [7]), ("touchMove", [9]), ("touchEnd", [])):
        points = [middle(character(page, offset)) for offset in offsets]
        if kind == "touchEnd":  # a finger that leaves at speed flings, and Chromium takes the next tap for the stop
            page.wait_for_timeout(200)
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator(".picked")).to_have_text(list("常去溜达"))
    page.get_by_role("button", name="Colloquial").first.tap()

    for select in (character(page, 2).click, character(page, 3).tap):
        select()
        expect(page.locator(".picked")).to_have_text(list("那个"))
        expect(box).to_have_value("𠮷😀我们常去散步")
    page.locator(".label[data-code=filler]").tap()
    assert chosen(page) == ["filler:2:4", "colloquial:6:10"]
    lines = page.locator(".spoken .span-line[data-number]")
    assert len(set(lines.evaluate_all("all => all.map((line) => getComputedStyle(line).backgroundImage)"))) == 2

    character(page, 2).tap()
    page.get_by_role("button", name="Bring back").tap()
    expect(box).to_have_value("𠮷😀那个我们常去散步")
    assert chosen(page) == ["colloquial:6:10"]
    press(page, "Control+z")
    assert chosen(page) == ["filler:2:4", "colloquial:6:10"]
    character(page, 4).tap()
    page.get_by_role("button", name="Delete word").tap()
    press(page, "Control+Enter")
    expect(page.locator("main")).to_contain_text("Nothing is left")
    final = site.dump("p")[0]["final"]
    assert (final["written_text"], len(final["spans"])) == ("𠮷😀常去散步", 2)
