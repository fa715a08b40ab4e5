"""The player on the review page, in adjudication and in the transcript editor."""

import os
import re
from pathlib import Path

import numpy
import pytest
from playwright.sync_api import expect

from tests.browser.test_transcript_editor import opened, press, save
from tests.browser.test_whole_words import assert_edits_words
from tests.scenes import jsonl
from tests.tones import RATE, encoded, tones

pytestmark = pytest.mark.browser

TALK = [
    ("记者", "您多大了？", 1000, 1400),
    ("奶奶", "八十。", 3000, None),
    ("奶奶", "快八十一了，身体还行。", 3000, None),
    ("记者", "嗯。", 3100, None),  # over her
    ("奶奶", "还下地。", 4200, 4600),
    ("奶奶", "种了一辈子。", None, None),
    ("记者", "真棒。", 5400, 5900),
    ("记者", "再见。", 599_400, None),
]
VOICE = "document.getElementById('voice')"
# The seconds at which the voice next starts and stops.
WATCH = """() => { window.heard = new Promise(resolve => {
  addEventListener('seeking', ({target}) => {
    const from = target.currentTime;
    target.addEventListener('pause', () => resolve([from, target.currentTime]), {once: true});
  }, {capture: true, once: true});
}) }"""
# The seconds at which the voice is loud, until it stops.
LOUD_AT = """async voice => {
  const context = new AudioContext(), analyser = new AnalyserNode(context, {fftSize: 256});
  context.createMediaElementSource(voice).connect(analyser).connect(context.destination);
  const samples = new Float32Array(256), times = [];
  document.querySelector('.play').click();
  await new Promise(resolve => voice.addEventListener('playing', resolve));
  while (!voice.paused) {
    analyser.getFloatTimeDomainData(samples);
    if (Math.max(...samples) > 0.2) times.push(voice.currentTime);
    await new Promise(resolve => setTimeout(resolve, 5));
  }
  return times;
}"""
# Makes the unsaved copies as they were stored before they had any.
WITHOUT_TIMES = """() => Object.entries(localStorage).forEach(([key, copy]) => localStorage.setItem(
  key, JSON.stringify(JSON.parse(copy), (name, value) => name.endsWith('times') ? undefined : value)))"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Noise takes many more bits than silence, so the file's bytes say little about its times."""
    sound = tones(600, (1, 1.4), (3, 4), (4.2, 4.6), (4.8, 5.2), (5.4, 5.9), (599.4, 599.8))
    sound[6 * RATE : 12 * RATE] = numpy.random.default_rng(0).normal(0, 0.03, 6 * RATE)
    return encoded(tmp_path_factory.mktemp("recording") / "talk.mp3", sound)


@pytest.fixture
def page(site, new_page, sign_in, recording):
    site.run("project", "create", "p")
    rows = [dict(zip(("speaker", "spoken_text", "start_ms", "end_ms"), row, strict=True)) for row in TALK]
    site.load("p", "talk.jsonl", jsonl(rows))
    site.run("attach", "p", recording)
    site.query("UPDATE corpus_document SET timed_by = 'whisper' RETURNING id")
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.serve()
    return sign_in(new_page(), "lea", "/projects/p/review/")


def assert_plays(page, action, start, end):
    page.evaluate(WATCH)
    press(page, action) if isinstance(action, str) else action()
    heard_from, heard_to = page.evaluate("heard")
    assert heard_from == pytest.approx(start, abs=0.03) and end - 0.03 < heard_to < end + 0.6


def assert_accessible(page):
    if not (axe := os.environ.get("TEST_AXE")):
        pytest.skip("set TEST_AXE to the path of axe.min.js, from npm's axe-core")
    page.evaluate(Path(axe).read_text() + ";0")
    for scheme, width in (("light", 1280), ("dark", 390)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("axe.run('sentence-player').then(result => result.violations)") == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def next_sentence(page, position):
    page.wait_for_function("() => document.querySelector('form.answer').nextPage")
    page.keyboard.insert_text("了")  # so that this is no double press
    page.keyboard.press("Control+Enter")
    expect(page.locator("form.answer")).to_have_attribute("data-position", str(position))
    expect(page.locator(".where .done")).to_contain_text("Saved")


def point(page, share):
    box = page.locator(".waveform").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] - 3


def test_a_reviewer_hears_each_sentence_as_they_like_and_keeps_the_cursor(site, page):
    box, button, note = page.locator("[name=written_text]"), page.locator(".play"), page.locator(".waveform small")
    expect(page.locator(".waveform polygon")).to_have_attribute("points", re.compile(r",1\.000"))
    assert_plays(page, "Alt+p", 0.85, 1.55)
    assert_plays(page, lambda: page.mouse.click(*point(page, 1.2 / 3.4)), 1.2, 1.55)

    for name in ("Play faster", "Before and after"):
        page.get_by_role("button", name=name).click()
    press(page, "Alt+Period Alt+Period Alt+Comma")
    expect(box).to_be_focused()
    page.reload()
    expect(page.locator(".speed output")).to_have_text("1.5×")
    assert_plays(page, "Alt+p", 0, 2.9)
    assert page.evaluate(f"[{VOICE}.playbackRate, {VOICE}.preservesPitch]") == [1.5, True]

    press(page, "Alt+v Alt+Semicolon")
    assert_plays(page, lambda: next_sentence(page, 2), 2.85, 4.35)
    press(page, "Alt+Semicolon Alt+Comma Alt+Comma Alt+Comma Alt+Comma Alt+p")
    expect(button).to_have_attribute("aria-pressed", "true")
    next_sentence(page, 3)
    assert page.evaluate(f"{VOICE}.paused && {VOICE}.currentTime < 4.3")
    expect(page.locator(".times")).to_have_text("0:03.0–0:04.2")
    press(page, "Alt+Period Alt+Period")
    next_sentence(page, 4)
    place = box.bounding_box()  # from here on, the context above it has its full height
    for position in (5, 6):
        next_sentence(page, position)
    expect(note).to_contain_text("Not placed in the recording")
    assert box.bounding_box()["y"] == place["y"]

    # A tab in the background gets no frames and late timers.
    page.evaluate("window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0; 0")
    assert_plays(page, "Alt+p", 4.45, 5.55)
    press(page, "Alt+Semicolon")
    page.add_init_script(
        "HTMLMediaElement.prototype.play = async () => { throw new DOMException('', 'NotAllowedError') }"
    )
    page.reload()
    expect(note).to_contain_text("did not let it start by itself")
    expect(button).to_have_attribute("aria-pressed", "false")
    expect(page.locator(".save-error")).to_be_empty()
    assert box.bounding_box()["y"] == place["y"]

    press(page, "Alt+Semicolon Alt+q 听不清")
    page.get_by_role("button", name="Flag for discussion").click()
    expect(page.locator(".where .done")).to_contain_text("Flagged")
    page = page.context.new_page()
    page.goto(f"{site.url}/projects/p/discussion/meeting/")
    assert_plays(page, "Alt+p", 4.45, 5.55)
    assert_accessible(page)
    assert_edits_words(page)
    page.goto(f"{site.url}/projects/p/sentences/6/")
    assert_edits_words(page)


def test_the_second_round_and_practice_have_the_player(site, page, new_page, sign_in):
    site.add_user("rui", "--project", "p")
    other = sign_in(new_page(), "rui", "/projects/p/")
    site.query("UPDATE annotation_sentencestate SET second_round = TRUE RETURNING sentence_id")
    columns = "project_id, run_id, second_round, extra, done"
    site.query(f"INSERT INTO annotation_slot ({columns}) VALUES (1, 1, TRUE, FALSE, FALSE) RETURNING id")
    next_sentence(page, 2)
    other.goto(f"{site.url}/projects/p/review/second-round/")
    assert_plays(other, "Alt+p", 0.85, 1.55)
    press(other, "Alt+q")
    expect(other.get_by_label("Do the edits match the labels?")).to_be_checked()
    assert_edits_words(other)
    press(other, "Alt+q Control+Enter")
    expect(other.locator("form.answer")).to_be_hidden()

    site.add_user("nan", "--project", "p")
    page.goto(f"{site.url}/projects/p/sentences/1/")
    page.get_by_role("button", name="Make it gold").click()
    newcomer = sign_in(new_page(), "nan", "/projects/p/guideline/practice/")
    assert_plays(newcomer, "Alt+p", 0.85, 1.55)
    assert_edits_words(newcomer)


def test_ends_are_moved_undone_kept_and_merged_with_another_tabs_in_the_transcript_editor(site, page):
    def stored():
        query = "SELECT start_ms, end_ms FROM corpus_sentence WHERE NOT retired ORDER BY position"
        return [tuple(row) for row in site.query(query)]

    address = f"{site.url}/projects/p/documents/1/transcript/"
    times = opened(page, address).locator(".times")
    expect(page.locator(".line").nth(5)).to_contain_text("not placed")
    assert_plays(page, "Control+End Alt+p", 599.25, 600)
    loud_at = page.locator("#voice").evaluate(LOUD_AT)
    assert loud_at and 599.4 < numpy.median(loud_at) < 599.8
    assert_plays(page, "Control+Home Alt+p", 0.85, 1.55)
    press(page, "Alt+l ArrowDown")
    expect(page.locator(".line").nth(2).or_(page.locator(".line").nth(3)).and_(page.locator(".heard"))).to_be_visible()
    press(page, "Alt+l Alt+p ArrowUp")
    assert page.evaluate(f"{VOICE}.paused")

    press(page, "ArrowRight")
    page.mouse.move(*point(page, 1.4 / 3.4))
    page.mouse.down()
    page.mouse.move(*point(page, 2.05 / 3.4), steps=3)
    page.mouse.up()
    expect(times).to_have_text("0:01.0–0:02.0")
    assert page.evaluate("[document.activeElement.id, document.activeElement.selectionStart]") == [
        "transcript-field",
        1,
    ]
    press(page, "Control+z Alt+ArrowUp Alt+ArrowUp")
    expect(times).to_have_text("0:00.8–0:01.4")
    other = opened(page.context.browser.new_context(storage_state=page.context.storage_state()).new_page(), address)
    page.reload()
    expect(times).to_have_text("0:00.8–0:01.4")
    save(page)

    other.get_by_role("slider", name="End of the sentence").press("PageUp")
    save(other)
    assert stored()[0] == (800, 2400)
    other.context.close()

    press(page, "ArrowDown " * 5 + "Alt+ArrowDown Alt+Shift+ArrowUp")
    save(page)
    assert stored()[5] == (4700, 5300)
    expect(page.get_by_text("not placed")).to_be_hidden()
    press(page, "Control+Home")
    expect(times).to_have_text("0:00.8–0:02.4")

    press(page, "ArrowRight ArrowRight Enter")
    assert_plays(page, lambda: page.mouse.click(*point(page, 2 / 4.4)), 2, 2.55)
    press(page, "Alt+BracketLeft")
    save(page)
    assert stored()[:2] == [(800, 2400), (2300, 2400)]  # a sentence cannot start after its end
    press(page, "Control+z")
    save(page)
    assert stored()[:2] == [(800, 2400), (800, 2400)]

    # The play head stays for the other half, so that the two meet where it stands.
    page.evaluate(f"{VOICE}.addEventListener('playing', event => event.target.pause(), {{once: true}})")
    assert_plays(page, lambda: page.mouse.click(*point(page, 1.5 / 4.4)), 1.5, 1.5)
    press(page, "Alt+BracketLeft ArrowUp Alt+BracketRight")
    save(page)
    (start, first_end), (second_start, end) = stored()[:2]
    assert (start, end) == (800, 2400) and 1450 < first_end == second_start < 2100

    press(page, "Control+End Alt+Shift+ArrowDown")
    save(page)
    assert stored()[-1] == (599_400, pytest.approx(600_000, abs=100))
    press(page, "Control+z")
    save(page)
    assert stored()[-1] == (599_400, None)

    press(page, "Home 那")
    page.evaluate(WITHOUT_TIMES)
    page.reload()
    expect(page.locator(".line").last).to_contain_text("那再见。")
    save(page)
    assert stored()[-1] == (599_400, None)
    assert_accessible(page)
