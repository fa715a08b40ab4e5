import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.test_main_job import create_account, tab
from tests.connecting import KEY, keys_sent_to
from tests.scenes import srt
from tests.scripted_llm import ScriptedLLM

pytestmark = pytest.mark.browser

BROKEN_HEADINGS = r"""() => [...document.querySelectorAll("h1, h2")].filter(({ firstChild: text }) =>
    [...(text.data ?? "").matchAll(/\w+/g)].some((word) => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    })).map((heading) => heading.innerText)"""


def check_page(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(BROKEN_HEADINGS) == []
    page.set_viewport_size(size)
    stored = page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie, location.href])")
    assert KEY not in page.content() + stored
    if axe := os.environ.get("TEST_AXE"):
        page.evaluate(Path(axe).read_text() + ";0")
        violations = page.evaluate("axe.run().then(result => result.violations)")
        assert [found["id"] for found in violations if found["impact"] in ("serious", "critical")] == []


@pytest.mark.first_start
def test_from_an_empty_install_to_a_language_models_draft_with_no_command_but_serve(site, new_page):
    page = create_account(new_page(), site.serve(), "ada")
    page.get_by_role("link", name="New project").click()
    page.fill("[name=name]", "口述史")
    page.get_by_role("button", name="Create project").click()
    tab(page, "Documents")
    subtitles = {"name": "访谈.srt", "mimeType": "text/plain", "buffer": srt("嗯我今年八十了").encode()}
    page.set_input_files("[name=files]", [subtitles])
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Confirm import").click()
    page.get_by_role("link", name="Go on to drafting").click()

    page.get_by_role("link", name="Connect a language model").click()
    with ScriptedLLM() as llm:
        llm.models = [f"model-{number}" for number in range(300)]
        page.get_by_label("API key").fill("sk-meant-for-the-first-provider")
        page.get_by_label("Another OpenAI-compatible service").check()
        expect(page.get_by_label("API key")).to_be_empty()
        page.locator("[name=base_url]").fill(llm.url)
        page.get_by_label("API key").fill(KEY)
        check_page(page)
        page.get_by_role("button", name="List its models").click()

        page.get_by_label("Filter by name").fill("217")
        expect(page.get_by_role("radio")).to_have_count(1)
        page.get_by_role("radio").check()
        check_page(page)
        page.get_by_role("button", name="Draft a sample and save").click()
        expect(page.locator("#tried")).to_contain_text("改：嗯，我我是去年搬过来的。")
        check_page(page)

        page.get_by_role("link", name="Draft in 口述史").click()
        expect(page.get_by_role("button", name="Start drafting")).to_be_visible()
        check_page(page)
        page.get_by_role("button", name="Start drafting").click()
        page.get_by_role("link", name="Start reviewing").click()
        expect(page.locator("textarea[name=written_text]")).to_have_value("改：嗯我今年八十了。")
        expect(page.locator("#origin")).to_contain_text("Draft by server (model-217)")
        assert keys_sent_to(llm) == {KEY}
