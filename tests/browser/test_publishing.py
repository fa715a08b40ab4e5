import json
import zipfile
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_an_admin_goes_from_an_unknown_table_to_a_release_without_personal_data(site, new_page, sign_in):
    site.run("project", "create", "p")
    site.add_user("ada", "--admin")
    site.serve()
    page = sign_in(new_page(permissions=["clipboard-read"]), "ada", "/projects/p/documents/")
    table = "甲,乙,标签\n嗯张建国来了。,张建国来了。,4\n电话13812345678,电话是13812345678。,1\n".encode("gbk")
    page.set_input_files("[name=files]", {"name": "访谈.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_role("button", name="Preview").click()
    page.select_option("[name='column:spoken_text']", "甲")
    page.select_option("[name='column:written_text']", "乙")
    page.get_by_role("button", name="Apply").click()
    page.get_by_label("final, ready to export").check()
    page.get_by_role("button", name="Confirm import").click()

    page.goto(site.url + "/projects/p/documents/personal-data/")
    page.get_by_role("button", name="Mark the rest Replace").click()
    page.get_by_role("button", name="Save decisions").click()
    expect(page.locator("nav.legend").last).to_contain_text("Replaced 2")

    page.get_by_role("link", name="Corpus").click()
    page.locator("section:has(#table-shares)").get_by_role("button", name="LaTeX").click()
    assert r"& 1 & 50.00\% & 32.06\% & 2.91\% \\" in page.evaluate("navigator.clipboard.readText()")
    with page.expect_download() as saved:
        page.locator("section:has(#table-combinations)").get_by_role("button", name="Save as SVG").click()
    assert "100.00%" in (drawn := "".join(ElementTree.parse(saved.value.path()).getroot().itertext()))
    assert "finals: 2 sentences in 1 document" in drawn

    page.get_by_role("link", name="Releases").click()
    page.get_by_role("button", name="Make a release").click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="All files").click()
    with zipfile.ZipFile(saved.value.path()) as archive:
        records = json.loads(archive.read("train.json"))
    assert [record["written_text"] for record in records] == ["[NAME_1]来了。", "电话是[PHONE_1]。"]
    expect(page.locator(".pending")).to_contain_text("No sentence has changed")


def test_a_span_after_a_line_break_marks_its_own_words(editor):
    page = editor([{"text": "你好\r\n\u3000 那个", "ref": "你好", "spans": [[6, 8, "filler"]]}], "cs2w")
    assert "".join(page.locator(".spoken .marked").all_text_contents()) == "那个"
