"""Parts of pages that are rendered once."""

from types import SimpleNamespace

import pytest
from django.template import Context, Template, TemplateSyntaxError
from django.utils import translation

from annotation.templatetags.fixed import MOST_RENDERINGS
from corpus.models import User


def shown(template, shortcuts=None, **values):
    request = SimpleNamespace(user=User(username="rui", shortcuts=shortcuts or {}))
    return template.render(Context(values | {"request": request}))


def test_a_part_follows_its_values_the_language_and_the_readers_keys():
    template = Template('{% fixed word=text %}{{ word }} {% translate "Skip" %} {% key "save" %}{% endfixed %}')
    assert shown(template, text="<a>") == '&lt;a&gt; Skip <kbd data-key-of="save">Ctrl+Enter</kbd>'
    assert shown(template, text="b").startswith("b Skip")
    assert ">F4<" in shown(template, {"save": "F4"}, text="b")
    with translation.override("zh-hans"):
        assert shown(template, text="b").startswith("b 跳过")
    assert shown(template, text="b") == 'b Skip <kbd data-key-of="save">Ctrl+Enter</kbd>'


def test_a_part_cannot_carry_one_readers_text_to_another():
    template = Template("{% fixed %}[{{ text }}{{ request.user.username }}]{% endfixed %}{{ text }}")
    assert shown(template, text="secret") == "[]secret"


def test_a_part_is_rendered_once_and_few_renderings_are_kept():
    template = Template("{% fixed number=number count=count %}{{ count }}{% endfixed %}")
    calls = []

    class Counter:
        def __str__(self):
            calls.append(1)
            return ""

    counter = Counter()
    for number in (0, 0, 0):
        shown(template, number=number, count=counter)
    assert len(calls) == 1
    for number in range(3 * MOST_RENDERINGS):
        shown(template, number=number, count=counter)
    assert len(template.nodelist[0].renderings) <= MOST_RENDERINGS


def test_a_value_without_a_name_is_refused():
    with pytest.raises(TemplateSyntaxError, match="name=value"):
        Template("{% fixed text %}{% endfixed %}")
