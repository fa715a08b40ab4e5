"""A release's stored report in words, for the page, the command and the card."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from annotation.sentences import progress
from corpus.base.i18n import _
from corpus.text.records import SPLITS, TRAIN
from corpus.text.splits import Ratio, split_name
from evaluation.models import Release
from evaluation.releases.clips import reasons as clip_reasons
from evaluation.releases.contents import (
    CONTEXT_CROSSES_SPLITS,
    FINAL_TOO_LATE,
    GUESSED_NOT_THE_SUBJECT,
    NOT_THE_SUBJECT,
    ReleaseOptions,
)
from evaluation.releases.writers import FORMATS

IDS_SHOWN = 8


class LeakResult(NamedTuple):
    clean: bool
    message: str


class SplitOutcome(NamedTuple):
    """A split as it came out."""

    split: str
    asked: float | None  # the share that the ratio asked for; None if all splits came with the data
    sentences: int
    share: float
    documents: int | None  # None in a release that did not count them


def has_only_imported_splits(release: Release) -> bool:
    return bool(release.report["sides_given"] >= sum(release.report["records"].values()))


def splits(release: Release) -> list[SplitOutcome]:
    records = release.report["records"]
    documents = release.report.get("documents", {})
    ratio = None if has_only_imported_splits(release) else Ratio.parse(release.options["ratio"])
    total = sum(records.values()) or 1
    return [
        SplitOutcome(
            split, ratio.share(split) if ratio else None, records[split], records[split] / total, documents.get(split)
        )
        for split in SPLITS
        if split in records
    ]


def left_out(release: Release) -> list[tuple[str, int]]:
    """Each reason in words, with its count."""
    reasons = {key: str(name) for key, (name, _condition) in progress.STAGES.items()} | {
        CONTEXT_CROSSES_SPLITS: _("with context in another split"),
        FINAL_TOO_LATE: _("became final during the export"),
        NOT_THE_SUBJECT: _("said by an interviewer or a narrator"),
        GUESSED_NOT_THE_SUBJECT: _("guessed to be said by an interviewer or a narrator, and not confirmed"),
        "withdrawn": _("consent withdrawn"),
    }
    counts = release.report["left_out"]
    return [(name, counts[key]) for key, name in reasons.items() if counts.get(key)]


def speakers(release: Release) -> str:
    """Empty unless the release is limited to the subject."""
    options = ReleaseOptions.from_json(release.options)
    if not options.subject_only:
        return ""
    notes = [_("Limited to the subject: interviewers' and narrators' sentences are context, and not records.")]
    if "full" in options.formats:
        notes.append(_("The full format still has every sentence, each with its role."))
    return " ".join(notes)


def leaks(release: Release) -> Iterator[LeakResult]:
    """One result for each of dev and test that has records."""
    for split, leaked in release.report["leaks"].items():
        total = release.report["records"][split]
        if not total:
            continue
        if leaked["count"]:
            message = _(
                "Leak: {n:,} of {total:,} {split} sentences ({share:.1%}) appear in a training record, as target or "
                "context: {first}",
                n=leaked["count"],
                total=total,
                split=split_name(split),
                share=leaked["count"] / total,
                first=_first_few([f"{document} #{record_id}" for document, record_id in leaked["first"]]),
            )
        else:
            message = _(
                "No {split} sentence appears in a training record, as target or context.", split=split_name(split)
            )
        yield LeakResult(clean=not leaked["count"], message=message)


def personal_data(release: Release) -> str:
    if ReleaseOptions.from_json(release.options).keep_personal:
        return _("Personal data was not replaced.")
    return _("Values of personal data replaced by placeholders: {n}.", n=sum(release.report["replaced"].values()))


def clips(release: Release) -> str:
    """Empty for a release without clips."""
    if "clips" not in release.report:
        return ""
    report = release.report["clips"]
    return _(
        "Records with a clip: {n:,} of {total:,}. Hours of sound: {hours:,.2f} ({seconds:,.0f} s). Voices identify "
        "people, whatever is replaced in the text.",
        n=sum(report["records"].values()),
        total=sum(release.report["records"].values()),
        hours=report["seconds"] / 3600,
        seconds=report["seconds"],
    )


def without_clips(release: Release) -> list[tuple[str, int]]:
    """Each reason why records have no clip, in words, with its count."""
    counts = release.report["clips"]["left_out"] if "clips" in release.report else {}
    return [(str(name), counts[key]) for key, name in clip_reasons.IN_WORDS.items() if key in counts]


def warnings(release: Release) -> Iterator[str]:
    report = release.report
    options = ReleaseOptions.from_json(release.options)
    if report["sides_given"]:
        yield _("Sentences that keep the split that they were imported with: {n:,}.", n=report["sides_given"])
    elif report["records"][TRAIN] and _has_unfilled_split(release):
        yield _("There are too few finals to fill every split without sharing context between them.")
    if report.get("plan_came_late"):
        yield _(
            "Documents that already had a split keep it, so the new ratio and seed apply only to the others. Split "
            "afresh to change that."
        )
    if report["unlabelled"]:
        yield _("{n} finals were imported without labels, so their error_type is empty.", n=report["unlabelled"])
    if report["undecided"] and not options.keep_personal:
        yield _(
            "Possible names, addresses or numbers that nobody has decided on, and that were kept: {n}.",
            n=report["undecided"],
        )
    if report["hidden"] and options.hide_peers:
        yield _("Sentences whose reviews are still hidden, and are not in the full format: {n}.", n=report["hidden"])
    descriptions = {reason: text for writer in FORMATS.values() for reason, text in writer.losses.items()}
    for reason, lost in report["lost"].items():
        yield _("{what}: {n:,}, in id {ids}", what=descriptions[reason], n=lost["count"], ids=_first_few(lost["first"]))


def _has_unfilled_split(release: Release) -> bool:
    ratio = Ratio.parse(release.options["ratio"])
    return any(ratio.share(split) and not count for split, count in release.report["records"].items())


def _first_few(ids: list[Any]) -> str:
    shown = ", ".join(map(str, ids[:IDS_SHOWN]))
    return f"{shown}, …" if len(ids) > IDS_SHOWN else shown
