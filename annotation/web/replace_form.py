"""The form of the find and replace page, and its hits as the page shows and posts them."""

import re
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy

from annotation.models import Status
from annotation.repairing.find_replace import FoundSentence, Substitution, work_stamp
from corpus.base.i18n import _
from corpus.text.records import UNSTORABLE
from corpus.web.forms import PageForm

LONGEST_TEXT = 200
CONTEXT_CHARACTERS = 40  # on each side of a hit
POSTED_HIT = re.compile(r"(\d{1,15}):(\d{1,15})")


def require_one_line(form: forms.Form, *names: str) -> None:
    for name in names:
        text = form.cleaned_data.get(name, "")
        if UNSTORABLE.search(text) or "\n" in text or "\r" in text:
            form.add_error(name, _("Give one line of ordinary text."))


class ReplaceForm(PageForm):
    find = forms.CharField(label=gettext_lazy("Find"), max_length=LONGEST_TEXT, strip=False)
    replace = forms.CharField(label=gettext_lazy("Replace with"), max_length=LONGEST_TEXT, strip=False, required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if "find" in values and values["find"] == values.get("replace"):
            self.add_error("replace", _("It is the same as the text to find."))
        require_one_line(self, "find", "replace")
        return values

    def substitution(self) -> Substitution:
        return Substitution(self.cleaned_data["find"], self.cleaned_data["replace"])


@dataclass(frozen=True, slots=True)
class ShownHit:
    found: FoundSentence
    value: str  # of its tick
    before: str
    after: str
    is_made: bool
    work_stamp: str
    people: list[str]  # whose work it sends back, where they may be named

    @property
    def ticked(self) -> bool:
        return not (self.is_made or self.found.problem or self.found.sent_back)


def shown_hits(found: FoundSentence, substitution: Substitution) -> list[ShownHit]:
    text = found.sentence.spoken_text
    sent_back = found.sent_back
    hits = []
    for offset in found.offsets:
        before = text[:offset]
        after = text[offset + len(substitution.old) :]
        hits.append(
            ShownHit(
                found,
                value=f"{found.sentence.pk}:{offset}",
                before=before if len(before) <= CONTEXT_CHARACTERS else "…" + before[-CONTEXT_CHARACTERS:],
                after=after if len(after) <= CONTEXT_CHARACTERS else after[:CONTEXT_CHARACTERS] + "…",
                is_made=substitution.is_made_at(text, offset),
                work_stamp=work_stamp(sent_back) if sent_back else "",
                # Until its reviews are in, nobody is told who has given one.
                people=sent_back.people if sent_back and sent_back.status not in (Status.OPEN, Status.EXCLUDED) else [],
            )
        )
    return hits


def posted_hits(fields: QueryDict) -> set[tuple[int, int]]:
    matches = (POSTED_HIT.fullmatch(value) for value in fields.getlist("hit"))
    return {(int(match[1]), int(match[2])) for match in matches if match}
