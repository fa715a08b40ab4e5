"""What a release found, in words, for the page, the command and the card."""

from collections.abc import Iterator
from typing import Any

from annotation.sentences import progress
from corpus.base.i18n import _
from corpus.text.records import TRAIN
from corpus.text.splits import Ratio
from evaluation.models import Release
from evaluation.releases.contents import AT_CUT, LATE


def left_out(release: Release) -> list[tuple[str, int]]:
    """Each reason in words, with its count."""
    reasons = {key: str(name) for key, (name, _condition) in progress.STAGES.items()} | {
        AT_CUT: _("context crosses the cut between two sides"),
        LATE: _("became final during the export"),
        "withdrawn": _("consent withdrawn"),
    }
    counts = release.report["left_out"]
    return [(name, counts[key]) for key, name in reasons.items() if counts.get(key)]


def leaks(release: Release) -> Iterator[tuple[bool, str]]:
    """For each held-out side, whether it is clean, and the finding."""
    for split, found in release.report["leaks"].items():
        if not (total := release.report["records"][split]):
            continue
        if not found["count"]:
            yield True, _("No {split} sentence stands in a training record, as target or context.", split=split)
            continue
        first = _listed([f"{document} #{number}" for document, number in found["first"]], found["count"])
        yield (
            False,
            _(
                "Leak: {n:,} of {total:,} {split} sentences ({share:.1%}) stand in a training record, as target "
                "or context: {first}",
                n=found["count"],
                total=total,
                split=split,
                share=found["count"] / total,
                first=first,
            ),
        )


def personal_data(release: Release) -> str:
    if release.options["keep_personal"]:
        return _("Personal data was not replaced.")
    return _("Values of personal data replaced by placeholders: {n}.", n=sum(release.report["replaced"].values()))


def warnings(release: Release) -> Iterator[str]:
    report, ratio = release.report, Ratio.parse(release.options["ratio"])
    records, lost = report["records"], report["lost"]
    if report["sides_given"]:
        yield _("Sentences that keep the side that they were imported with: {n:,}.", n=report["sides_given"])
    elif any(ratio.share(split) and not count for split, count in records.items()) and records[TRAIN]:
        yield _("There are too few finals to fill every side without sharing context between them.")
    if report.get("plan_came_late"):
        yield _(
            "Documents that had a side keep it, so the new ratio and seed hold only for others. Split afresh "
            "to change that."
        )
    if report["unlabelled"]:
        yield _("{n} finals were imported without labels, so their error_type is empty.", n=report["unlabelled"])
    if report["undecided"] and not release.options["keep_personal"]:
        yield _(
            "Possible names, addresses or numbers that nobody has decided on, and that were kept: {n}.",
            n=report["undecided"],
        )
    if report["hidden"] and release.options["veil"]:
        yield _("Sentences whose reviews are still hidden, and are not in the full format: {n}.", n=report["hidden"])
    losses = {
        "spans": _("Labels that CS2W's strings cannot hold (word order, overlapping or touching spans, no span)"),
        "times": _("Sentences without times, which SRT cannot hold"),
        "cells": _("Cells that were cut to Excel's 32,767 characters"),
    }
    for reason, found in lost.items():
        yield _(
            "{what}: {n:,}, in id {ids}",
            what=losses[reason],
            n=found["count"],
            ids=_listed(found["first"], found["count"]),
        )


def _listed(first: list[Any], count: int, most: int = 8) -> str:
    return ", ".join(map(str, first[:most])) + (", …" if min(count, len(first)) > most else "")
