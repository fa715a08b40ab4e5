"""The settings of the entry test."""

from django import forms
from django.utils.translation import gettext_lazy

from annotation.reviewing import entry_requirement, review_settings
from annotation.reviewing.admission import LONGEST_TEST, SHORTEST_TEST
from corpus.accounts.access import ProjectRequest
from corpus.web.forms import FieldValues, SettingsForm, posted_data


class EntryTestForm(SettingsForm):
    entry_test = forms.BooleanField(label=gettext_lazy("Entry test"), required=False)
    pass_mark = forms.IntegerField(label=gettext_lazy("Pass mark"), min_value=1, max_value=100)
    test_size = forms.IntegerField(label=gettext_lazy("Sentences"), min_value=SHORTEST_TEST, max_value=LONGEST_TEST)

    def __init__(self, request: ProjectRequest) -> None:
        super().__init__(request.project, posted_data(request))

    def read(self) -> FieldValues:
        settings = review_settings.settings_of(self.project)
        return {name: getattr(settings, name) for name in self.fields}

    def store(self, changes: FieldValues) -> None:
        if changes:
            entry_requirement.change(self.project, **changes)
