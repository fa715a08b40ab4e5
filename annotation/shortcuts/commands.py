"""Every command that has a key. Pressing the key clicks the control whose `data-command` is the command's name."""

from dataclasses import dataclass
from enum import Flag, auto
from typing import TYPE_CHECKING

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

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
    _("Saving and moving on"): [
        Command("save", _("Save and next"), "Control+Enter", WITH_ANSWER),
        Command("back", _("Back"), "Alt+KeyB", Page.REVIEW),
        Command("skip", _("Skip"), "Alt+KeyK", FROM_QUEUE),
        Command("discuss", _("Discuss"), "Alt+KeyQ", Page.REVIEW),
        Command("repair", _("Repair the transcript"), "Alt+KeyT", Page.REVIEW),
        Command("exclude", _("Exclude"), "Alt+KeyX", Page.REVIEW),
    ],
    _("Editing"): [
        Command("draft", _("Reset to the draft"), "Alt+KeyR", WITH_ANSWER),
        Command("spoken", _("Reset to the spoken text"), "Alt+KeyO", WITH_ANSWER),
        Command("compare", _("Compare with the draft"), "Alt+KeyC", WITH_ANSWER),
        Command("earlier-answer", _("Reset to your earlier answer"), "Alt+KeyY", Page.REVIEW),
        Command("draft-again", _("Draft this one again"), "Alt+KeyW", Page.REVIEW),
        Command("fix", _("Replace a word as the glossary says"), "Alt+Enter", WITH_ANSWER),
    ],
    _("Whole words"): [
        Command("find-filler", _("Select the previous filler or restart"), "Alt+Backslash", WITH_ANSWER),
        Command("delete-word", _("Delete the word at the cursor"), "Alt+Minus", WITH_ANSWER),
        Command("bring-back", _("Bring back the nearest spoken word"), "Alt+Equal", WITH_ANSWER),
        Command("move-left", _("Move the clause or the selection left"), "Alt+BracketLeft", WITH_ANSWER),
        Command("move-right", _("Move the clause or the selection right"), "Alt+BracketRight", WITH_ANSWER),
        Command("swap-pronoun", _("Swap the nearest 他, 她 or 它"), "Alt+ArrowUp", WITH_ANSWER),
        Command("next-person", _("Put in a person from the context"), "Alt+ArrowDown", WITH_ANSWER),
    ],
    _("Looking things up"): [
        Command("team-rewrites", _("How the team rewrote this word"), "Alt+Quote", WITH_ANSWER),
        Command("context", _("More context"), "Alt+KeyM", WITH_CARD),
        Command("history", _("History"), "Alt+KeyH", WITH_CARD),
        Command("guideline", _("Guideline"), "Alt+KeyG", WITH_ANSWER),
        Command("help", _("Shortcuts"), "Alt+Slash", WITH_ANSWER),
    ],
    _("Listening"): [
        Command("play", _("Play the sentence"), "Alt+KeyP", WITH_PLAYER),
        Command("slower", _("Play slower"), "Alt+Comma", WITH_PLAYER),
        Command("faster", _("Play faster"), "Alt+Period", WITH_PLAYER),
        Command("around", _("Play a little before and after"), "Alt+KeyV", WITH_PLAYER),
        Command("autoplay", _("Play each sentence as it opens"), "Alt+Semicolon", WITH_PLAYER),
        Command("play-on", _("Play on, in the transcript editor"), "Alt+KeyL", Page.TRANSCRIPT),
    ],
    _("Labels"): [
        Command("accept", _("Accept the suggested labels"), "Alt+Digit0", WITH_ANSWER),
        Command("note", _("Add a note to a label"), "Alt+KeyL", WITH_ANSWER),
        Command("span", _("Select a span"), "Alt+KeyS", WITH_ANSWER),
        *(
            Command(f"label-{n}", format_lazy(_("Set or clear label {number}"), number=n), f"Alt+Digit{n}", WITH_ANSWER)
            for n in LABEL_DIGITS
        ),
    ],
    _("Second round"): [
        Command("question-1", _("Are the types and spans right?"), "Alt+KeyY", Page.SECOND_ROUND),
        Command("question-2", _("Does the rewrite keep the meaning?"), "Alt+KeyJ", Page.SECOND_ROUND),
        Command("question-3", _("Do the edits match the labels?"), "Alt+KeyQ", Page.SECOND_ROUND),
    ],
    _("Rulings"): [
        Command("tie", _("All acceptable"), "KeyT", Page.RULING),
        Command("write", _("Write your own version"), "KeyW", Page.RULING),
        Command("add-example", _("Add the last ruling to the guideline"), "KeyN", Page.RULING),
        Command("previous-case", _("Back"), "ArrowLeft", Page.RULING),
        Command("next-case", _("Skip"), "ArrowRight", Page.RULING),
        *(
            Command(f"pick-{n.lower()}", format_lazy(_("Pick version {letter}"), letter=n), f"Key{n}", Page.RULING)
            for n in VERSION_LETTERS
        ),
        *(
            Command(
                f"edit-{n.lower()}", format_lazy(_("Edit version {letter}"), letter=n), f"Shift+Key{n}", Page.RULING
            )
            for n in VERSION_LETTERS
        ),
    ],
}

COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
