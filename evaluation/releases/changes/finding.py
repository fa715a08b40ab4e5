"""Finds the changes from one release to another, and those that the next release would have."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from json import JSONDecodeError
from typing import Any

from django.db.models import QuerySet
from pydantic import ValidationError

from annotation.models import Repair
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project
from corpus.text.records import Answer
from corpus.text.schemes import Scheme
from evaluation.models import Release
from evaluation.models.releases import FROZEN_FILE
from evaluation.releases import withholding
from evaluation.releases.changes import comparing, removals, versions
from evaluation.releases.changes.comparing import ChangedSentence, Correspondence, ReleasedRecord
from evaluation.releases.changes.versions import Version

REPORT_KEY = "changes"


@dataclass(frozen=True, slots=True)
class Changes:
    since: int  # the id of the earlier release
    records: tuple[int, int]  # how many before, and after
    counts: dict[str, int]  # by kind
    listed: dict[str, list[ChangedSentence]]  # a record of a withheld release has no text
    removal_counts: dict[str, int]  # by reason
    removal_reasons: dict[int, str]  # of the listed sentences
    moves: list[tuple[str, str, int]]  # from, to, and how many
    # The number of records, by document.
    documents_added: dict[int, int]
    documents_removed: dict[int, int]
    codes: dict[str, str]  # the later code of each label that has another


def comparable(project: Project) -> QuerySet[Release]:
    """The newest first. An erased release has nothing left to compare."""
    return project.releases.filter(published=True, erased=False).order_by("-pk")


def latest(project: Project, before: Release | None = None) -> Release | None:
    """Of those that still have their records."""
    releases = comparable(project).filter(pk__lt=before.pk) if before else comparable(project)
    return next((release for release in releases if (release.folder / FROZEN_FILE).is_file()), None)


def between(earlier: Release, later: Release) -> Changes:
    """Raises Refusal if the records of either are gone."""
    with _refusing_if_unreadable():
        return _without_withheld_text(_compare(earlier, versions.of_release(later)), earlier, later)


def numbers_between(earlier: Release, later: Release) -> dict[str, Any]:
    """For the later one's report. The API returns its keys, so they never change."""
    with _refusing_if_unreadable():
        changes = _compare(earlier, versions.of_release(later))
    return {
        "since": earlier.pk,
        "sentences": {kind: changes.counts.get(kind, 0) for kind in comparing.KINDS},
        "removed_because": changes.removal_counts,
        "documents": {"added": len(changes.documents_added), "removed": len(changes.documents_removed)},
    }


def pending(project: Project) -> Changes | None:
    """None if there is no release to compare with."""
    if not (release := latest(project)):
        return None
    with _refusing_if_unreadable(), versions.next_after(release) as upcoming:
        return _without_withheld_text(_compare(release, upcoming), release, None)


@contextmanager
def _refusing_if_unreadable() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValidationError, JSONDecodeError) as error:
        message = _("A release's records are missing from the data folder, or damaged, so it cannot be compared.")
        raise Refusal(message) from error


def _compare(release: Release, later: Version) -> Changes:
    project = release.project
    earlier = versions.of_release(release)
    codes = _later_codes(earlier.scheme, later.scheme)
    masks_differ = bool(earlier.options.get("keep_personal")) != bool(later.options.get("keep_personal"))
    found = comparing.compare(
        earlier.records, later.records, Correspondence(codes, _corrections(project), masks_differ)
    )
    reasons = removals.reasons(project, found.removed, earlier, later)
    before, after = found.documents_before, found.documents_after
    return Changes(
        since=release.pk,
        records=(before.total(), after.total()),
        counts=dict(found.counts),
        listed=found.listed,
        removal_counts=dict(Counter(reasons.values()).most_common()),
        removal_reasons={
            record.sentence: reasons[record.sentence] for record in found.removed[: comparing.MOST_LISTED]
        },
        moves=[(old, new, count) for (old, new), count in found.moves.most_common()],
        documents_added={pk: count for pk, count in after.items() if pk not in before},
        documents_removed={pk: count for pk, count in before.items() if pk not in after},
        codes=codes,
    )


def _later_codes(earlier: Scheme, later: Scheme) -> dict[str, str]:
    """A label of storage format 1 that could not be identified has the id 0."""
    by_id = {label.id: label.code for label in later.labels if label.id}
    return {label.code: by_id[label.id] for label in earlier.labels if by_id.get(label.id, label.code) != label.code}


def _corrections(project: Project) -> dict[int, int]:
    """The old sentence by the new, for each repair that made one sentence of one."""
    pairs_by_repair = defaultdict(list)
    repairs = Repair.objects.filter(old__document__project=project, new__isnull=False)
    for repair, old, new in repairs.values_list("pk", "old", "new"):
        pairs_by_repair[repair].append((old, new))
    single = (pairs[0] for pairs in pairs_by_repair.values() if len(pairs) == 1)
    return {new: old for old, new in single if old < new}


def _without_withheld_text(changes: Changes, earlier: Release, later: Release | None) -> Changes:
    """A release's text is shown only while the release can be downloaded."""
    hides_before = bool(withholding.reason(earlier))
    hides_after = bool(later and withholding.reason(later))
    listed = {
        kind: [ChangedSentence(_shown(row.before, hides_before), _shown(row.after, hides_after)) for row in rows]
        for kind, rows in changes.listed.items()
    }
    return replace(changes, listed=listed)


def _shown(record: ReleasedRecord | None, is_hidden: bool) -> ReleasedRecord | None:
    return replace(record, spoken="", answer=Answer(""), alternatives=()) if record and is_hidden else record
