"""The fields of an upload's preview that say how one file is read: what they show, and what was posted in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.core import signing
from django.core.exceptions import BadRequest
from django.http import QueryDict

from annotation.importing.pipeline import Report
from annotation.web import put_back, sheet_choices
from annotation.web.sheet_choices import ColumnsForm, SheetForm
from corpus.base.i18n import _
from corpus.formats.tables import columns
from corpus.formats.transcript import NO_SPLIT, Choices, DetectedLayout, SheetChoices
from corpus.text.records import SPLITS, UNSTORABLE
from corpus.text.speakers import SPEAKER_ROLES, role_names
from corpus.text.splits import split_name

SPEAKERS_SHOWN = 30
TOKEN_SALT = "reading choices"
SPEAKER_FIELDS = ("speaker", "stored", "part")
# Values of a speaker's `part` field. It is empty for a speaker whose sentences are reviewed.
CONTEXT_ONLY = "context"
NOT_A_SPEAKER = "nobody"
FILE_FIELD = re.compile(r"(?P<prefix>(?:\d+-)?)(?:file|shown)")


def split_options() -> list[tuple[str, str]]:
    named_splits = [(split, split_name(split)) for split in SPLITS]
    return [("", _("as the file says")), (NO_SPLIT, _("to be decided by a release")), *named_splits]


@dataclass(frozen=True, slots=True)
class SpeakerRow:
    name: str
    line_count: int
    stored_as: str
    part: str
    role: str  # as chosen
    planned_role: str  # in words, what they get while none is chosen

    @property
    def role_options(self) -> list[tuple[str, str]]:
        default = _("automatic: {role}", role=self.planned_role) if self.planned_role else _("automatic")
        return [("", default), *role_names().items()]


@dataclass(frozen=True, slots=True)
class ChoicesForm:
    """What templates/documents/choices.html shows for one file."""

    prefix: str  # of its fields' names; the first file of a page has none
    choices: Choices
    columns: ColumnsForm | None  # a file has these, or `sheets`, or neither
    sheets: list[SheetForm]
    speakers: list[SpeakerRow]
    removals: list[put_back.KindGroup]
    token: str  # the file's name and the fields' values, signed


def form_for(report: Report, choices: Choices, position: int) -> ChoicesForm | None:
    """None if there is nothing to choose. `position` is the file's on its page, from 1."""
    if report.layout is None and choices == Choices():
        return None
    layout = report.layout or DetectedLayout()
    file_columns = None
    sheets = []
    if layout.has_choice_of_sheets or (layout.sheets and choices.sheets):
        sheets = sheet_choices.sheet_forms(layout.sheets)
    elif layout.header or layout.sheets or not choices.header:
        file_columns = sheet_choices.columns_form(layout.header, layout.columns, choices.header)
    speakers = _speaker_rows(layout, choices)
    values = _untouched_values(layout, choices, speakers)
    if file_columns:
        values |= file_columns.untouched_values()
    if sheets:
        values["tier"] = list(layout.chosen_tiers)
        values["offered_tiers"] = [sheet.name for sheet in layout.sheets]
    for sheet in sheets:
        values |= sheet.columns.untouched_values() | {f"{sheet.columns.prefix}alike": sheet.alike}
    removals = put_back.groups_of(layout.non_speech, choices.put_back)
    values["put_back"] = put_back.ticked_values(removals)
    return ChoicesForm(
        prefix=f"{position}-" if position > 1 else "",
        choices=choices,
        columns=file_columns,
        sheets=sheets,
        speakers=speakers,
        removals=removals,
        token=signing.dumps({"file": report.name, "fields": values}, salt=TOKEN_SALT, compress=True),
    )


def _speaker_rows(layout: DetectedLayout, choices: Choices) -> list[SpeakerRow]:
    line_counts = dict(list(layout.speakers.items())[:SPEAKERS_SHOWN])
    line_counts |= dict.fromkeys(choices.not_speakers, 0)
    parts = dict.fromkeys(choices.context_only, CONTEXT_ONLY) | dict.fromkeys(choices.not_speakers, NOT_A_SPEAKER)
    rows = []
    for name, line_count in line_counts.items():
        stored_as = choices.speakers.get(name, name)
        role = choices.roles.get(name, "")
        planned_role = "" if role else layout.speaker_roles.get(stored_as, "")
        rows.append(SpeakerRow(name, line_count, stored_as, parts.get(name, ""), role, planned_role))
    return rows


def _untouched_values(layout: DetectedLayout, choices: Choices, speakers: list[SpeakerRow]) -> dict[str, list[str]]:
    """What the browser sends if the user changes nothing."""
    return {
        "speaker": [speaker.name for speaker in speakers],
        "stored": [speaker.stored_as for speaker in speakers],
        "part": [speaker.part for speaker in speakers],
        "role": [speaker.role for speaker in speakers],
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
        table = self._with_columns(SheetChoices(choices.columns, choices.header))
        choices = replace(choices, columns=table.columns, header=table.header)
        if self._changed("tier"):
            # A name that the file no longer has cannot be unticked, so it lapses.
            offered = self._shown("offered_tiers")
            chosen = [tier for tier in choices.tiers if tier in offered or not offered]
            choices = replace(choices, tiers=self._ticked("tier", chosen or self._shown("tier")))
        for number, name in enumerate(self._values("sheet"), 1):
            choices = self._with_sheet(choices, name, sheet_choices.sheet_prefix(number))
        if any(map(self._changed, SPEAKER_FIELDS)):
            choices = self._with_speakers(choices)
        choices = self._with_roles(choices)
        if self._changed("strip_markup"):
            choices = replace(choices, strip_markup=bool(self._values("strip_markup")))
        if self._changed("put_back"):
            choices = replace(choices, put_back=sorted(self._ticked("put_back", choices.put_back)))
        if self._changed("split"):
            split = "".join(self._values("split"))
            choices = replace(choices, split=split if split in (*SPLITS, NO_SPLIT) else "")
        return choices

    def _with_columns(self, table: SheetChoices, prefix: str = "") -> SheetChoices:
        has_header = not self._values(f"{prefix}no_header")
        if self._changed(f"{prefix}no_header") and has_header != table.header:
            return SheetChoices(header=has_header)  # the columns now have other names
        changed = {}
        for role in columns.ROLES:
            values = self._values(f"{prefix}column:{role}")
            if values and self._changed(f"{prefix}column:{role}"):
                changed[role] = "".join(values)
        # A column that is given a new role loses its old one.
        unchanged = {role: name for role, name in table.columns.items() if not name or name not in changed.values()}
        return replace(table, columns=unchanged | changed)

    def _with_sheet(self, choices: Choices, name: str, prefix: str) -> Choices:
        # Of the file's columns, a sheet starts with those that it has.
        inherited = {
            role: column
            for role, column in choices.columns.items()
            if not column or self._shown(f"{prefix}column:{role}") != [""]
        }
        before = choices.sheets.get(name, SheetChoices(inherited, choices.header))
        after = self._with_columns(before, prefix)
        alike = self._shown(f"{prefix}alike") if self._values(f"{prefix}for_alike") else []
        if after == before and not alike:
            return choices
        # To change how a sheet is read is to choose it, unless it was unticked at the same time.
        unticked = set(self._shown("tier")) - set(self._values("tier"))
        changed = [name, *alike]
        tiers = dict.fromkeys([*(choices.tiers or self._values("tier")), *changed])
        return replace(
            choices,
            tiers=[tier for tier in tiers if tier not in unticked],
            sheets={**choices.sheets, **dict.fromkeys(changed, after)},
        )

    def _with_roles(self, choices: Choices) -> Choices:
        roles = dict(choices.roles)
        shown = dict(zip(self._shown("speaker"), self._shown("role"), strict=False))
        for name, role in zip(self._values("speaker"), self._values("role"), strict=False):
            if role != shown.get(name):
                roles[name] = role
        roles = {
            name: role for name, role in roles.items() if role in SPEAKER_ROLES and name not in choices.not_speakers
        }
        return replace(choices, roles=roles)

    def _with_speakers(self, choices: Choices) -> Choices:
        rows = list(zip(self._values("speaker"), self._values("stored"), self._values("part"), strict=False))
        return replace(
            choices,
            speakers={name: stored for name, stored, part in rows if stored != name and part != NOT_A_SPEAKER},
            context_only=[name for name, _stored, part in rows if part == CONTEXT_ONLY],
            not_speakers=[name for name, _stored, part in rows if part == NOT_A_SPEAKER],
        )

    def _ticked(self, field: str, chosen: Sequence[str]) -> list[str]:
        """What is chosen among a group of checkboxes, after the user's ticks and unticks."""
        ticked = self._values(field)
        if self.shown_values is None:
            return ticked
        shown = self._shown(field)
        kept = [value for value in chosen if value in ticked or value not in shown]
        return kept + [value for value in ticked if value not in shown and value not in kept]

    def _values(self, field: str) -> list[str]:
        return [UNSTORABLE.sub("", value).replace("\r\n", "\n") for value in self.posted.getlist(self.prefix + field)]

    def _shown(self, field: str) -> list[str]:
        return (self.shown_values or {}).get(field, [])

    def _changed(self, field: str) -> bool:
        if self.shown_values is None:
            return True
        return _without_line_ends(self._values(field)) != _without_line_ends(self._shown(field))


def _without_line_ends(values: list[str]) -> list[str]:
    """A browser changes or drops the line ends in a field."""
    return [re.sub(r"[\r\n]", "", value) for value in values]


def posted_choices(posted: QueryDict) -> list[PostedChoices]:
    matches = filter(None, map(FILE_FIELD.fullmatch, posted))
    prefixes = dict.fromkeys(match["prefix"] for match in matches)
    return [PostedChoices(posted, prefix) for prefix in prefixes]
