"""The form that says what to do to many sentences."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy

from annotation import gate
from annotation.models import BulkAction, Flag
from annotation.reviewing.exclusions import REASONS_BY_HAND
from annotation.text.patterns import Pattern
from annotation.web.replace_form import LONGEST_TEXT, require_one_line
from corpus.accounts.access import users_with_role
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.projects.label_names import label_name
from corpus.text.records import MAX_SENTENCE, clean_form_text
from corpus.web.forms import PageForm

Kind = BulkAction.Kind

FIELDS_BY_KIND = {
    Kind.EXCLUDE: ["exclusion_reason"],
    Kind.REOPEN: [],
    Kind.ASSIGN: ["assignee"],
    Kind.FLAG: ["flag_reason", "comment"],
    Kind.RELABEL: ["old_label", "new_label"],
    Kind.REPLACE: ["find", "replacement", "is_regex"],
}


def _id_field(label: Any) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(label=label, coerce=int, empty_value=None, required=False)


class BulkForm(PageForm):
    """It has the fields of every kind, and reads only those of the chosen one."""

    kind = forms.ChoiceField(label=gettext_lazy("Action"), choices=Kind.choices)
    exclusion_reason = forms.ChoiceField(
        label=gettext_lazy("Reason"), choices=[(reason, reason.label) for reason in REASONS_BY_HAND], required=False
    )
    assignee = _id_field(gettext_lazy("Assignee"))
    flag_reason = forms.ChoiceField(label=gettext_lazy("Reason"), choices=Flag.Reason.choices, required=False)
    comment = forms.CharField(label=gettext_lazy("Comment"), max_length=MAX_SENTENCE, required=False)
    old_label = _id_field(gettext_lazy("Take off"))
    new_label = _id_field(gettext_lazy("Put on"))
    find = forms.CharField(label=gettext_lazy("Find"), max_length=LONGEST_TEXT, strip=False, required=False)
    replacement = forms.CharField(
        label=gettext_lazy("Replace with"), max_length=LONGEST_TEXT, strip=False, required=False
    )
    is_regex = forms.BooleanField(label=gettext_lazy("Regular expression"), required=False)

    def __init__(self, project: Project, posted: QueryDict | None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(posted, initial)
        self.project = project
        scheme = project.scheme
        people = users_with_role(project, Role.REVIEWER).order_by("username").values_list("pk", "username")
        removable = [label for label in scheme.labels if label.retired or label in scheme.leaves]
        choices: dict[str, list[tuple[Any, Any]]] = {
            "assignee": [("", _("anyone")), *people],
            "old_label": [("", "–"), *((label.id, label_name(label)) for label in removable)],
            "new_label": [("", "–"), *((label.id, label_name(label)) for label in scheme.leaves)],
        }
        if project.archived:
            choices["kind"] = [(Kind.EXCLUDE, Kind.EXCLUDE.label)]
            choices["exclusion_reason"] = [(each, each.label) for each in REASONS_BY_HAND if gate.is_sensitive(each)]
        for name, offered in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = offered

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(kind, [self[name] for name in names]) for kind, names in FIELDS_BY_KIND.items()]

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if self.errors:
            return values
        match values["kind"]:
            case Kind.EXCLUDE if not values["exclusion_reason"]:
                self.add_error("exclusion_reason", _("Choose a reason for the exclusion."))
            case Kind.FLAG if not values["comment"]:
                self.add_error("comment", _("Write a comment first."))
            case Kind.RELABEL:
                self._check_labels(values["old_label"], values["new_label"])
            case Kind.REPLACE:
                self._check_replacement(values["find"], values["replacement"], values["is_regex"])
        return values

    def _check_labels(self, old: int | None, new: int | None) -> None:
        if old == new:
            self.add_error("new_label", _("Choose a label to take off, another to put on, or both."))
        elif old is None and self.project.scheme.on_spans:
            self.add_error("old_label", _("Labels stand on spans here, so choose the one whose spans it takes."))

    def _check_replacement(self, find: str, replacement: str, is_regex: bool) -> None:
        if not find:
            self.add_error("find", _("Give the text to find."))
        elif find == replacement and not is_regex:
            self.add_error("replacement", _("It is the same as the text to find."))
        else:
            try:
                Pattern(find, is_regex)
            except Refusal as refusal:
                self.add_error("find", str(refusal))
        require_one_line(self, "find", "replacement")

    def unsaved_action(self, user: User) -> BulkAction:
        values = self.cleaned_data
        action = BulkAction(project=self.project, author=user, kind=values["kind"])
        match action.kind:
            case Kind.EXCLUDE:
                action.options = {"reason": values["exclusion_reason"]}
            case Kind.ASSIGN:
                action.options = {"assignee": values["assignee"]}
            case Kind.FLAG:
                action.options = {"reason": values["flag_reason"] or Flag.Reason.OTHER}
                action.comment = clean_form_text(values["comment"])
            case Kind.RELABEL:
                action.options = {"old_label": values["old_label"], "new_label": values["new_label"]}
            case Kind.REPLACE:
                action.options = {"regex": values["is_regex"]}
                action.find = values["find"]
                action.replacement = values["replacement"]
        return action
