"""Reading a page's form, so as to send it back as a browser would."""

from collections import defaultdict
from html.parser import HTMLParser

Fields = dict[str, list[str]]


class FormReader(HTMLParser):
    def __init__(self, tick_all: bool) -> None:
        super().__init__()
        self.tick_all = tick_all
        self.forms: list[Fields] = [defaultdict(list)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if tag == "form":
            self.forms.append(defaultdict(list))
        elif tag == "input" and (name := attributes.get("name")):
            if attributes.get("type") not in ("checkbox", "radio"):
                self.forms[-1][name].append(attributes.get("value") or "")
            elif self.tick_all or "checked" in attributes:
                self.forms[-1][name].append(attributes.get("value") or "on")


def fields_of(page: str, having: str, tick_all: bool = False) -> Fields:
    """The inputs of the first form that has one of that name."""
    reader = FormReader(tick_all)
    reader.feed(page)
    forms = [dict(form) for form in reader.forms if having in form]
    assert forms, f"no form has {having}"
    return forms[0]
