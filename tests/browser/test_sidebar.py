import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_projects_are_switched_from_the_sidebar_which_is_a_drawer_on_a_phone(site, new_page, sign_in):
    site.run("project", "create", "first")
    site.run("project", "create", "口述 二")
    site.add_user("ada", "--admin")
    site.serve()
    page = sign_in(new_page(viewport={"width": 1280, "height": 720}), "ada", "/projects/first/")
    sections = page.get_by_role("navigation", name="Project")
    expect(sections.get_by_role("link", name="Settings")).to_be_in_viewport(ratio=1)
    page.locator(".switcher summary").click()
    expect(page.get_by_role("link", name="All projects")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="All projects")).to_be_hidden()
    page.locator(".switcher summary").click()
    page.get_by_role("link", name="口述 二").click()
    expect(page.locator(".switcher summary")).to_have_text("口述 二")

    page.set_viewport_size({"width": 390, "height": 700})
    expect(sections).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    sections.get_by_role("link", name="Settings").click()
    expect(sections).to_be_hidden()
    page.get_by_role("link", name="Process").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Process")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()


def test_times_and_days_are_the_readers(site, new_page, sign_in):
    site.run("project", "create", "p")
    site.query("update corpus_project set created_at = '2026-07-01 20:05:59'")
    site.add_user("ada", "--admin")
    site.serve()
    page = sign_in(new_page(timezone_id="Asia/Shanghai"), "ada")
    expect(page.locator("time")).to_have_text("2026-07-02 04:05")
    page.wait_for_function("() => document.cookie.includes('time_zone=Asia/Shanghai')")
