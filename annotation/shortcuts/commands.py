"""Every command that has a key. Pressing the key clicks the control whose `data-command` is the command's name."""

from dataclasses import dataclass
from enum import Flag, auto
from typing import TYPE_CHECKING

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Page(Flag):
    """Two commands may share a key if no page has both."""

    REVIEW = auto()
    SECOND_ROUND = auto()
    PRACTICE = auto()
    RULING = auto()  # Adjudicate and the meeting view
    SENTENCE = auto()
    TRANSCRIPT = auto()


FROM_QUEUE = Page.REVIEW | Page.SECOND_ROUND | Page.PRACTICE
WITH_CARD = FROM_QUEUE | Page.RULING
WITH_ANSWER = WITH_CARD | Page.SENTENCE
WITH_PLAYER = WITH_CARD | Page.TRANSCRIPT

LABEL_DIGITS = "123456789"
VERSION_LETTERS = "ABCDEF"


@dataclass(frozen=True, slots=True)
class Command:
    name: str  # people's keys are stored under it, so it never changes
    title: "StrOrPromise"
    default_key: str  # see annotation.shortcuts.keys
    pages: Page


GROUPS: dict["StrOrPromise", list[Command]] = {
    gettext_lazy("Saving and moving on"): [
        Command("save", gettext_lazy("Save and next"), "Control+Enter", WITH_ANSWER),
        Command("back", gettext_lazy("Back"), "Alt+KeyB", Page.REVIEW),
        Command("skip", gettext_lazy("Skip"), "Alt+KeyK", FROM_QUEUE),
        Command("discuss", gettext_lazy("Discuss"), "Alt+KeyQ", Page.REVIEW),
        Command("repair", gettext_lazy("Repair the transcript"), "Alt+KeyT", Page.REVIEW),
        Command("exclude", gettext_lazy("Exclude"), "Alt+KeyX", Page.REVIEW),
    ],
    gettext_lazy("Editing"): [
        Command("draft", gettext_lazy("Reset to the draft"), "Alt+KeyR", WITH_ANSWER),
        Command("spoken", gettext_lazy("Reset to the spoken text"), "Alt+KeyO", WITH_ANSWER),
        Command("compare", gettext_lazy("Compare with the draft"), "Alt+KeyC", WITH_ANSWER),
        Command("earlier-answer", gettext_lazy("Reset to your earlier answer"), "Alt+KeyY", Page.REVIEW),
        Command("draft-again", gettext_lazy("Draft this one again"), "Alt+KeyW", Page.REVIEW),
        Command("fix", gettext_lazy("Replace a word as the glossary says"), "Alt+Enter", WITH_ANSWER),
    ],
    gettext_lazy("Whole words"): [
        Command("find-filler", gettext_lazy("Select the previous filler or restart"), "Alt+Backslash", WITH_ANSWER),
        Command("delete-word", gettext_lazy("Delete the word at the cursor"), "Alt+Minus", WITH_ANSWER),
        Command("bring-back", gettext_lazy("Bring back the nearest spoken word"), "Alt+Equal", WITH_ANSWER),
        Command("move-left", gettext_lazy("Move the clause or the selection left"), "Alt+BracketLeft", WITH_ANSWER),
        Command("move-right", gettext_lazy("Move the clause or the selection right"), "Alt+BracketRight", WITH_ANSWER),
        Command("swap-pronoun", gettext_lazy("Swap the nearest 他, 她 or 它"), "Alt+ArrowUp", WITH_ANSWER),
        Command("next-person", gettext_lazy("Put in a person from the context"), "Alt+ArrowDown", WITH_ANSWER),
    ],
    gettext_lazy("Looking things up"): [
        Command("team-rewrites", gettext_lazy("How the team rewrote this word"), "Alt+Quote", WITH_ANSWER),
        Command("context", gettext_lazy("More context"), "Alt+KeyM", WITH_CARD),
        Command("history", gettext_lazy("History"), "Alt+KeyH", WITH_CARD),
        Command("guideline", gettext_lazy("Guideline"), "Alt+KeyG", WITH_ANSWER),
        Command("help", gettext_lazy("Shortcuts"), "Alt+Slash", WITH_ANSWER),
    ],
    gettext_lazy("Listening"): [
        Command("play", gettext_lazy("Play the sentence"), "Alt+KeyP", WITH_PLAYER),
        Command("slower", gettext_lazy("Play slower"), "Alt+Comma", WITH_PLAYER),
        Command("faster", gettext_lazy("Play faster"), "Alt+Period", WITH_PLAYER),
        Command("around", gettext_lazy("Play a little before and after"), "Alt+KeyV", WITH_PLAYER),
        Command("autoplay", gettext_lazy("Play each sentence as it opens"), "Alt+Semicolon", WITH_PLAYER),
        Command("play-on", gettext_lazy("Play on, in the transcript editor"), "Alt+KeyL", Page.TRANSCRIPT),
    ],
    gettext_lazy("Labels"): [
        Command("accept", gettext_lazy("Accept the suggested labels"), "Alt+Digit0", WITH_ANSWER),
        Command("note", gettext_lazy("Add a note to a label"), "Alt+KeyL", WITH_ANSWER),
        Command("span", gettext_lazy("Select a span"), "Alt+KeyS", WITH_ANSWER),
        *(
            Command(
                f"label-{n}",
                format_lazy(gettext_lazy("Set or clear label {number}"), number=n),
                f"Alt+Digit{n}",
                WITH_ANSWER,
            )
            for n in LABEL_DIGITS
        ),
    ],
    gettext_lazy("Second round"): [
        Command("question-1", gettext_lazy("Are the types and spans right?"), "Alt+KeyY", Page.SECOND_ROUND),
        Command("question-2", gettext_lazy("Does the rewrite keep the meaning?"), "Alt+KeyJ", Page.SECOND_ROUND),
        Command("question-3", gettext_lazy("Do the edits match the labels?"), "Alt+KeyQ", Page.SECOND_ROUND),
    ],
    gettext_lazy("Rulings"): [
        Command("tie", gettext_lazy("All acceptable"), "KeyT", Page.RULING),
        Command("write", gettext_lazy("Write your own version"), "KeyW", Page.RULING),
        Command("add-example", gettext_lazy("Add the last ruling to the guideline"), "KeyN", Page.RULING),
        Command("reason", gettext_lazy("Give the ruling's reason"), "KeyR", Page.RULING),
        Command("similar-finals", gettext_lazy("Show the finals like the last ruling"), "KeyL", Page.RULING),
        Command("previous-case", gettext_lazy("Back"), "ArrowLeft", Page.RULING),
        Command("next-case", gettext_lazy("Skip"), "ArrowRight", Page.RULING),
        *(
            Command(
                f"pick-{n.lower()}",
                format_lazy(gettext_lazy("Pick version {letter}"), letter=n),
                f"Key{n}",
                Page.RULING,
            )
            for n in VERSION_LETTERS
        ),
        *(
            Command(
                f"edit-{n.lower()}",
                format_lazy(gettext_lazy("Edit version {letter}"), letter=n),
                f"Shift+Key{n}",
                Page.RULING,
            )
            for n in VERSION_LETTERS
        ),
    ],
}

COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
