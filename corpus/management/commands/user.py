"""`chengwen user`: add or list users, reset passwords and make API tokens."""

import sys
from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from corpus.accounts import one_time_links, tokens, users
from corpus.base.errors import Refusal
from corpus.base.i18n import excerpt
from corpus.management import base
from corpus.models import Link, Project, Role, User
from corpus.models.people import MEMBER_ROLES
from corpus.projects.projects import find_project


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a user, or give an existing one a role")
        add.add_argument("--project")
        add.add_argument("--role", choices=[role.name.lower() for role in MEMBER_ROLES], help="default: reviewer")
        add.add_argument("--admin", action="store_true", help="may do everything, in every project")
        reset = actions.add_parser("reset", help="reset a forgotten password")
        for action in (add, reset):
            action.add_argument("name")
            action.add_argument(
                "--password-stdin",
                action="store_true",
                help="read the password from standard input, instead of printing a one-time link",
            )
        actions.add_parser("token", help="print a new token for the API").add_argument("name")
        actions.add_parser("list", help="list the users")

    def handle(self, action: str, **options: Any) -> None:
        if action == "list":
            for user in User.objects.order_by("username"):
                self.stdout.write(f"{user.username}\tadmin" if user.is_superuser else user.username)
        elif action == "token":
            secret = tokens.issue(_require_user(options["name"]), "command line")
            self.stdout.write(secret)
        else:
            password = _read_password() if options["password_stdin"] else None
            if action == "add":
                self.add(options["name"], password, options["project"], options["role"], options["admin"])
            else:
                self.reset(options["name"], password)

    @transaction.atomic
    def add(self, name: str, password: str | None, project_name: str | None, role: str | None, admin: bool) -> None:
        if role and not project_name:
            raise Refusal("--role needs --project.")
        project = find_project(project_name, even_archived=True) if project_name else None
        user = users.find_user(name)
        if user is None:
            user = users.create_user(name, password, admin)
            self.say(f"Added {user.username}.")
        elif password is not None and not user.has_usable_password():
            users.set_password(user, password)
        else:
            has_other_password = password is not None and not user.check_password(password)
            nothing_to_grant = project is None and not admin
            if has_other_password or nothing_to_grant:
                raise Refusal(f"{user.username} already exists. For a new password, use: chengwen user reset NAME")
        if admin:
            User.objects.filter(pk=user.pk).update(is_superuser=True)
            self.say(f"{user.username} is an admin.")
        if project:
            self.add_to_project(user, project, role)
        if not user.has_usable_password():
            self.print_link(user)

    def add_to_project(self, user: User, project: Project, role: str | None) -> None:
        """Without --role, a member keeps their role, and anyone else becomes a reviewer."""
        if role is None:
            if project.members.filter(user=user, removed=False).exists():
                return
            role = "reviewer"
        users.set_role(project, user, Role[role.upper()])
        self.say(f"{user.username} is a {role} in {project.name}.")

    @transaction.atomic
    def reset(self, name: str, password: str | None) -> None:
        user = _require_user(name)
        if password is None:
            self.print_link(user)
        else:
            users.set_password(user, password)
            self.say(f"{user.username} has a new password.")

    def print_link(self, user: User) -> None:
        self.say(f"While the server runs, this one-time link lets {user.username} choose a password:")
        path = one_time_links.issue(Link.Kind.PASSWORD, user=user)
        self.stdout.write(one_time_links.site_address() + path)


def _read_password() -> str:
    return sys.stdin.readline().rstrip("\r\n")


def _require_user(name: str) -> User:
    user = users.find_user(name)
    if user is None:
        raise Refusal(f"There is no user named “{excerpt(name)}”. See: chengwen user list")
    return user
