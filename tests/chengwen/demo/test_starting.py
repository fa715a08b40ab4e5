import sys
import threading
import time
import webbrowser

from chengwen.demo import browser
from tests.sites import Visitor


def test_the_demo_opens_the_first_link_unless_told_not_to(demo_site, tmp_path):
    opened = tmp_path / "opened"
    demo_site.env["BROWSER"] = f"sh -c 'echo %s >> {opened}'"
    Visitor().get(demo_site.serve(command="demo"))  # with --no-browser
    link = demo_site.start("demo", "--port", 0).stdout.readline().split()[1]
    deadline = time.monotonic() + 30
    while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert opened.read_text().split() == [link]
    assert Visitor().get(link).url.endswith("/review/")


def test_no_browser_is_started_in_a_terminal_with_no_display(monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"):
        monkeypatch.delenv(name, raising=False)
    browser.open_in_background("without")
    monkeypatch.setenv("DISPLAY", ":0")
    browser.open_in_background("with")
    for thread in threading.enumerate():
        if thread.name == "browser":
            thread.join()
    assert opened == ["with"]


def test_no_variable_makes_serve_take_the_demos_links(demo_site):
    path = demo_site.serve(command="demo").removeprefix(demo_site.url)
    demo_site.server.kill()
    demo_site.env |= {"CHENGWEN_HOME": str(demo_site.home / "demo"), "CHENGWEN_DEMO": "1"}
    demo_site.serve()
    assert Visitor().get(demo_site.url + path).status == 410
