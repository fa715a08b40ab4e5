"""Format 1 derived pseudonyms from the secret key, which a backup leaves out."""

import json
from collections.abc import Iterator
from typing import Any

from django.utils.crypto import salted_hmac

from annotation.models import Annotation, Comment
from corpus.models import Project, User
from evaluation.models import Pseudonym
from evaluation.releases.pseudonyms import PATTERN


def keep(project: Project) -> None:
    """Those that its releases have published, and for other people those that the key gives."""
    names = {
        pk: name
        if PATTERN.fullmatch(name)
        else "anon-" + salted_hmac("pseudonym", f"{project.pk}:{pk}").hexdigest()[:8]
        for pk, name in User.objects.values_list("pk", "username")
    }
    placed, published = set(names.values()), {}
    for act in _signed_acts(project):
        if act["author"] not in placed and (author := _author_of(project, act)):
            placed.add(act["author"])
            published[author] = act["author"]
    Pseudonym.objects.bulk_create(
        Pseudonym(project=project, user_id=pk, name=name) for pk, name in (names | published).items()
    )


def _signed_acts(project: Project) -> Iterator[dict[str, Any]]:
    """The judgements and comments of the latest release that has pseudonyms."""
    made = project.releases.filter(published=True, erased=False).order_by("-pk")
    latest = next((one for one in made if "full" in one.options["formats"] and not one.options["real_names"]), None)
    paths = [latest.folder / file["name"] for file in latest.files if file.get("format") == "full"] if latest else []
    for path in filter(lambda path: path.is_file(), paths):
        with path.open(encoding="utf-8", newline="\n") as lines:
            for history in (json.loads(line)["history"] for line in lines):
                comments = (comment for thread in history["threads"] for comment in thread["comments"])
                yield from (act for act in (*history["judgements"], *comments) if act["author"])


def _author_of(project: Project, act: dict[str, Any]) -> int | None:
    """By the microsecond at which it was stored."""
    answers = Annotation.unfiltered.filter(sentence__document__project=project)
    comments = Comment.unfiltered.filter(flag__sentence__document__project=project)
    rows = answers if "kind" in act else comments
    authors = set(rows.filter(created_at=act["created_at"]).values_list("author", flat=True))
    return authors.pop() if len(authors) == 1 else None
