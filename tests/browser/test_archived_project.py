import pytest
from playwright.sync_api import expect

from tests.scenes import interview

pytestmark = pytest.mark.browser


def test_typing_outlasts_renaming_and_archiving(site, editor, new_page, sign_in):
    page = editor(interview("a", 2))
    box = page.locator("[name=written_text]")
    box.fill("还没有保存的话。")
    site.run("project", "rename", "p", "q")
    site.run("project", "archive", "q")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".save-error")).to_contain_text("this project has been archived")
    expect(box).to_have_value("还没有保存的话。")
    page.reload()
    expect(page).to_have_url(f"{site.url}/projects/q/review/")
    expect(page.locator(".unsaved-list")).to_contain_text("还没有保存的话。")
    sentence_page = page.context.new_page()
    sentence_page.goto(f"{site.url}/projects/q/sentences/2/")
    expect(sentence_page.get_by_role("button", name="Flag for discussion")).to_be_disabled()
    expect(sentence_page.locator("[name=comment]")).not_to_be_editable()
    expect(sentence_page.get_by_role("button", name="Exclude as sensitive")).to_be_enabled()
    sentence_page.close()
    site.add_user("ada", "--admin")
    transcript = sign_in(new_page(), "ada", "/projects/q/documents/1/transcript/")
    expect(transcript.locator("#save")).to_be_disabled()
    site.run("project", "unarchive", "q")
    page.reload()
    expect(box).to_have_value("还没有保存的话。")
