"""The default keys, and the page on which a person changes theirs."""

import random
import re
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import pytest
from django.conf import settings

from annotation.shortcuts import keys, own_keys
from annotation.shortcuts.commands import COMMANDS
from corpus.base.errors import Refusal
from corpus.models import User
from tests.scenes import add_texts, words

PAGE = "/accounts/shortcuts/"


def clashes(keys_by_name):
    return [
        (first, second)
        for first, second in combinations(keys_by_name, 2)
        if keys_by_name[first]
        and keys_by_name[first] == keys_by_name[second]
        and COMMANDS[first].pages & COMMANDS[second].pages
    ]


def stored(user):
    return User.objects.get(pk=user.pk).shortcuts


def test_no_default_is_another_programs_or_another_commands():
    assert keys.usual_owner("Alt+KeyA") == "WeChat"
    for command in COMMANDS.values():
        assert not keys.why_unusable(command.default_key, command), command.name
        assert not keys.usual_owner(command.default_key), command.name
    assert clashes({name: command.default_key for name, command in COMMANDS.items()}) == []


def test_every_key_has_a_control():
    templates = "".join(path.read_text("utf-8") for path in Path(settings.TEMPLATES[0]["DIRS"][0]).rglob("*.html"))
    controls = {name.split("{")[0] for name in re.findall(r'data-command="([^"]+)"', templates)}
    numbered = re.compile(r"(?<=-)\w$")  # such as label-1 and pick-a, which a loop makes
    assert {name for name in COMMANDS if name not in controls and numbered.sub("", name) not in controls} == set()


def test_a_changed_key_shows_on_the_persons_pages_alone_and_can_be_reset(project, reviewer, colleague, signed_in):
    add_texts(project, "一句。")
    add_texts(project, "另一句。", document="other")
    client = signed_in(reviewer)
    page = client.post(PAGE, {"command": "accept", "key": "Alt+KeyA"})
    assert "also used by WeChat" in words(page) and stored(reviewer) == {"accept": "Alt+KeyA"}
    client.post(PAGE, {"command": "save", "key": "F9"})
    assert "Save and next F9" in words(client.get("/projects/talks/review/"))
    assert "Save and next Ctrl+Enter" in words(signed_in(colleague).get("/projects/talks/review/"))
    client.post(PAGE, {"reset": "save"})
    assert stored(reviewer) == {"accept": "Alt+KeyA"}
    client.post(PAGE, {"reset_all": ""})
    assert stored(reviewer) == {}


@pytest.mark.parametrize(
    ("command", "key", "reason"),
    [
        ("skip", "Alt+KeyB", "is the key of “Back”"),
        ("skip", "KeyK", "needed for typing"),
        ("skip", "Control+KeyZ", "needed for editing"),
        ("skip", "Control+KeyW", "keeps Ctrl+W for itself"),
        ("play", "Control+KeyS", "The transcript editor"),
        ("skip", "Alt+<script>", "cannot be a shortcut"),
    ],
)
def test_a_key_that_cannot_work_is_refused_with_the_reason(reviewer, signed_in, command, key, reason):
    page = signed_in(reviewer).post(PAGE, {"command": command, "key": key})
    assert page.status_code >= 400 and reason in words(page) and stored(reviewer) == {}


def test_two_tabs_keep_each_others_changes_and_cannot_take_one_key(reviewer):
    old_tab = User.objects.get(pk=reviewer.pk)
    own_keys.change(reviewer, COMMANDS["skip"], "F8")
    with pytest.raises(Refusal, match="Skip"):
        own_keys.change(old_tab, COMMANDS["back"], "F8")
    own_keys.change(old_tab, COMMANDS["back"], "")
    assert stored(reviewer) == {"skip": "F8", "back": ""}


def test_a_default_gives_way_to_a_key_chosen_before_and_an_unknown_command_is_ignored(reviewer):
    reviewer.shortcuts = {"skip": COMMANDS["back"].default_key, "no-longer": COMMANDS["help"].default_key}
    assert own_keys.key_of(reviewer, COMMANDS["back"]) == ""
    assert own_keys.key_of(reviewer, COMMANDS["help"]) == COMMANDS["help"].default_key


def test_no_changes_give_two_commands_of_a_page_one_key(reviewer):
    dice = random.Random(0)
    commands = dice.sample(list(COMMANDS.values()), 12)
    for _step in range(200):
        with suppress(Refusal):
            own_keys.change(reviewer, dice.choice(commands), dice.choice(["", dice.choice(commands).default_key]))
        assert clashes(own_keys.keys_of(reviewer)) == []
    assert stored(reviewer)
