import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.scenes import srt
from tests.scripted_llm import ScriptedLLM, rewrite
from tests.sites import PASSWORD

pytestmark = pytest.mark.browser


def create_account(page, link, name):
    page.goto(link)
    page.fill("[name=username]", name)
    page.fill("[name=password1]", PASSWORD)
    page.fill("[name=password2]", PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.locator(".account summary")).to_have_text(name)
    return page


def tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


@pytest.mark.first_start
def test_from_subtitle_files_to_train_json(site, new_page, tmp_path):
    go_on = threading.Event()

    def script(question):
        go_on.wait(60)
        return rewrite(question)

    with ScriptedLLM(script) as llm:
        site.env |= {"CHENGWEN_LLM_BASE_URL": llm.url, "CHENGWEN_LLM_MODEL": "scripted"}

        # 1. An admin creates a project and invites people.
        admin = create_account(new_page(), site.serve(), "ada")
        admin.get_by_role("link", name="New project").click()
        admin.fill("[name=name]", "口述史")
        admin.get_by_role("button", name="Create project").click()
        people = {}
        for role in ("reviewer", "senior", "lead"):
            tab(admin, "Settings")
            tab(admin, "People")
            admin.locator("form[action$='invite/'] select").select_option(role)
            admin.get_by_role("button", name="Make an invitation link").click()
            people[role] = create_account(new_page(), admin.input_value("#issued-link"), role)
        reviewer, senior, lead = people.values()
        admin.get_by_role("link", name="Process").click()
        admin.fill("[name=overlap]", "0")
        admin.get_by_role("button", name="Save").click()

        # 2. They upload transcripts, see a preview, and confirm.
        files = {f"访谈{n}.srt": srt(f"嗯我是{n}号", "今年八十了", (2000, f"他在{n}厂上班")) for n in range(5)} | {
            "空.srt": ""
        }
        tab(admin, "Documents")
        uploads = [
            {"name": name, "mimeType": "text/plain", "buffer": text.encode("gbk")} for name, text in files.items()
        ]
        admin.set_input_files("[name=files]", uploads)
        expect(admin.locator("main")).to_contain_text("The file is empty.")
        admin.get_by_role("button", name="Preview").click()
        expect(admin.locator("main")).to_contain_text("嗯我是0号，今年八十了。")
        admin.get_by_role("button", name="Confirm import").click()

        # 3. They start drafting and watch its progress, while a reviewer waits for it.
        admin.get_by_role("link", name="Go on to drafting").click()
        admin.get_by_role("button", name="Start drafting").click()
        expect(admin.locator("#job")).to_contain_text("0 of 10 drafted")
        tab(reviewer, "Review")
        expect(reviewer.locator("main")).to_contain_text("Drafts are on their way")
        go_on.set()
        expect(admin.locator("#job")).to_contain_text("10 of 10 drafted, 0 failed", timeout=15_000)

    # 4. A reviewer corrects one, flags one and accepts the rest; a lead answers and a senior resolves.
    box = reviewer.locator("textarea[name=written_text]")
    expect(box).to_be_focused(timeout=15_000)
    expect(reviewer.locator("#origin")).to_contain_text("Draft by llm (scripted)")
    box.fill("我是0号，今年八十岁了。")
    expect(reviewer.locator(".spoken del")).to_have_text(["嗯"])
    reviewer.keyboard.press("Alt+1")
    reviewer.keyboard.press("Control+Enter")
    expect(reviewer.locator(".before")).to_contain_text("我是0号，今年八十岁了。")
    expect(reviewer.locator(".where .done")).to_contain_text("Saved")
    reviewer.get_by_role("button", name="Discuss", exact=True).click()
    reviewer.keyboard.type("他指谁？")
    reviewer.keyboard.press("Control+Enter")
    for n in range(1, 5):
        for spoken in (f"嗯我是{n}号，今年八十了。", f"他在{n}厂上班。"):
            expect(box).to_have_value(f"改：{spoken}")
            expect(reviewer.locator(".where .done")).to_contain_text("✓")
            reviewer.wait_for_timeout(200)  # sooner after the last press, this one would count as a double press
            reviewer.keyboard.press("Control+Enter")
    expect(reviewer.locator("main")).to_contain_text("Nothing is left to review")

    # 5. The lead sees progress, what became of the drafts, and the open flag.
    tab(lead, "Overview")
    expect(lead.locator("#progress .figure")).to_have_text("9 of 10 sentences are final")
    expect(lead.locator("#outcomes td")).to_have_text(
        ["llm scripted", "9", "89% (8)", "0% (0)", "11% (1)", re.compile(r"\d%")]
    )
    lead.get_by_text("他指谁？").click()
    lead.fill("[name=comment]", "指老伴")
    lead.get_by_role("button", name="Reply").click()
    expect(lead.locator(".history")).to_contain_text("指老伴")
    tab(senior, "Discussion")
    senior.get_by_role("link", name="他在0厂上班。", exact=True).click()
    senior.wait_for_load_state()
    senior.fill("[name=written_text]", "老伴在0厂上班。")
    senior.keyboard.press("Alt+3")
    senior.keyboard.press("Alt+4")
    senior.keyboard.press("Control+Enter")
    expect(senior.locator(".where .state")).to_have_text("final")

    # 6. The admin downloads train.json and test.json.
    tab(admin, "Releases")
    admin.get_by_role("button", name="Make a release").click()
    splits = {}
    for name in ("train.json", "test.json"):
        with admin.expect_download() as download:
            admin.get_by_role("link", name=name).click()
        assert download.value.suggested_filename == name
        splits[name] = json.loads(download.value.path().read_bytes())
    assert [len(records) for records in splits.values()] == [8, 2]
    first, second = (record for records in splits.values() for record in records if record["file_id"] == "访谈0")
    assert (first["written_text"], first["error_type"]) == ("我是0号，今年八十岁了。", [1, 4])
    assert (second["written_text"], second["error_type"]) == ("老伴在0厂上班。", [3])
    assert second["context"] == "我是0号，今年八十岁了。他在0厂上班。"
