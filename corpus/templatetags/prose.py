"""The `markdown` template filter."""

from django import template
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

register = template.Library()

# No raw HTML, and no images, which would be fetched from other hosts.
RENDERER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(RENDERER.render(text))


@register.filter
def markdown_line(text: str) -> SafeString:
    return SafeString(RENDERER.renderInline(" ".join(text.split())))
