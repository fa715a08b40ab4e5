"""The fields of an upload's preview that say how one file is read: what they show, and what was posted in them."""

import re
from dataclasses import dataclass, replace

from django.core import signing
from django.core.exceptions import BadRequest
from django.http import QueryDict

from annotation.importing.pipeline import Report
from annotation.web import put_back
from corpus.base.i18n import _
from corpus.formats import columns
from corpus.formats.transcript import NO_SPLIT, Choices, DetectedLayout
from corpus.text.records import SPLITS, UNSTORABLE
from corpus.text.splits import split_name

SPEAKERS_SHOWN = 30
TOKEN_SALT = "reading choices"
SPEAKER_FIELDS = ("speaker", "stored", "part")
# Values of a speaker's `part` field. It is empty for a speaker whose sentences are reviewed.
CONTEXT_ONLY = "context"
NOT_A_SPEAKER = "nobody"
FILE_FIELD = re.compile(r"(?P<prefix>(?:\d+-)?)(?:file|shown)")


def role_names() -> dict[str, str]:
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
        "split": _("Split"),
    }


def split_options() -> list[tuple[str, str]]:
    named_splits = [(split, split_name(split)) for split in SPLITS]
    return [("", _("as the file says")), (NO_SPLIT, _("to be decided by a release")), *named_splits]


@dataclass(frozen=True, slots=True)
class ColumnField:
    role: str
    label: str
    selected: str


@dataclass(frozen=True, slots=True)
class SpeakerRow:
    name: str
    line_count: int
    stored_as: str
    part: str


@dataclass(frozen=True, slots=True)
class ChoicesForm:
    """What templates/documents/choices.html shows for one file."""

    prefix: str  # of its fields' names; the first file of a page has none
    choices: Choices
    columns: list[ColumnField]
    speakers: list[SpeakerRow]
    removals: list[put_back.KindGroup]
    token: str  # the file's name and the fields' values, signed


def form_for(report: Report, choices: Choices, position: int) -> ChoicesForm | None:
    """None if there is nothing to choose. `position` is the file's on its page, from 1."""
    if report.layout is None and choices == Choices():
        return None
    layout = report.layout or DetectedLayout()
    selected = {role: name for role, name in layout.columns.items() if name in layout.header}
    column_fields = [ColumnField(role, label, selected.get(role, "")) for role, label in role_names().items()]
    speakers = _speaker_rows(layout, choices)
    values = _untouched_values(layout, choices, column_fields, speakers)
    removals = put_back.groups_of(layout.non_speech, choices.put_back)
    values["put_back"] = put_back.ticked_values(removals)
    return ChoicesForm(
        prefix=f"{position}-" if position > 1 else "",
        choices=choices,
        columns=column_fields,
        speakers=speakers,
        removals=removals,
        token=signing.dumps({"file": report.name, "fields": values}, salt=TOKEN_SALT, compress=True),
    )


def _speaker_rows(layout: DetectedLayout, choices: Choices) -> list[SpeakerRow]:
    line_counts = dict(list(layout.speakers.items())[:SPEAKERS_SHOWN])
    line_counts |= dict.fromkeys(choices.not_speakers, 0)
    parts = dict.fromkeys(choices.context_only, CONTEXT_ONLY) | dict.fromkeys(choices.not_speakers, NOT_A_SPEAKER)
    return [
        SpeakerRow(name, line_count, choices.speakers.get(name, name), parts.get(name, ""))
        for name, line_count in line_counts.items()
    ]


def _untouched_values(
    layout: DetectedLayout, choices: Choices, column_fields: list[ColumnField], speakers: list[SpeakerRow]
) -> dict[str, list[str]]:
    """What the browser sends if the user changes nothing."""
    column_values = {f"column:{field.role}": [field.selected] for field in column_fields} if layout.header else {}
    return {
        **column_values,
        "speaker": [speaker.name for speaker in speakers],
        "stored": [speaker.stored_as for speaker in speakers],
        "part": [speaker.part for speaker in speakers],
        "no_header": [] if choices.header else ["on"],
        "tier": [tier for tier in layout.tiers if tier in layout.chosen_tiers],
        "strip_markup": ["on"] if choices.strip_markup and layout.has_markup else [],
        "split": [choices.split],
    }


class PostedChoices:
    """One file's posted fields. Their token says what they showed, so an old tab undoes no later choice."""

    def __init__(self, posted: QueryDict, prefix: str) -> None:
        self.posted = posted
        self.prefix = prefix
        self.file_name = posted.get(f"{prefix}file", "")
        self.shown_values: dict[str, list[str]] | None = None
        if token := posted.get(f"{prefix}shown"):
            try:
                shown = signing.loads(token, salt=TOKEN_SALT)
            except signing.BadSignature as error:
                raise BadRequest from error
            self.file_name = shown["file"]
            self.shown_values = shown["fields"]

    def applied_to(self, choices: Choices) -> Choices:
        """Only the fields that the user changed count."""
        choices = self._with_columns(choices)
        has_header = not self._values("no_header")
        if self._changed("no_header") and has_header != choices.header:
            choices = replace(choices, header=has_header, columns={})  # the columns now have other names
        if self._changed("tier"):
            choices = replace(choices, tiers=self._values("tier"))
        if any(map(self._changed, SPEAKER_FIELDS)):
            choices = self._with_speakers(choices)
        if self._changed("strip_markup"):
            choices = replace(choices, strip_markup=bool(self._values("strip_markup")))
        if self._changed("put_back"):
            choices = self._with_put_back(choices)
        if self._changed("split"):
            split = "".join(self._values("split"))
            choices = replace(choices, split=split if split in (*SPLITS, NO_SPLIT) else "")
        return choices

    def _with_columns(self, choices: Choices) -> Choices:
        changed = {}
        for role in columns.ROLES:
            values = self._values(f"column:{role}")
            if values and self._changed(f"column:{role}"):
                changed[role] = "".join(values)
        # A column that is given a new role loses its old one.
        unchanged = {role: name for role, name in choices.columns.items() if not name or name not in changed.values()}
        return replace(choices, columns=unchanged | changed)

    def _with_speakers(self, choices: Choices) -> Choices:
        rows = list(zip(self._values("speaker"), self._values("stored"), self._values("part"), strict=False))
        return replace(
            choices,
            speakers={name: stored for name, stored, part in rows if stored != name and part != NOT_A_SPEAKER},
            context_only=[name for name, _stored, part in rows if part == CONTEXT_ONLY],
            not_speakers=[name for name, _stored, part in rows if part == NOT_A_SPEAKER],
        )

    def _with_put_back(self, choices: Choices) -> Choices:
        ticked = set(self._values("put_back"))
        if self.shown_values is None:
            return replace(choices, put_back=sorted(ticked))
        shown = set(self.shown_values.get("put_back", []))
        still_chosen = set(choices.put_back) - (shown - ticked)
        return replace(choices, put_back=sorted(still_chosen | (ticked - shown)))

    def _values(self, field: str) -> list[str]:
        return [UNSTORABLE.sub("", value).replace("\r\n", "\n") for value in self.posted.getlist(self.prefix + field)]

    def _changed(self, field: str) -> bool:
        if self.shown_values is None:
            return True
        return _without_line_ends(self._values(field)) != _without_line_ends(self.shown_values.get(field, []))


def _without_line_ends(values: list[str]) -> list[str]:
    """A browser changes or drops the line ends in a field."""
    return [re.sub(r"[\r\n]", "", value) for value in values]


def posted_choices(posted: QueryDict) -> list[PostedChoices]:
    matches = filter(None, map(FILE_FIELD.fullmatch, posted))
    prefixes = dict.fromkeys(match["prefix"] for match in matches)
    return [PostedChoices(posted, prefix) for prefix in prefixes]
