"""What each key would do to a rewrite. Chromium answers for its own keys, and the editor's scripts for theirs."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Page
from pypinyin import lazy_pinyin

from annotation.text.live_diff import live_diff

HAN = re.compile("[\u4e00-\u9fff]+")
WORD_COMMANDS = ("find-filler", "delete-word", "bring-back", "move-left", "move-right", "swap-pronoun", "next-person")
LINE_KEYS = ("ArrowUp", "ArrowDown", "Home", "End")
ASK = Path(__file__).with_name("ask.js").read_text(encoding="utf-8")


class Box(NamedTuple):
    """The rewrite and its selection."""

    text: str
    anchor: int
    focus: int
    last_person: str = ""  # whom the last key put in
    # After a line key, the next one depends on where that one came from, so it is not tried.
    after_line_key: bool = False

    @property
    def selection(self) -> tuple[int, int]:
        return min(self.anchor, self.focus), max(self.anchor, self.focus)

    def with_text(self, start: int, end: int, added: str = "") -> "Box":
        cursor = start + len(added)
        return Box(self.text[:start] + added + self.text[end:], cursor, cursor)


@dataclass(frozen=True, slots=True)
class Press:
    key: str  # as Playwright names it, or one of WORD_COMMANDS
    keystrokes = 1


@dataclass(frozen=True, slots=True)
class Typing:
    text: str

    @property
    def keystrokes(self) -> int:
        """Full pinyin, one key to confirm each run of Chinese characters, and one for any other character."""
        pinyin = sum(len("".join(lazy_pinyin(run))) + 1 for run in HAN.findall(self.text))
        return pinyin + len(HAN.sub("", self.text))


Step = Press | Typing


def press_command(page: Page, name: str) -> None:
    table = json.loads(page.text_content("#key-table") or "")
    page.keyboard.press(table["commands"][name]["key"])


class Keyboard:
    """For the sentence that is open on the page. Call `ask` for boxes before the other methods."""

    def __init__(self, page: Page, spoken: str) -> None:
        self.page = page
        self.spoken = spoken
        self.people = page.locator("[data-person]").all_text_contents()
        # Thousands of questions go quicker over the browser's own protocol.
        self._session = page.context.new_cdp_session(page)
        self._session.send("Runtime.evaluate", {"expression": ASK})
        self._targets: dict[tuple[str, int], dict[str, int]] = {}
        self._outcomes: dict[tuple[Box, str], Box | None] = {}
        self._diffs_sent: set[str] = set()

    def close(self) -> None:
        self._session.detach()

    def ask(self, boxes: Collection[Box], commands: Iterable[str]) -> None:
        cursors = sorted({(box.text, box.focus) for box in boxes}.difference(self._targets))
        presses = list({(box, command) for command in commands for box in boxes}.difference(self._outcomes))
        if not (cursors or presses):
            return
        texts = {box.text for box, _command in presses} - self._diffs_sent
        self._diffs_sent |= texts
        question = {
            "diffs": [live_diff(self.spoken, text) for text in texts],
            "people": self.people,
            "cursors": cursors,
            "presses": [(box.text, box.selection, box.last_person, command) for box, command in presses],
        }
        reply = self._session.send(
            "Runtime.evaluate", {"expression": f"ask({json.dumps(question)})", "awaitPromise": True}
        )
        targets, outcomes = json.loads(reply["result"]["value"])
        self._targets.update(zip(cursors, targets, strict=True))
        self._outcomes.update(zip(presses, (outcome and Box(*outcome) for outcome in outcomes), strict=True))

    def cursor_moves(self, box: Box) -> dict[str, Box]:
        """With and without Shift."""
        text = box.text
        start, end = box.selection
        targets = self._targets[text, box.focus] | {
            "ArrowLeft": max(box.focus - 1, 0),
            "ArrowRight": min(box.focus + 1, len(text)),
            "Control+Home": 0,
            "Control+End": len(text),
        }
        moves = {}
        for key, target in targets.items():
            is_line_key = key in LINE_KEYS
            if is_line_key and box.after_line_key:
                continue
            moves[f"Shift+{key}"] = Box(text, box.anchor, target, after_line_key=is_line_key)
            if start == end or key in ("Control+Home", "Control+End"):
                moves[key] = Box(text, target, target, after_line_key=is_line_key)
        if start < end:
            moves |= {"ArrowLeft": Box(text, start, start), "ArrowRight": Box(text, end, end)}
        return moves

    def deletions(self, box: Box) -> dict[str, Box]:
        start, end = box.selection
        if start < end:
            return {"Backspace": box.with_text(start, end)}
        targets = self._targets[box.text, start]
        return {
            "Backspace": box.with_text(max(start - 1, 0), start),
            "Delete": box.with_text(start, start + 1),
            "Control+Backspace": box.with_text(targets["Control+ArrowLeft"], start),
            "Control+Delete": box.with_text(start, targets["Control+ArrowRight"]),
        }

    def outcome(self, box: Box, command: str) -> Box | None:
        return self._outcomes[box, command]

    def play(self, steps: Sequence[Step]) -> str:
        """Presses the keys in the real editor, from the draft, and returns the rewrite that they make."""
        box = self.page.locator("textarea[name=written_text]")
        press_command(self.page, "draft")
        for step in steps:
            if isinstance(step, Typing):
                self.page.keyboard.insert_text(step.text)
            elif step.key in WORD_COMMANDS:
                self._wait_for_diff(box.input_value())
                press_command(self.page, step.key)
            else:
                self.page.keyboard.press(step.key)
        return box.input_value()

    def _wait_for_diff(self, text: str) -> None:
        """The server sends the words of a changed rewrite a moment later, and no person is quicker than that."""
        script = """async (json) => {
          const marks = (diff) => JSON.stringify([diff.edits.map(Object.values), diff.writtenWords, diff.stops]);
          for (let tries = 0; tries < 1000; tries++) {
            if (marks(document.querySelector("form.answer").diff) === marks(JSON.parse(json))) return;
            await new Promise((resolve) => setTimeout(resolve, 10));
          }
          throw new Error("The diff did not come.");
        }"""
        self.page.evaluate(script, json.dumps(live_diff(self.spoken, text)))
