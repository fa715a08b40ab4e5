"""`{% fixed name=value … %}…{% endfixed %}`: a part of a page that is rendered once, and then repeated.

The sidebar is the same on many pages, and most of the editor for every sentence. Such a part sees only the values that
its tag names, which must be hashable, and the reader's language and keys. It is rendered again if any of these differs,
so it is never out of date.
"""

from collections.abc import Hashable
from types import SimpleNamespace

from django import template
from django.template.base import FilterExpression, Parser, Token, token_kwargs
from django.utils.translation import get_language

from corpus.models import User

MOST_RENDERINGS = 200  # of each part

register = template.Library()


class FixedNode(template.Node):
    def __init__(self, nodelist: template.NodeList, expressions: dict[str, FilterExpression]) -> None:
        self.nodelist = nodelist
        self.expressions = expressions
        self.renderings: dict[Hashable, str] = {}

    def render(self, context: template.Context) -> str:
        values = {name: expression.resolve(context) for name, expression in self.expressions.items()}
        user = getattr(context.get("request"), "user", None)
        shortcuts = user.shortcuts if isinstance(user, User) else {}
        variant = (get_language(), tuple(shortcuts.items()), *values.values())
        html = self.renderings.get(variant)
        if html is None:
            keys_only = SimpleNamespace(user=User(shortcuts=shortcuts))
            html = self.nodelist.render(context.new(values | {"request": keys_only}))
            if len(self.renderings) >= MOST_RENDERINGS:
                self.renderings.clear()
            self.renderings[variant] = html
        return html


@register.tag
def fixed(parser: Parser, token: Token) -> FixedNode:
    _tag_name, *arguments = token.split_contents()
    expressions = token_kwargs(arguments, parser)  # it removes those that it reads
    if arguments:
        raise template.TemplateSyntaxError("`fixed` takes only name=value.")
    nodelist = parser.parse(["endfixed"])
    parser.delete_first_token()
    return FixedNode(nodelist, expressions)
