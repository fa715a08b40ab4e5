"""What a key is, and which ones are spoken for.

A key is its modifiers and a KeyboardEvent's `code`, as in Control+Alt+Shift+KeyA. Control also stands for ⌘.
static/chengwen/keys.js names a press in the same way.
"""

import re
from string import ascii_uppercase, digits

from annotation.shortcuts.commands import Command, Page
from corpus.base.i18n import _

PUNCTUATION = {
    "Backquote": "`",
    "Minus": "-",
    "Equal": "=",
    "BracketLeft": "[",
    "BracketRight": "]",
    "Backslash": "\\",
    "Semicolon": ";",
    "Quote": "'",
    "Comma": ",",
    "Period": ".",
    "Slash": "/",
}
ARROWS = {"ArrowLeft": "←", "ArrowRight": "→", "ArrowUp": "↑", "ArrowDown": "↓"}
FUNCTION_KEYS = [f"F{number}" for number in range(1, 13)]
NAMED = ["Enter", "Space", "Tab", "Escape", "Backspace", "Delete", "Home", "End", "PageUp", "PageDown", *FUNCTION_KEYS]
CAPTIONS = {
    **{f"Key{letter}": letter for letter in ascii_uppercase},
    **{f"Digit{digit}": digit for digit in digits},
    **{name: name for name in NAMED},
    **PUNCTUATION,
    **ARROWS,
}
KEY = re.compile(rf"(Control\+)?(Alt\+)?(Shift\+)?({'|'.join(CAPTIONS)})")


def _with(modifiers: str, codes: str) -> set[str]:
    """A single letter or digit stands for its key."""
    full_codes = {caption: code for code, caption in CAPTIONS.items()}
    return {modifiers + full_codes.get(code, code) for code in codes.split()}


# Browsers and systems do not pass these to a page.
NEVER_ARRIVES = (
    _with("Control+", "N T W Q Tab PageUp PageDown F4 Escape")
    | _with("Control+Shift+", "N T W Q Tab Escape")
    | _with("Alt+", "Tab F4 Escape")
    | _with("Control+Alt+", "Delete")
)
FOR_EDITING = (
    _with("", "Tab Enter Escape Space 1 2 3 4 5 6 7 8 9")  # a bare digit sets a label, outside a text box
    | _with("Shift+", "Tab")
    | _with("Control+", "A C V X Y Z Backspace Delete Home End ← → ↑ ↓")
    | _with("Control+Shift+", "Z Home End ← → ↑ ↓")
)
# The transcript editor's own keys, which its player must leave alone: see static/chengwen/transcript/main.js.
IN_TRANSCRIPT_EDITOR = (
    _with("Control+", "S H Enter")
    | _with("Control+Shift+", "Enter")
    | _with("Alt+", "[ ] R C / ← → ↑ ↓ 1 2 3 4 5 6 7 8 9")
    | _with("Alt+Shift+", "↑ ↓")
)


def caption(key: str) -> str:
    """As a page shows it, such as Ctrl+Enter. Empty for no key."""
    *modifiers, code = key.split("+")
    return "+".join([*modifiers, CAPTIONS.get(code, code)]).replace("Control", "Ctrl")


def works_while_typing(key: str) -> bool:
    *modifiers, code = key.split("+")
    return "Control" in modifiers or "Alt" in modifiers or code in FUNCTION_KEYS


def why_unusable(key: str, command: Command) -> str:
    """Empty if the command can have the key, other commands aside."""
    if not KEY.fullmatch(key):
        return _("That key cannot be a shortcut.")
    if key in NEVER_ARRIVES:
        return _("The browser or the system keeps {key} for itself.", key=caption(key))
    if key in FOR_EDITING:
        return _("{key} is needed for editing.", key=caption(key))
    # Only a ruling begins with the cursor outside the text box.
    if command.pages != Page.RULING and not works_while_typing(key):
        return _("{key} is needed for typing. Hold Ctrl or Alt with it.", key=caption(key))
    if Page.TRANSCRIPT in command.pages and key in IN_TRANSCRIPT_EDITOR:
        return _("The transcript editor, which has the player too, uses {key}.", key=caption(key))
    return ""


def usual_owner(key: str) -> str:
    """The program that has this key as it comes installed, or nothing. A person who lacks it may still use the key."""
    owners = [
        (_("WeChat"), _with("Alt+", "A") | _with("Control+Alt+", "W")),
        (_("QQ"), _with("Control+Alt+", "A Z S O C F")),
        (_("input methods"), _with("Control+", "Space . , `") | _with("Control+Shift+", "F B E K M Z")),
        (_("browsers"), _with("Alt+", "D E F Home ← → Space") | _with("Alt+Shift+", "A B I T")),
        (_("browsers"), _with("Control+", "D E F G H J K L O P R S U 0 1 2 3 4 5 6 7 8 9 - =")),
        (_("browsers"), _with("Control+Shift+", "A C I J O P R") | _with("", "F1 F3 F5 F6 F7 F10 F11 F12")),
        (_("macOS, for typing"), _with("Alt+", "I N U ` Backspace Delete")),
        (_("NVIDIA's overlay"), _with("Alt+", "Z")),
    ]
    return next((owner for owner, taken in owners if key in taken), "")
