"""Reviewers' names in releases.

They are the same in every release of a project, so that releases can be joined, and differ between projects.
"""

import re
import secrets

from corpus.models import Project, User
from evaluation.models import Pseudonym

PATTERN = re.compile("anon-[0-9a-f]{8}")


def by_username(project: Project) -> dict[str, str]:
    """Every account's pseudonym. Those that are missing are made now."""
    unnamed = User.objects.exclude(pk__in=project.pseudonyms.values("user")).values_list("pk", "username")
    new = [Pseudonym(project=project, user_id=pk, name=_new_pseudonym(username)) for pk, username in unnamed]
    Pseudonym.objects.bulk_create(new, ignore_conflicts=True)  # another release may be making them too
    return dict(project.pseudonyms.values_list("user__username", "name"))


def _new_pseudonym(username: str) -> str:
    if PATTERN.fullmatch(username):  # the account was imported from a release
        return username
    return f"anon-{secrets.token_hex(4)}"
