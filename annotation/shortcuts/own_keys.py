"""Each person's keys. An account stores only those that differ from the defaults, and "" for a command without one."""

from collections.abc import Mapping

from django.db import transaction

from annotation.shortcuts import keys
from annotation.shortcuts.commands import COMMANDS, Command
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import User


def key_of(user: User, command: Command) -> str:
    """A new default gives way to a key that the person had chosen before."""
    if command.name in user.shortcuts:
        return str(user.shortcuts[command.name])
    return "" if _holder(command.default_key, command, user.shortcuts) else command.default_key


def keys_of(user: User) -> dict[str, str]:
    return {name: key_of(user, command) for name, command in COMMANDS.items()}


def change(user: User, command: Command, key: str) -> None:
    """An empty key leaves the command without one."""
    if key and (reason := keys.why_unusable(key, command)):
        raise Refusal(reason)
    with transaction.atomic():
        user.shortcuts = User.objects.select_for_update().get(pk=user.pk).shortcuts
        if key and (holder := _holder(key, command, keys_of(user))):
            message = _(
                "{key} is the key of “{title}”. Change that one first.", key=keys.caption(key), title=holder.title
            )
            raise Refusal(message)
        user.shortcuts.pop(command.name, None)
        if key != command.default_key:
            user.shortcuts[command.name] = key
        user.save(update_fields=["shortcuts"])


def reset_all(user: User) -> None:
    user.shortcuts = {}
    user.save(update_fields=["shortcuts"])


def _holder(key: str, command: Command, keys_by_name: Mapping[str, str]) -> Command | None:
    """The other command that has this key on one of the command's pages."""
    for name, other_key in keys_by_name.items():
        other = COMMANDS.get(name)  # a stored name may be that of a command that no longer exists
        if other_key == key and other and other is not command and other.pages & command.pages:
            return other
    return None
