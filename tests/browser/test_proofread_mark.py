"""The transcript editor's button that marks a document as proofread."""

import pytest
from playwright.sync_api import expect

from tests.scenes import srt

pytestmark = pytest.mark.browser


def test_marking_saves_the_edits_and_can_be_taken_back(site, new_page, sign_in):
    site.run("project", "create", "p")
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.load("p", "talk.srt", srt("我干了一辈子。").encode())
    site.serve()
    page = sign_in(new_page(), "lea", "/projects/p/documents/1/transcript/")
    field = page.locator("#transcript-field")
    expect(field).to_be_focused()
    page.keyboard.insert_text("嗯")
    page.get_by_role("button", name="Mark as proofread").click()
    expect(page.get_by_text("Marked as proofread")).to_be_visible()
    expect(field).to_have_value("嗯我干了一辈子。")
    expect(page.get_by_text("Not saved yet")).to_be_hidden()
    expect(page.get_by_text("Saving…")).to_be_hidden()
    page.reload()
    expect(field).to_have_value("嗯我干了一辈子。")
    page.get_by_role("button", name="Remove the mark").click()
    expect(page.get_by_role("button", name="Mark as proofread")).to_be_focused()
