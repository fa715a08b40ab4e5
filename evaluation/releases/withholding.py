"""A release never changes, so once the gate withholds something that it holds, all of it is withheld."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from annotation import gate
from corpus.base.errors import Withheld
from corpus.base.i18n import _
from corpus.formats.json_values import strings_in
from corpus.models import User
from corpus.text.passage_index import PassageIndex
from evaluation.models import Release
from evaluation.models.releases import CARD_FILE, FROZEN_FILE

WITH_COLUMNS = {"cs2w", "full", "xlsx", "csv"}


def reason(release: Release, on_a_page: bool = False) -> str:
    """Why the release is no longer handed out; empty if it is."""
    project, held = release.project, set(release.documents)
    if release.erased:
        return _("Its files were deleted, because they quoted a document that has been erased.")
    stamp, _personal = gate.stamp(project)
    if held & gate.marked_since(project, release.created_at):
        return _(
            "This release is withheld, because it may quote a sentence that has since been marked sensitive. "
            "Make a new one."
        )
    if held.intersection(gate.withdrawn_documents(project).values_list("pk", flat=True)):
        return _(
            "This release is withheld, because it holds a document whose consent has been withdrawn. Make a new one."
        )
    if stamp != release.withheld_stamp and _quotes_what_is_withheld(release, stamp):
        return _(
            "This release is withheld, because its prompt, labels or imported columns quote text that has since been "
            "withheld. Make a new one."
        )
    if on_a_page and release.report["hidden"] and not release.options["veil"]:
        return _("It holds reviews that were still hidden from other reviewers, so only the command hands it out.")
    return ""


def check(release: Release, on_a_page: bool = False) -> None:
    if why := reason(release, on_a_page):
        raise Withheld(why)


def note_download(release: Release, user: User) -> None:
    """The full format has the drafts."""
    if "full" in release.options["formats"]:
        gate.note_drafts_seen(user, gate.sentences(release.project))


@lru_cache(maxsize=256)
def _quotes_what_is_withheld(release: Release, _stamp: str) -> bool:
    return quotes(release, gate.withheld_passages(release.project))


def quotes(release: Release, passages: PassageIndex) -> bool:
    """Whether it quotes them in its free text, which may come from documents that it does not hold."""
    return bool(passages) and any(passages.are_in(text, beside) for text, beside in _free_text(release))


def _free_text(release: Release) -> Iterator[tuple[str, str]]:
    """Each text, with the sentence that it is about."""
    for file in release.files:
        if not (path := release.folder / file["name"]).is_file():
            continue
        if file["name"] == CARD_FILE:
            yield path.read_text("utf-8", "replace"), ""
        elif file.get("format") in ("chat", "alpaca", "full"):
            with path.open(encoding="utf-8", errors="replace") as lines:
                first = next((line for line in lines if line.startswith("{")), "")
            if file["format"] == "full":
                yield first.rpartition('"scheme": ')[2], ""
            else:  # the prompt, which is the same in every record
                yield first.partition('"user"')[0].partition('"input"')[0], ""
    if WITH_COLUMNS.intersection(release.options["formats"]) and (release.folder / FROZEN_FILE).is_file():
        with (release.folder / FROZEN_FILE).open(encoding="utf-8", newline="\n") as documents:
            sentences: Iterator[Any] = (one for line in documents for one in json.loads(line)["sentences"])
            yield from ((text, one["spoken"]) for one in sentences for text in strings_in(one["extra"]))
