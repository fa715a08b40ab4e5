"""Playwright drives only its own build of Firefox, so this uses Marionette, which every Firefox has."""

import shutil
import subprocess

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from benchmarks.servers import wait_until
from tests.browser.test_editor import BOX, finals
from tests.browser.test_transcript_editor import ROWS, stored
from tests.browser.test_whole_words import MISPLACED_MARKS
from tests.scenes import interview, jsonl
from tests.sites import PASSWORD
from tests.tones import encoded, tones

pytestmark = pytest.mark.browser

# Marionette takes a free port. Whatever is not for loopback goes to the site's own port, and so stays here.
PREFERENCES = """
user_pref("marionette.port", 0);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", {port});
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", {port});
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
"""


@pytest.fixture
def firefox(site, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr on PATH")
    site.serve()
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(PREFERENCES.format(port=site.url.rsplit(":", 1)[1]))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=site.env | {"HOME": str(tmp_path)}) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            browser = Marionette("127.0.0.1", int(wait_until(lambda: port_file.exists() and port_file.read_text())))
            browser.start_session()
            browser.timeout.implicit = 15
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


def press(firefox, *chords):
    actions = firefox.actions.sequence("key", "keyboard")
    for chord in chords:
        for key in chord:
            actions.key_down(key)
        for key in reversed(chord):
            actions.key_up(key)
    actions.perform()


def test_reviewing_listening_and_the_transcript_editor_work_in_firefox(site, firefox, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    site.run("project", "create", "p")
    site.load("p", "talk.jsonl", jsonl(interview("a", 2)))
    site.add_user("rui", "--project", "p", "--role", "lead")
    firefox.navigate(f"{site.url}/accounts/login/")
    find("[name=username]").send_keys("rui")
    find("[name=password]").send_keys(PASSWORD, Keys.ENTER)
    find(".account")
    firefox.navigate(f"{site.url}/projects/p/review/")
    assert firefox.get_active_element() == find(BOX)
    find(BOX).send_keys("好", Keys.ENTER, "的")
    find(BOX).send_keys(Keys.ALT, "1")
    find(".backdrop ins")
    firefox.refresh()
    assert find(BOX).get_property("value") == "a第1句。好的"
    find(BOX).send_keys(Keys.CONTROL, Keys.ENTER)
    done = "return document.querySelector('.where .done').textContent"
    Wait(firefox, 15).until(lambda _: "✓" in firefox.execute_script(done))
    assert find(BOX).get_property("value") == "a第2句。"
    assert finals(site) == [("a第1句。好的", [1, 4]), None]

    long_text = "他说𠮷😀 3.5 km “很远”，" * 9 + "明天来。"
    press(firefox, Keys.CONTROL + "a")
    find(BOX).send_keys(long_text)
    find(".spoken[data-written$='明天来。']")
    assert firefox.execute_script(f"return ({MISPLACED_MARKS})()", sandbox=None) == []
    press(firefox, Keys.ALT + "-", Keys.ALT + Keys.UP)
    assert find(BOX).get_property("value").endswith("她说𠮷😀 3.5 km “很远”，明天。")
    press(firefox, Keys.CONTROL + "z")
    assert find(BOX).get_property("value").endswith("他说𠮷😀 3.5 km “很远”，明天。")
    press(firefox, Keys.CONTROL + "z")
    assert find(BOX).get_property("value") == long_text
    find(".spoken[data-written$='明天来。']")
    press(firefox, Keys.ALT + "r")
    find(".spoken[data-written='a第2句。'] del.deleted").click()
    assert find(BOX).get_property("value") == "嗯a第2句。"
    press(firefox, Keys.ALT + "r")

    site.load("p", "farm.jsonl", jsonl(ROWS))
    firefox.navigate(f"{site.url}/projects/p/documents/2/transcript/")
    find(".current #transcript-field")
    clause = Keys.CONTROL + Keys.RIGHT
    press(firefox, Keys.DOWN, clause, Keys.ALT + "2", clause, Keys.ENTER, "1", Keys.DOWN, Keys.DOWN, Keys.BACK_SPACE)
    press(firefox, Keys.END, Keys.ALT + Keys.LEFT, Keys.DELETE, "干", Keys.TAB, Keys.HOME, "2", Keys.CONTROL + "z")
    press(firefox, Keys.CONTROL + "s")
    find("#transcript-message[data-kind=done]")
    assert stored(site)[3:7] == [
        "奶奶:我快八十了。",
        "记者:真棒。",
        "奶奶:身体还行。",
        "奶奶:我千了一辈子，地里的活都干。",
    ]

    site.load("p", "mp3.jsonl", jsonl([{"spoken_text": "您多大了？", "start_ms": 3000, "end_ms": 3500}]))
    site.run("attach", "p", encoded(tmp_path / "mp3.mp3", tones(20, (3, 3.5)), rate=44_100))
    firefox.navigate(f"{site.url}/projects/p/documents/3/transcript/")
    find(".current #transcript-field")
    # Muted, it plays also on a machine without a sound card.
    firefox.execute_script("addEventListener('loadstart', event => event.target.muted = true, true)", sandbox=None)
    find(".play").click()
    played = "const [{paused, played}] = arguments; return paused && played.length && [played.start(0), played.end(0)]"
    start, end = Wait(firefox, 15).until(lambda _: firefox.execute_script(played, [find("#voice")]))
    assert start == pytest.approx(2.85, abs=0.05) and 3.6 < end < 4.3
