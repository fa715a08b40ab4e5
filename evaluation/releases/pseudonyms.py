"""Reviewers' names in releases. They are the same in every release of a project, so that releases can be joined, and
differ between projects."""

import re
import secrets

from corpus.models import Project, User
from evaluation.models import Pseudonym

PATTERN = re.compile("anon-[0-9a-f]{8}")


def of(project: Project) -> dict[str, str]:
    """By username. An account that was imported under a pseudonym keeps it."""
    unnamed = User.objects.exclude(pk__in=project.pseudonyms.values("user")).values_list("pk", "username")
    Pseudonym.objects.bulk_create(
        (
            Pseudonym(
                project=project, user_id=pk, name=name if PATTERN.fullmatch(name) else f"anon-{secrets.token_hex(4)}"
            )
            for pk, name in unnamed
        ),
        ignore_conflicts=True,
    )
    return dict(project.pseudonyms.values_list("user__username", "name"))
