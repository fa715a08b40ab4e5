"""Why sentences that one release has are missing from a later one, as far as the project's records tell."""

from collections.abc import Sequence

from django.db.models import Q

from annotation import gate
from annotation.documents.context_speakers import NOT_THE_SUBJECT
from annotation.models import Exclusion, Flag, Reopening, Repair, Status
from corpus.base.batches import in_batches
from corpus.base.i18n import _
from corpus.models import Project
from evaluation.releases.changes.comparing import ReleasedRecord
from evaluation.releases.changes.versions import Version

UNKNOWN = "unknown"
EXCLUDED = "excluded:"  # followed by the exclusion's reason


def in_words(reason: str) -> str:
    if reason.startswith(EXCLUDED):
        return _("excluded as: {reason}", reason=Exclusion.Reason(reason.removeprefix(EXCLUDED)).label)
    return {
        "withdrawn": _("consent withdrawn"),
        "deleted": _("taken out of the transcript"),
        "repaired": _("corrected, split or merged in the transcript"),
        "flagged": _("in discussion"),
        "not_subject": _("said by an interviewer or a narrator"),
        "reopened": _("sent back for review"),
        "at_cut": _("with context in another split"),
        "in_review": _("in review again"),
        UNKNOWN: _("reason not recorded"),
    }[reason]


def reasons(project: Project, removed: Sequence[ReleasedRecord], earlier: Version, later: Version) -> dict[int, str]:
    """By sentence, as things stood at the time of the later version. Call it once its records have been read."""
    if not removed:
        return {}
    withdrawn = set(gate.withdrawn_documents(project).values_list("pk", flat=True)) if later.has_withdrawn else set()
    found: dict[int, str] = {}
    for records in in_batches(removed):
        ids = [record.sentence for record in records]
        # Each line overrides those above it.
        known = dict.fromkeys(_in_review(project, ids, later), "in_review")
        known |= dict.fromkeys(_reopened(ids, earlier, later), "reopened")
        known |= dict.fromkeys(later.unreleased_finals.intersection(ids), "at_cut")
        if later.options.get("subject_only"):
            others = gate.counted(project).filter(NOT_THE_SUBJECT, pk__in=ids)
            known |= dict.fromkeys(others.values_list("pk", flat=True), "not_subject")
        known |= dict.fromkeys(_flagged(ids, later), "flagged")
        known |= _repaired(ids, later)
        known |= {record.sentence: "withdrawn" for record in records if record.document in withdrawn}
        known |= _excluded(ids, later)
        found |= {pk: known.get(pk, UNKNOWN) for pk in ids}
    return found


def _in_review(project: Project, ids: Sequence[int], later: Version) -> list[int]:
    """Such as those that were given overlap, of which nothing else is recorded."""
    undecided = Q(status__in=[Status.OPEN, Status.CHECKING, Status.DISPUTED]) | Q(final__created_at__gt=later.time)
    return list(gate.counted(project).filter(undecided, pk__in=ids).values_list("pk", flat=True))


def _reopened(ids: Sequence[int], earlier: Version, later: Version) -> list[int]:
    rows = Reopening.objects.filter(sentence__in=ids, created_at__range=(earlier.time, later.time))
    return list(rows.exclude(undone_at__lte=later.time).values_list("sentence", flat=True))


def _flagged(ids: Sequence[int], later: Version) -> list[int]:
    rows = Flag.objects.filter(sentence__in=ids, created_at__lte=later.time)
    return list(rows.exclude(closed_at__lte=later.time).values_list("sentence", flat=True))


def _repaired(ids: Sequence[int], later: Version) -> dict[int, str]:
    rows = Repair.objects.filter(old__in=ids, created_at__lte=later.time).values_list("old", "new")
    return {old: "repaired" if new else "deleted" for old, new in rows}


def _excluded(ids: Sequence[int], later: Version) -> dict[int, str]:
    rows = Exclusion.objects.filter(sentence__in=ids, created_at__lte=later.time).exclude(lifted_at__lte=later.time)
    return {pk: EXCLUDED + reason for pk, reason in rows.order_by("pk").values_list("sentence", "reason")}
