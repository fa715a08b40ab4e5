"""Forms that keep what was typed when they are refused, and the stale-edit check that all settings pages share."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.core import signing
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import HttpRequest, QueryDict

from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project

FieldValues = dict[str, Any]  # by field name, of the types that the fields clean to

TOKEN_SALT = "settings"


def posted_data(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


class TextField(forms.CharField):
    """Optional text. The line ends that a browser changes or drops do not count as an edit."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n").replace("\r", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        before = self.to_python(initial)
        after = self.to_python(data)
        if isinstance(self.widget, forms.Textarea):
            return before != after
        return before.replace("\n", "") != after.replace("\n", "")


class PageForm(forms.Form):
    """Shown again with its errors by templates/parts/form_errors.html."""

    def __init__(self, posted: QueryDict | None, initial: FieldValues | None = None) -> None:
        super().__init__(posted, initial=initial, auto_id=False)
        self.refusal: Refusal | None = None

    @property
    def http_status(self) -> int:
        if self.refusal:
            return self.refusal.http_status
        return 400 if self.errors else 200


class SettingsForm(PageForm):
    """Edits stored values without overwriting someone else's edit.

    The page carries a token with the values that it showed. A save changes only the fields that its user edited, and
    is refused once if someone else has changed one of those since. A post without a token is treated as having seen
    the stored values, and a field that a post leaves out stays as it is."""

    token_name = "shown"

    def __init__(self, project: Project, posted: QueryDict | None) -> None:
        super().__init__(posted)
        self.project = project
        self.stored = self.read()
        if posted:
            self.token = posted.get(self.token_name) or self.current_token()
            self.shown = self.stored | self.values_in(self.token)
        else:
            self.token = self.current_token()
            self.shown = self.stored
        self.initial = dict(self.shown)
        # For each conflict, the field's label and what is stored now.
        self.conflicts: list[tuple[str, str]] = []
        if posted is not None:
            self.data = {name: self._posted_or_shown(posted, name) for name in self.fields}

    def read(self) -> FieldValues:
        """What is stored, for every field."""
        raise NotImplementedError

    def store(self, changes: FieldValues) -> None:
        """Runs under the project's lock, and may raise a Refusal."""
        raise NotImplementedError

    def reload(self) -> None:
        """For a form whose `read` uses a row that was loaded before the lock was taken."""

    def current_token(self) -> str:
        return signing.dumps(self.stored, salt=TOKEN_SALT, compress=True)

    def values_in(self, token: str) -> FieldValues:
        try:
            return dict(signing.loads(token, salt=TOKEN_SALT))
        except signing.BadSignature as error:
            raise BadRequest from error

    def save(self) -> bool:
        """False if nothing was posted, or if it was refused. Then nothing is stored."""
        if not self.is_valid():
            return False
        try:
            with transaction.atomic():
                self.project.lock()
                self.reload()
                self.stored = self.read()
                if self.find_conflicts():
                    self.catch_up()
                    return False
                self.store(self.changes())
        except Refusal as refusal:
            self.refusal = refusal
            return False
        return True

    def changes(self) -> FieldValues:
        """The fields that the user edited, where they differ from what is stored."""
        return {name: value for name, value in self._edited_values() if self._differs(name, self.stored[name], value)}

    def is_conflict(self, name: str) -> bool:
        """Whether someone else has changed this field too. Groups of checkboxes are merged instead."""
        if isinstance(self.fields[name], forms.MultipleChoiceField):
            return False
        return self._differs(name, self.shown[name], self.stored[name])

    def find_conflicts(self) -> bool:
        """Returns whether there are conflicts, and records them for the page."""
        names = [name for name in self.changes() if self.is_conflict(name)]
        self.conflicts = [(str(self[name].label), self.in_words(name)) for name in names]
        if names:
            self.refusal = Conflict(self.conflict_message())
        return bool(names)

    def catch_up(self) -> None:
        """After a conflict, shows the user's changes on top of the stored values, so that a second save succeeds."""
        self.data = self.stored | self.changes()
        self.token = self.current_token()

    def conflict_message(self) -> str:
        return _("Someone changed this meanwhile, so nothing was saved. Save again to replace theirs.")

    def in_words(self, name: str) -> str:
        """The field's stored value, as the conflict notice shows it."""
        value = self.stored[name]
        choices = dict(getattr(self.fields[name].widget, "choices", ()))
        return "" if value is None else str(choices.get(value, value))

    def _edited_values(self) -> Iterator[tuple[str, Any]]:
        for name, value in self.cleaned_data.items():
            if isinstance(self.fields[name], forms.MultipleChoiceField):
                yield name, _merge_checkboxes(self.stored[name], self.shown[name], value)
            elif self._differs(name, self.shown[name], value):
                yield name, value

    def _differs(self, name: str, before: Any, after: Any) -> bool:
        return self.fields[name].has_changed(before, after)

    def _posted_or_shown(self, posted: QueryDict, name: str) -> Any:
        widget = self.fields[name].widget
        if widget.value_omitted_from_data(posted, {}, name):
            return self.shown[name]
        return widget.value_from_datadict(posted, {}, name)


def _merge_checkboxes(stored: list[Any], shown: list[Any], posted: list[Any]) -> list[Any]:
    """Each checkbox is a setting of its own, so only those that the user toggled change."""
    unticked = [value for value in shown if value not in posted]
    still_ticked = [value for value in stored if value not in unticked]
    newly_ticked = [value for value in posted if value not in shown and value not in still_ticked]
    return still_ticked + newly_ticked


class VersionedForm(SettingsForm):
    """For a text whose versions are all kept. The token is the number of the version that the page showed."""

    token_name = "version"
    version: int  # the newest, which `read` sets

    def read_version(self, version: int) -> FieldValues:
        """Empty if there is no such version."""
        raise NotImplementedError

    def current_token(self) -> str:
        return str(self.version)

    def values_in(self, token: str) -> FieldValues:
        if not (token.isdecimal() and len(token) < 10):
            raise BadRequest
        return self.read_version(int(token))
