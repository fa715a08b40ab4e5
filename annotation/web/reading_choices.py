"""The part of an upload's preview that says how one file is read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.core import signing
from django.core.exceptions import BadRequest
from django.http import QueryDict

from annotation.importing.pipeline import Report
from corpus.base.i18n import _
from corpus.formats import columns
from corpus.formats.transcript import NO_SPLIT, Choices, DetectedLayout
from corpus.text.records import SPLITS, UNSTORABLE

SPEAKERS_SHOWN = 30
TOKEN_SALT = "reading choices"
SPEAKER_FIELDS = ("speaker", "stored", "part")


def roles() -> dict[str, str]:
    return {
        "spoken_text": _("Spoken text"),
        "written_text": _("Rewrite"),
        "error_type": _("Labels"),
        "document": _("Document"),
        "id": _("Sentence id"),
        "speaker": _("Speaker"),
        "annotator": _("Annotator"),
        "context": _("Context"),
        "spans": _("Spans"),
        "start": _("Start time"),
        "end": _("End time"),
        "split": _("Side"),
    }


def for_page(report: Report, choices: Choices, place: int) -> dict[str, Any] | None:
    """What templates/documents/choices.html needs."""
    if report.offer is None and choices == Choices():
        return None
    offer = report.offer or DetectedLayout()
    lines = dict(list(offer.speakers.items())[:SPEAKERS_SHOWN]) | dict.fromkeys(choices.not_speakers, 0)
    parts = dict.fromkeys(choices.context_only, "context") | dict.fromkeys(choices.not_speakers, "nobody")
    speakers = [
        {"speaker": name, "lines": count, "stored": choices.speakers.get(name, name), "part": parts.get(name, "")}
        for name, count in lines.items()
    ]
    picked = {role: key for role, key in offer.columns.items() if key in offer.header}
    # What the browser sends if nothing is touched.
    fields: dict[str, list[Any]] = {
        **{f"column:{role}": [picked.get(role, "")] for role in roles() if offer.header},
        **{key: [row[key] for row in speakers] for key in SPEAKER_FIELDS},
        "no_header": [] if choices.header else ["on"],
        "tier": [tier for tier in offer.tiers if tier in offer.chosen_tiers],
        "strip_markup": ["on"] if choices.strip_markup and offer.has_markup else [],
        "split": [choices.split],
    }
    return {
        "prefix": f"{place}-" if place > 1 else "",
        "choices": choices,
        "columns": [(role, text, picked.get(role, "")) for role, text in roles().items()],
        "speakers": speakers,
        "token": signing.dumps({"file": report.name, "fields": fields}, salt=TOKEN_SALT, compress=True),
    }


class PostedChoices:
    """One file's fields. After the first file of a page, their names have a prefix. A token says what they showed."""

    def __init__(self, posted: QueryDict, prefix: str) -> None:
        self.posted, self.prefix = posted, prefix
        self.file = posted.get(f"{prefix}file", "")
        self.shown: dict[str, list[str]] | None = None
        if token := posted.get(f"{prefix}shown"):
            try:
                page = signing.loads(token, salt=TOKEN_SALT)
            except signing.BadSignature as error:
                raise BadRequest from error
            self.file, self.shown = page["file"], page["fields"]

    def on_top_of(self, before: Choices) -> Choices:
        """Only the fields that were touched count."""
        picked = {
            role: "".join(self._values(f"column:{role}"))
            for role in columns.ROLES
            if self._values(f"column:{role}") and self._touched(f"column:{role}")
        }
        # A column that is given a new role loses its old one.
        kept = {role: key for role, key in before.columns.items() if not key or key not in picked.values()}
        after = replace(before, columns=kept | picked)
        if self._touched("no_header") and (header := not self._values("no_header")) != before.header:
            after = replace(after, header=header, columns={})
        if self._touched("tier"):
            after = replace(after, tiers=self._values("tier"))
        if any(map(self._touched, SPEAKER_FIELDS)):
            rows = list(zip(*map(self._values, SPEAKER_FIELDS), strict=False))
            after = replace(
                after,
                speakers={name: stored for name, stored, part in rows if stored != name and part != "nobody"},
                context_only=[name for name, _stored, part in rows if part == "context"],
                not_speakers=[name for name, _stored, part in rows if part == "nobody"],
            )
        if self._touched("strip_markup"):
            after = replace(after, strip_markup=bool(self._values("strip_markup")))
        if self._touched("split"):
            split = "".join(self._values("split"))
            after = replace(after, split=split if split in (*SPLITS, NO_SPLIT) else "")
        return after

    def _values(self, key: str) -> list[str]:
        return [UNSTORABLE.sub("", value).replace("\r\n", "\n") for value in self.posted.getlist(self.prefix + key)]

    def _touched(self, key: str) -> bool:
        return self.shown is None or _one_line(self._values(key)) != _one_line(self.shown.get(key, []))


def _one_line(values: list[str]) -> list[str]:
    """A browser changes or drops the line ends in a field."""
    return [re.sub(r"[\r\n]", "", value) for value in values]


def posted_choices(posted: QueryDict) -> Iterator[PostedChoices]:
    prefixes = (found[1] or "" for key in posted if (found := re.fullmatch(r"(\d+-)?(?:file|shown)", key)))
    return (PostedChoices(posted, prefix) for prefix in dict.fromkeys(prefixes))


def are_alike(one: Report, other: Report) -> bool:
    """They have the same columns and tiers; or, where there are none, the same format and a speaker in common."""
    if one.offer is None or other.offer is None:
        return False
    if (list(one.offer.header), set(one.offer.tiers)) != (list(other.offer.header), set(other.offer.tiers)):
        return False
    if one.offer.header or one.offer.tiers:
        return True
    speakers, others = set(one.offer.speakers), set(other.offer.speakers)
    return one.format == other.format and (speakers == others or not speakers.isdisjoint(others))


def with_layout_of(source: Choices, source_before: Choices, target: Choices) -> Choices:
    """Copies all but the speakers. What the source has left as the file says, the target keeps."""
    copied: dict[str, Any] = {
        name: getattr(source, name)
        for name in ("tiers", "strip_markup", "split")
        if getattr(source, name) or getattr(source_before, name)
    }
    if source.columns or source_before.columns or not (source.header and source_before.header):
        copied |= {"columns": source.columns, "header": source.header}
    return replace(target, **copied)


def with_speakers_of(source: Choices, source_before: Choices, target: Choices, offer: DetectedLayout) -> Choices:
    """Copies what the source has decided about the speakers that the target has too."""
    names = (_decided(source) | _decided(source_before)) & {*offer.speakers, *target.not_speakers}
    return replace(
        target,
        speakers={name: stored for name, stored in target.speakers.items() if name not in names}
        | {name: stored for name, stored in source.speakers.items() if name in names},
        context_only=sorted(set(target.context_only) - names | set(source.context_only) & names),
        not_speakers=sorted(set(target.not_speakers) - names | set(source.not_speakers) & names),
    )


def _decided(choices: Choices) -> set[str]:
    return {*choices.speakers, *choices.context_only, *choices.not_speakers}
