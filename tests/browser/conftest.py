import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.scenes import jsonl
from tests.sites import PASSWORD

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs chromium on PATH, or TEST_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser of its own. A request to another host, a script error, a breach of the
    content policy or an alert fails the test."""
    contexts, troubles = [], []

    def on_dialog(dialog):
        if dialog.type != "beforeunload":
            troubles.append(dialog.message)
        dialog.accept()

    def open_page(**options):
        contexts.append(context := browser.new_context(**{"locale": "en-GB"} | options))
        context.set_default_timeout(15_000)
        context.on(
            "request",
            lambda r: (
                r.url.startswith(("http://127.0.0.", "https://127.0.0.1:", "chrome://crash")) or troubles.append(r.url)
            ),
        )
        context.on("weberror", lambda error: troubles.append(error.error))
        context.on("console", lambda message: "Content Security" in message.text and troubles.append(message.text))
        context.on("dialog", on_dialog)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert troubles == []


@pytest.fixture
def sign_in(site):
    def sign(page, name, then="/"):
        page.goto(f"{site.url}/accounts/login/?next={then}")
        page.fill("[name=username]", name)
        page.fill("[name=password]", PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page

    return sign


@pytest.fixture
def editor(site, new_page, sign_in):
    """A reviewer's page, open on the first of the given rows."""

    def open_editor(rows, scheme="coas2w", **options):
        site.run("project", "create", "p", "--scheme", scheme)
        site.load("p", "talk.jsonl", jsonl(rows))
        site.add_user("rui", "--project", "p")
        site.serve()
        return sign_in(new_page(**options), "rui", "/projects/p/review/")

    return open_editor
