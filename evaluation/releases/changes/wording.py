"""The changes between releases in words, for the pages and the command."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from corpus.base.i18n import _
from evaluation.releases.changes import comparing
from evaluation.releases.contents import ReleaseOptions


class KindCount(NamedTuple):
    kind: str
    name: str
    number: int


class OptionChange(NamedTuple):
    name: str
    before: str
    after: str


def kind_counts(counts: Mapping[str, int]) -> list[KindCount]:
    """Of the kinds that occur."""
    names = {
        comparing.ADDED: _("Sentences added"),
        comparing.REMOVED: _("Sentences removed"),
        comparing.REWRITTEN: _("Rewrite changed"),
        comparing.RELABELLED: _("Labels changed"),
        comparing.MOVED: _("Moved to another split"),
        comparing.REPAIRED: _("Transcript corrected"),
        comparing.MASKED: _("Masked differently"),
    }
    return [KindCount(kind, name, counts[kind]) for kind, name in names.items() if counts.get(kind)]


def option_changes(earlier: dict[str, Any], later: dict[str, Any]) -> list[OptionChange]:
    """Between two releases' stored options. One that an old release lacks counts with its default."""
    if earlier == later:
        return []
    before, after = _options_in_words(earlier), _options_in_words(later)
    return [OptionChange(name, before[name], after[name]) for name in before if before[name] != after[name]]


def _options_in_words(stored: dict[str, Any]) -> dict[str, str]:
    options = ReleaseOptions.from_json(stored)
    switches = {
        _("Only the subject"): options.subject_only,
        _("Each record's sound, as a clip"): options.clips,
        _("Split by sentence, as the papers do"): options.by_sentence,
        _("Keep personal data"): options.keep_personal,
        _("Keep reviewers' usernames"): options.real_names,
    }
    return {
        _("Formats"): ", ".join(options.formats),
        _("Ratio"): stored["ratio"],
        _("Seed"): str(stored["seed"]),
        **{name: _("yes") if is_on else _("no") for name, is_on in switches.items()},
    }
