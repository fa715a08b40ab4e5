"""Stores a format 1 project's pseudonyms. That format derived them from the secret key, which a backup leaves out."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils.crypto import salted_hmac

from annotation.models import Annotation, Comment
from corpus.models import Project, User
from evaluation.models import Pseudonym
from evaluation.releases.pseudonyms import PATTERN


def store(project: Project) -> None:
    """A user keeps the pseudonym that a release has published, or else gets the one that the current key gives."""
    pseudonyms = {
        user_id: _derived_pseudonym(project, user_id, username)
        for user_id, username in User.objects.values_list("pk", "username")
    }
    matched = set(pseudonyms.values())
    for entry in _published_entries(project):
        pseudonym = entry["author"]
        if not pseudonym or pseudonym in matched:
            continue
        if author_id := _find_author_id(project, entry):
            matched.add(pseudonym)
            pseudonyms[author_id] = pseudonym
    Pseudonym.objects.bulk_create(
        Pseudonym(project=project, user_id=user_id, name=name) for user_id, name in pseudonyms.items()
    )


def _derived_pseudonym(project: Project, user_id: int, username: str) -> str:
    if PATTERN.fullmatch(username):  # the account came from an imported release
        return username
    return "anon-" + salted_hmac("pseudonym", f"{project.pk}:{user_id}").hexdigest()[:8]


def _published_entries(project: Project) -> Iterator[dict[str, Any]]:
    """The annotations and comments in the latest full release that has pseudonyms."""
    for path in _latest_full_files(project):
        with path.open(encoding="utf-8", newline="\n") as lines:
            for line in lines:
                history = json.loads(line)["history"]
                yield from history["judgements"]
                for thread in history["threads"]:
                    yield from thread["comments"]


def _latest_full_files(project: Project) -> list[Path]:
    for release in project.releases.filter(published=True, erased=False).order_by("-pk"):
        if "full" in release.options["formats"] and not release.options["real_names"]:
            paths = [release.folder / file["name"] for file in release.files if file.get("format") == "full"]
            return [path for path in paths if path.is_file()]
    return []


def _find_author_id(project: Project, entry: dict[str, Any]) -> int | None:
    """Finds the entry's row by the microsecond at which it was stored."""
    annotations = Annotation.unfiltered.filter(sentence__document__project=project)
    comments = Comment.unfiltered.filter(flag__sentence__document__project=project)
    rows = annotations if "kind" in entry else comments
    author_ids = set(rows.filter(created_at=entry["created_at"]).values_list("author", flat=True))
    return author_ids.pop() if len(author_ids) == 1 else None
