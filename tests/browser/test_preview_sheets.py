"""Choosing a workbook's sheets, their columns and its speakers' roles in the upload preview."""

import pytest
from playwright.sync_api import expect

from tests.files import field_workbook, workbook

STORED = "SELECT speaker, spoken_text FROM corpus_sentence ORDER BY id"


@pytest.fixture
def preview(site, new_page, sign_in):
    def upload(**books):
        site.run("project", "create", "p")
        site.add_user("ada", "--project", "p", "--role", "lead")
        site.serve()
        page = sign_in(new_page(), "ada", "/projects/p/documents/")
        files = [{"name": f"{name}.xlsx", "mimeType": "application/zip", "buffer": books[name]} for name in books]
        page.set_input_files("[name=files]", files)
        press(page, "Preview")
        return page

    return upload


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).first.click()


def open_sheet(page, name):
    sheet = page.locator(".sheets details", has_text=f"Columns of “{name}”").first
    if sheet.get_attribute("open") is None:
        sheet.locator("summary").click()
    return sheet


def test_sheets_and_roles_go_to_like_files_and_outlast_an_older_tab(site, preview):
    page = preview(a=field_workbook(), b=field_workbook("孙爷爷"))
    old_tab = page.context.new_page()
    old_tab.goto(page.url)
    page.get_by_text("Change how it is read").first.click()
    page.locator("[name=tier][value=代码表]").uncheck()
    sheet = open_sheet(page, "李爷爷")
    expect(sheet.locator("table")).to_contain_text("您住哪儿？")
    sheet.get_by_label("Spoken text").select_option("说了啥")
    sheet.get_by_label("Speaker").select_option("谁")
    page.get_by_label("问: Role").first.select_option("narrator")
    press(page, "Apply to all files like it")
    expect(page.get_by_role("status")).to_have_text("Also applied to: b.xlsx.")
    expect(page.locator(".said-by").first).to_have_text("0:01–0:03 问 narrator")
    expect(page.get_by_label("问: Role").last).to_have_value("narrator")

    old_tab.get_by_text("Change how it is read").first.click()
    old_tab.locator("[name=tier][value=旧稿]").check()
    old_tab.get_by_label("王奶奶: Role").first.select_option("interviewer")
    press(old_tab, "Confirm import")
    assert site.query(STORED) == [
        ("问", "您哪年进的厂？"),
        ("王奶奶", "嗯六三年。"),
        ("记者", "您住哪儿？"),
        ("李爷爷", "住李爷爷胡同。"),
        ("", "早先的一句。"),
        ("记者", "您住哪儿？"),
        ("孙爷爷", "住孙爷爷胡同。"),
    ]
    roles = site.query("SELECT role, guess FROM corpus_sentence ORDER BY id LIMIT 2")
    assert roles == [("narrator", ""), ("interviewer", "")]


def test_a_workbook_with_no_known_sheet_is_read_after_a_few_choices(site, preview):
    alike = {f"第{n}次": [["谁", "说了啥"], ["甲", f"第{n}句。"]] for n in range(12)}
    page = preview(a=workbook(无表头=[["乙", "头一句。"], ["乙", "下一句。"]], **alike))
    sheet = open_sheet(page, "第0次")
    sheet.get_by_label("Spoken text").select_option("说了啥")
    sheet.get_by_label("Read the sheets with the same columns").check()
    open_sheet(page, "无表头").get_by_label("The first row is data").check()
    press(page, "Apply")
    expect(page.locator("p.failed")).to_contain_text("Sheet “无表头”")
    page.locator(".sheets details[open]").get_by_label("Spoken text").select_option("2")
    press(page, "Apply")
    press(page, "Confirm import")
    assert [text for _speaker, text in site.query(STORED)] == [
        "头一句。",
        "下一句。",
        *(f"第{n}句。" for n in range(12)),
    ]
