"""The parts that pages are built from. docs/design.md shows how to use them."""

from functools import cache

from django import template
from django.forms.utils import flatatt
from django.template.loader import render_to_string
from django.utils.html import format_html

from chengwen.navigation.icons import ICONS
from chengwen.navigation.sidebar import sidebar_for
from chengwen.server import stylesheet

NOTICE_ICONS = {"info": "info", "success": "done", "warning": "warning", "error": "error"}

register = template.Library()
register.simple_tag(sidebar_for)
register.simple_tag(stylesheet.address, name="stylesheet_address")


@register.simple_tag
@cache
def icon(name: str) -> str:
    """In the page itself, since a browser takes longer over a file of symbols than over these bytes."""
    return format_html('<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d="{}"/></svg>', ICONS[name])


@register.simple_block_tag
def notice(content: str, level: str = "warning", **attributes: str | bool) -> str:
    """In an attribute's name, write _ for -."""
    if level == "error":
        attributes.setdefault("role", "alert")
    in_html = flatatt({name.replace("_", "-"): value for name, value in attributes.items()})
    context = {"content": content, "level": level, "icon_name": NOTICE_ICONS[level], "attributes": in_html}
    return render_to_string("parts/notice.html", context)


@register.simple_block_tag
def empty_state(content: str, icon_name: str, title: str = "") -> str:
    return render_to_string("parts/empty_state.html", {"content": content, "icon_name": icon_name, "title": title})


@register.simple_block_tag
def dialog(content: str, element_id: str, title: str, address: str = "") -> str:
    context = {"content": content, "id": element_id, "title": title, "address": address}
    return render_to_string("parts/dialog.html", context)
