"""A practised person at the transcript editor, who reads the page, presses keys, and counts them.

The cursor always takes the shortest way, so a real person presses more. A chord counts as one keystroke.
"""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from playwright.sync_api import Page

from corpus.text.characters import content
from corpus.text.speakers import DEFAULT_NAMES, SUBJECT

MOVING = "Moving"
SPLITTING = "Splitting and merging"
SPEAKERS = "Speakers"
TYPING = "Typing and deleting"
FINISHING = "Confirming and saving"
PURPOSES = (MOVING, SPLITTING, SPEAKERS, TYPING, FINISHING)

LATIN_WORD_AT_END = re.compile(r"[A-Za-z0-9]{2,} ?$")
PAUSES = " ，、；,;"
# A file that the import took for a monologue has one speaker, without a name.
SPEAKER_OF_LABEL = {"no name": DEFAULT_NAMES[SUBJECT]}

READ_PAGE = """async () => {
  const { clauseStarts, wordStarts } = await import(
    new URL("sentences.js", document.querySelector("script[src*='transcript/main']").src));
  const lines = [...document.querySelectorAll(".line")];
  const field = document.getElementById("transcript-field");
  return {
    lines: lines.map((line) => {
      const text = line.querySelector(".text p").textContent;
      const speaker = line.querySelector(".who b").textContent;
      return [speaker, text, line.matches(".doubtful"), clauseStarts(text), wordStarts(text)];
    }),
    cursor: [lines.indexOf(field.closest(".line")), field.selectionStart],
  };
}"""

Place = tuple[int, int]  # a line, and an offset in its text


@dataclass(frozen=True, slots=True)
class Line:
    speaker: str
    text: str
    is_doubtful: bool
    clause_starts: list[int]
    word_starts: list[int]


class Typist:
    """It works from the top down, so a character is named by `remaining`, which no edit above it changes: the number
    of letters, digits and Chinese characters from that one to the document's end."""

    lines: list[Line]
    cursor: Place

    def __init__(self, page: Page) -> None:
        self.page = page
        self.counts: Counter[str] = Counter()
        self.look()

    def look(self) -> None:
        shown = self.page.evaluate(READ_PAGE)
        self.lines = [Line(SPEAKER_OF_LABEL.get(label, label), *rest) for label, *rest in shown["lines"]]
        self.cursor = tuple(shown["cursor"])

    def press(self, purpose: str, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
        self.counts[purpose] += len(keys)
        self.look()

    def place_of(self, remaining: int) -> Place:
        for index, line in reversed(list(enumerate(self.lines))):
            offsets = [offset for offset, char in enumerate(line.text) if content(char)]
            if remaining <= len(offsets):
                return index, offsets[-remaining]
            remaining -= len(offsets)
        raise SystemExit("The page has lost text.")

    def moves(self, place: Place) -> Iterator[tuple[str, Place]]:
        """Each key that moves the cursor, and where to."""
        index, offset = place
        line = self.lines[index]
        for key, stops in (
            ("Arrow", range(len(line.text) + 1)),
            ("Control+Arrow", line.clause_starts),
            ("Alt+Arrow", line.word_starts),
        ):
            if later := [stop for stop in stops if stop > offset]:
                yield f"{key}Right", (index, later[0])
            if earlier := [stop for stop in stops if stop < offset]:
                yield f"{key}Left", (index, earlier[-1])
        yield "Home", (index, 0)
        yield "End", (index, len(line.text))
        if index + 1 < len(self.lines):
            yield "ArrowDown", (index + 1, 0)
        if index:
            yield "ArrowUp", (index - 1, 0)
        if index and not offset:
            yield "ArrowLeft", (index - 1, len(self.lines[index - 1].text))
            yield "Control+ArrowLeft", (index - 1, self.lines[index - 1].clause_starts[-1])
        if doubts := [below for below in range(index + 1, len(self.lines)) if self.lines[below].is_doubtful]:
            yield "Tab", (doubts[0], 0)

    def go_to(self, places: Collection[Place]) -> None:
        """To the nearest of them."""
        ways: dict[Place, list[str]] = {self.cursor: []}
        waiting = deque([self.cursor])
        while (place := waiting.popleft()) not in places:
            for key, reached in self.moves(place):
                if reached not in ways:
                    ways[reached] = [*ways[place], key]
                    waiting.append(reached)
        self.press(MOVING, *ways[place])
        if self.cursor != place:
            raise SystemExit(f"{ways[place]} took the cursor to {self.cursor}, and not to {place}.")

    def start_sentence(self, remaining: int, speaker: str) -> None:
        """Sees that a sentence of this speaker starts at that character."""
        index, offset = self.place_of(remaining)
        line = self.lines[index]
        before = line.text[:offset]
        if content(before):
            self.go_to({(index, cut) for cut in range(len(before.rstrip(PAUSES)), offset + 1)})
            self.split(speaker)
        elif line.speaker != speaker:
            self.go_to({(index, 0)})
            self.press(SPEAKERS, self.digit_of(speaker))

    def split(self, speaker: str) -> None:
        is_same = self.lines[self.cursor[0]].speaker == speaker
        self.press(SPLITTING, "Enter" if is_same else f"Alt+{self.digit_of(speaker)}")

    def speakers(self) -> list[str]:
        labels = self.page.locator("#speaker-buttons span").all_text_contents()
        return [SPEAKER_OF_LABEL.get(label, label) for label in labels]

    def digit_of(self, speaker: str) -> str:
        """Adds a speaker who is not there yet."""
        if speaker not in self.speakers():
            self.press(SPEAKERS, "Alt+r")
            while not self.page.locator("#add-speaker:focus").count():
                self.press(SPEAKERS, "Tab")
            self.press(SPEAKERS, "Enter", *speaker, "Enter")
        return str(self.speakers().index(speaker) + 1)

    def take_out(self, remaining: int, length: int) -> None:
        """Characters of one sentence, with the spaces and the comma that would be left over."""
        index, start = self.place_of(remaining)
        end = self.place_of(remaining - length + 1)[1] + 1
        text = self.lines[index].text
        before, after = text[:start].rstrip(), text[end:].lstrip()
        if not content(before + after):
            self.go_to({(index, 0)})
            self.press(TYPING, "Control+a", "Backspace")
            return
        if not content(after):
            before = before.rstrip(PAUSES)
        elif not content(before[-1:]):
            after = after.lstrip(PAUSES)
        self.delete(index, len(before), len(text) - len(after))

    def delete(self, index: int, start: int, end: int) -> None:
        text = self.lines[index].text
        if end - start <= 2:
            self.go_to({(index, start), (index, end)})
        else:
            self.go_to({(index, end)})
        if self.cursor[1] == start:
            self.press(TYPING, *["Delete"] * (end - start))
        while self.cursor[1] > start:
            word = LATIN_WORD_AT_END.search(text[: self.cursor[1]])
            self.press(TYPING, "Control+Backspace" if word and word.start() >= start else "Backspace")
        if self.lines[index].text != text[:start] + text[end:]:
            raise SystemExit(f"Deleting {text[start:end]} left {self.lines[index].text}")

    def finish(self) -> None:
        self.press(FINISHING, "Alt+c", "Control+s")
        self.page.wait_for_selector("#transcript-message[data-kind=done]")
