import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.scenes import jsonl

pytestmark = pytest.mark.browser


def test_a_lead_studies_a_release_from_tab_to_tab_in_the_dark(site, new_page, sign_in):
    rows = [
        {"document": f"d{d}", "text": f"{'他说' * n}那个{d}号{'好' * n}", "ref": f"{d}号", "labels": [4] * (n < d)}
        for d in range(6)
        for n in range(3)
    ]
    site.run("project", "create", "p")
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.load("p", "talks.jsonl", jsonl(rows), "--as", "final")
    site.run("export", "p", "--out", site.home / "out")
    site.serve()
    page = sign_in(new_page(color_scheme="dark"), "lea", "/projects/p/corpus/concordance/")
    page.get_by_label("Keyword", exact=True).fill("那个")
    page.keyboard.press("Enter")
    expect(page.locator(".kwic mark")).to_have_count(18)
    page.select_option("[name=release]", "v1")
    expect(page.locator(".population")).to_have_text("Release v1: 18 sentences in 6 documents")
    assert len({round(mark.bounding_box()["x"]) for mark in page.locator(".kwic mark").all()}) == 1

    page.get_by_role("link", name="Label rates").click()
    figures = page.locator(".chart text").filter(has_text=re.compile(r"^\d"))
    expect(figures.filter(has_text="66.67")).to_have_count(2)
    assert all(re.fullmatch(r"\d+\.\d\d", text) for text in figures.all_text_contents())
    dark_accent = page.evaluate("getComputedStyle(document.documentElement).getPropertyValue('--accent')")
    expect(page.locator(f".chart [fill='{dark_accent}']")).to_have_count(2)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save as SVG").click()
    drawing = Path(saved.value.path()).read_text("utf-8")
    assert "release v1: 18 sentences in 6 documents" in drawing and dark_accent not in drawing
