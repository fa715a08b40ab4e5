"""The accounts that a visitor of the demo can use. Nobody has a password for them."""

import secrets

from django.contrib.auth.hashers import PBKDF2PasswordHasher

from corpus.accounts import users
from corpus.models import Project, Role, User

# The first is the one that the browser opens with.
ROLES_BY_USERNAME = {
    "sample-admin": Role.ADMIN,
    "sample-lead": Role.LEAD,
    "sample-senior": Role.SENIOR,
    "sample-reviewer": Role.REVIEWER,
}


def sample_accounts(project: Project) -> list[User]:
    """Creates those that are missing."""
    return [users.find_user(name) or create(project, name, role) for name, role in ROLES_BY_USERNAME.items()]


def create(project: Project, name: str, role: Role) -> User:
    user = users.create_user(name, None, admin=role == Role.ADMIN)
    if role != Role.ADMIN:
        users.set_role(project, user, role)
        _give_unknown_password(user)
    return user


def _give_unknown_password(user: User) -> None:
    """A member with no password counts as one who cannot work. A long random one needs no slow hash."""
    hasher = PBKDF2PasswordHasher()
    user.password = hasher.encode(secrets.token_urlsafe(32), hasher.salt(), iterations=1)
    user.save(update_fields=["password"])
