"""Topics, from the lead's list, through the job, to confirming them."""

import json

import pytest
from playwright.sync_api import expect

from tests.scenes import interview, jsonl
from tests.scripted_llm import ScriptedLLM

pytestmark = pytest.mark.browser


def test_a_lead_has_topics_proposed_and_confirms_one_and_changes_another(site, new_page, sign_in):
    with ScriptedLLM(lambda question: json.dumps({"topics": question["topics"][-1:]})) as llm:
        site.env |= {"CHENGWEN_LLM_BASE_URL": llm.url, "CHENGWEN_LLM_MODEL": "scripted"}
        site.run("project", "create", "p")
        site.load("p", "talks.jsonl", jsonl(interview("甲", 3) + interview("乙", 3)))
        site.add_user("lea", "--project", "p", "--role", "lead")
        site.serve()
        page = sign_in(new_page(), "lea", "/projects/p/documents/topics/")
        page.get_by_label("Topics to choose among").fill("童年，工作")
        page.get_by_role("button", name="Propose topics").click()
        page.get_by_role("link", name="To confirm").wait_for()
    page.get_by_role("combobox", name="乙").fill("家庭")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("section:has(h2:text('Documents by topic')) tr")).to_have_text(["工作 1", "家庭 1"])
