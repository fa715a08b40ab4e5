"""What has changed in the guideline since a member last read it."""

from dataclasses import dataclass

from django.db.models import QuerySet

from annotation.models import Annotation, Bookmark
from annotation.reviewing import examples
from annotation.text import line_changes
from annotation.text.line_changes import LineChange
from corpus.base.compiled_queries import compiled_query
from corpus.models import Guideline, Project, Role, User
from corpus.projects import guidelines


@dataclass(frozen=True, slots=True)
class GuidelineChanges:
    since: int  # a version
    until: int
    lines: list[LineChange]


def between(project: Project, user: User, role: Role, since: int, newer: Guideline) -> GuidelineChanges:
    """Both versions pass the gate as it is now, so a line that was removed shows neither withheld text nor a gold
    answer."""
    older_text = project.guidelines.filter(version=since).values_list("text", flat=True).first() or ""
    lines = line_changes.between(
        examples.for_reader(project, older_text, user, role), examples.for_reader(project, newer.text, user, role)
    )
    return GuidelineChanges(since, newer.version, lines)


def unread(project: Project, user: User, role: Role, version: int) -> GuidelineChanges | None:
    """`version` is the newest. None also where the person made all the changes, or can see none of them."""
    known = _known_version(project, user, version)
    if known >= version:
        return None
    if project.guidelines.filter(version__gt=known).exclude(author=user).exists():
        changes = between(project, user, role, known, guidelines.current(project))
        if changes.lines:
            return changes
    mark_read(project, user, version)
    return None


@compiled_query
def _bookmarked_version(project: int, user: int) -> QuerySet[Bookmark, int | None]:
    return Bookmark.objects.filter(project=project, user=user).values_list("guideline_version", flat=True)


def _known_version(project: Project, user: User, newest: int) -> int:
    """Someone who has no bookmark yet knows the version that they last worked under. Nothing has changed for a
    newcomer."""
    known = next(iter(_bookmarked_version(project.pk, user.pk)), None)
    if known is None:
        work = Annotation.unfiltered.filter(author=user, sentence__state__project=project, file_name="")
        last = work.exclude(guideline_version=None).order_by("pk").values_list("guideline_version", flat=True).last()
        known = newest if last is None else min(last, newest)
        mark_read(project, user, known)
    return known


def mark_read(project: Project, user: User, version: int) -> None:
    Bookmark.advance(project, user, "guideline_version", version)
