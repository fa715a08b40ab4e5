"""Users, their roles in projects, and their means of signing in."""

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy

from corpus.models.projects import Project


class Role(models.IntegerChoices):
    """Each role can do all that the ones below it can."""

    REVIEWER = 1, gettext_lazy("reviewer")
    SENIOR = 2, gettext_lazy("senior")
    LEAD = 3, gettext_lazy("lead")
    ADMIN = 4, gettext_lazy("admin")


MEMBER_ROLES = [Role.REVIEWER, Role.SENIOR, Role.LEAD]


class People(UserManager["User"]):
    """Finds a username in any letter case. A migration refers to this class by its name."""

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)


class User(AbstractUser):
    """An admin is a superuser, and holds that role in every project."""

    shortcuts = models.JSONField(default=dict, blank=True)  # see annotation.shortcuts.own_keys

    objects = People()  # type: ignore[misc]

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="username_unique_in_any_case")]


class Member(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=[(role.value, role.label) for role in MEMBER_ROLES])
    removed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="member_once")]


class Link(models.Model):
    """A one-time link. Only the hash of its token is stored."""

    class Kind(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        PASSWORD = "password"
        DEMO = "demo"

    digest = models.CharField(max_length=64, unique=True)
    kind = models.CharField(max_length=12, choices=Kind)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="links")
    role = models.PositiveSmallIntegerField(choices=Role, null=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    issuer = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()


class Token(models.Model):
    """Lets a program act as its owner in the API. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.TextField()
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class LoginAttempt(models.Model):
    """A sign-in that has not succeeded. The name is hashed, because people sometimes type their password there."""

    name_digest = models.CharField(max_length=64, db_index=True)
    address = models.TextField()  # or the browser, if it has signed in before
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
