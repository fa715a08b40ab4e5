"""The forms for signing in, for a new password and for a member's role."""

from typing import Any

from django import forms
from django.contrib.auth.backends import AllowAllUsersModelBackend
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import PermissionDenied
from django.http import QueryDict
from django.utils.translation import gettext_lazy

from corpus.accounts import users
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Member, Role
from corpus.models.people import MEMBER_ROLES
from corpus.web.forms import FieldValues, SettingsForm

REMOVED = ""


class SignInForm(AuthenticationForm):
    """Says that an account is closed, but only to someone who has its password."""

    error_messages = {
        "invalid_login": gettext_lazy("The username or password is wrong."),
        "inactive": gettext_lazy("You have been removed from your projects. Ask a lead to add you again."),
    }

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            self.user_cache = AllowAllUsersModelBackend().authenticate(self.request, **self.cleaned_data)
        if self.user_cache is None:
            raise self.get_invalid_login_error()
        self.confirm_login_allowed(self.user_cache)
        return self.cleaned_data


def posted_new_password(posted: QueryDict) -> str:
    """From the two fields of templates/parts/new_password.html. corpus.accounts.users validates its strength."""
    if posted.get("password1") != posted.get("password2"):
        raise Refusal(_("The two passwords differ."))
    return posted.get("password1", "")


class RoleForm(SettingsForm):
    """Giving a removed member a role adds them again."""

    role = forms.ChoiceField(
        label=gettext_lazy("Role"),
        choices=[(role.name.lower(), role.label) for role in MEMBER_ROLES],
        widget=forms.Select({"aria-label": gettext_lazy("Role")}),
    )

    def __init__(self, request: ProjectRequest, member: Member, posted: QueryDict | None = None) -> None:
        self.member = member
        self.editor_role = request.role
        super().__init__(request.project, posted)
        self.initial["role"] = Role(member.role).name.lower()

    def reload(self) -> None:
        self.member.refresh_from_db()
        if self.member.role >= self.editor_role:
            raise PermissionDenied

    def read(self) -> FieldValues:
        return {"role": REMOVED if self.member.removed else Role(self.member.role).name.lower()}

    def store(self, changes: FieldValues) -> None:
        if changes:
            users.set_role(self.project, self.member.user, Role[changes["role"].upper()])

    def in_words(self, name: str) -> str:
        return super().in_words(name) or _("removed")

    def conflict_message(self) -> str:
        return _("Someone changed the role of {name} meanwhile. Choose again to replace theirs.", name=self.member.user)
