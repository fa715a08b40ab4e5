"""What a first visit to a page transfers, measured in Chromium."""

from playwright.sync_api import sync_playwright

from benchmarks.client import Client

TRANSFERRED = "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"


def transferred_bytes(chromium: str, client: Client, path: str, selector: str) -> int:
    """From an empty cache until `selector` shows, signed in as `client` is. Requests to other hosts are blocked."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(locale="en-US")
        for cookie in client.http.cookies:
            page.context.add_cookies([{"name": cookie.name, "value": cookie.value or "", "url": client.url}])
        page.route(lambda url: not url.startswith(f"{client.url}/"), lambda route: route.abort())
        page.goto(client.url + path)
        page.wait_for_selector(selector)
        return int(page.evaluate(TRANSFERRED))
