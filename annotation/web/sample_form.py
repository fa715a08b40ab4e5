"""The form that says how a sample is drawn."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from annotation.reviewing.sampling import SampleDesign
from corpus.base.i18n import _
from corpus.web.forms import PageForm

LARGEST_NUMBER = 10**9


class SampleForm(PageForm):
    size = forms.IntegerField(label=gettext_lazy("Size of the whole sample"), min_value=0, max_value=LARGEST_NUMBER)
    unit = forms.ChoiceField(
        label=gettext_lazy("Counted in"),
        choices=[
            ("sentences", gettext_lazy("sentences")),
            ("sentence-share", gettext_lazy("percent of the sentences")),
            ("documents", gettext_lazy("whole documents")),
            ("document-share", gettext_lazy("percent of the documents")),
        ],
    )
    min_characters = forms.IntegerField(
        label=gettext_lazy("Fewest characters in a sentence"), min_value=0, max_value=1000, required=False
    )
    seed = forms.IntegerField(label=gettext_lazy("Seed"), min_value=0, max_value=LARGEST_NUMBER, initial=1)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if values.get("unit", "").endswith("share") and values.get("size", 0) > 100:
            self.add_error("size", _("A share is at most 100 percent."))
        if values.get("unit", "").startswith("document") and values.get("min_characters"):
            self.add_error("min_characters", _("Documents are drawn whole, so leave this empty."))
        return values

    def design(self) -> SampleDesign:
        values = self.cleaned_data
        return SampleDesign(
            size=values["size"],
            is_share=values["unit"].endswith("share"),
            by_document=values["unit"].startswith("document"),
            seed=values["seed"],
            min_characters=values["min_characters"] or 0,
        )
