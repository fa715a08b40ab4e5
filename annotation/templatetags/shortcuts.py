"""Showing the reader's own keys in templates. static/chengwen/keys.js keeps them current, and fills in tooltips."""

from typing import Any

from django import template
from django.utils.html import format_html, json_script

from annotation.shortcuts import keys, own_keys
from annotation.shortcuts.commands import COMMANDS, GROUPS

register = template.Library()


@register.simple_tag(takes_context=True)
def key(context: template.Context, name: str) -> str:
    caption = keys.caption(own_keys.key_of(context["request"].user, COMMANDS[name]))
    return format_html('<kbd data-key-of="{}">{}</kbd>', name, caption)


@register.simple_tag(takes_context=True)
def label_key(context: template.Context, number: int) -> str:
    """Alt with the label's number is shown as the number alone. Labels past the ninth have no key."""
    if (command := COMMANDS.get(f"label-{number}")) is None:
        return ""
    caption = keys.caption(own_keys.key_of(context["request"].user, command))
    shown = number if caption == f"Alt+{number}" else caption
    return format_html('<kbd data-key-of="{}" data-number="{}">{}</kbd>', command.name, number, shown)


@register.simple_tag(takes_context=True)
def key_table(context: template.Context) -> str:
    user = context["request"].user
    commands = {
        name: {"key": own_key, "caption": keys.caption(own_key), "title": COMMANDS[name].title}
        for name, own_key in own_keys.keys_of(user).items()
    }
    return json_script({"person": user.pk, "commands": commands}, "key-table")


@register.simple_tag
def command_groups() -> Any:
    return GROUPS.items()
