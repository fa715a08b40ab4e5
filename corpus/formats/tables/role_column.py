"""A table's `role` column. Other data has columns of that name too, so it counts only if it holds speakers' roles."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.tables import columns
from corpus.formats.tables.grid import is_blank
from corpus.text.records import Record
from corpus.text.speakers import DEFAULT_NAMES, INTERVIEWER, NARRATOR, SPEAKER_GUESSED, SPEAKER_ROLES, SUBJECT

COLUMN_NAMES = {"role": "role speaker_role 角色 说话人角色 身份", "role_guessed": "role_guessed"}
ROLE_SPELLINGS = {
    SUBJECT: "subject interviewee 受访者 受访人 被访者 被访人 被采访者 被采访人 访谈对象",
    INTERVIEWER: "interviewer 采访者 采访人 访谈者 访谈人 访谈员 访问者 访员",
    NARRATOR: "narrator 旁白 解说 画外音",
}
ROLES_BY_SPELLING = {name: role for role, names in ROLE_SPELLINGS.items() for name in names.split()}
TRUTH_VALUES = {"true": True, "1": True, "yes": True, "是": True, "false": False, "0": False, "no": False, "否": False}


def read(records: list[Record], extra_columns: Iterable[str]) -> tuple[list[Record], list[str]]:
    """Moves the roles out of the records' extra columns. Also returns any note for the user."""
    keys = columns.find(extra_columns, COLUMN_NAMES)
    role_key, guessed_key = keys.get("role"), keys.get("role_guessed")
    if role_key is None:
        return records, []
    filled = [record for record in records if not is_blank(record.extra.get(role_key))]
    unknown = [record for record in filled if not _role_named(record.extra[role_key])]
    if unknown:
        return records, _note_on_misfit(unknown, role_key) if len(unknown) < len(filled) else []
    # An empty column beside `role_guessed` is from an export of sentences without roles.
    if not filled and guessed_key is None:
        return records, []
    return [_with_role(record, role_key, guessed_key) for record in records], []


def _role_named(cell: Any) -> str:
    return ROLES_BY_SPELLING.get(columns.plain_key(cell), "") if isinstance(cell, str) else ""


def _note_on_misfit(unknown: Sequence[Record], role_key: str) -> list[str]:
    first = unknown[0]
    note = _(
        "“{column}” was kept as an extra column only, because “{text}” on line {line} is not one of: {known}.",
        column=excerpt(role_key),
        text=excerpt(str(first.extra[role_key])),
        line=first.line,
        known=", ".join(SPEAKER_ROLES),
    )
    return [note]


def _with_role(record: Record, role_key: str, guessed_key: str | None) -> Record:
    extra = dict(record.extra)
    role = _role_named(extra.pop(role_key, None))
    is_guessed = guessed_key is not None and _is_true(extra.pop(guessed_key, None), record.line)
    speaker = record.speaker or DEFAULT_NAMES.get(role, "")
    # A table does not say whether only the role was guessed, so the speaker counts as a guess too.
    guess = SPEAKER_GUESSED if is_guessed and speaker else ""
    return replace(record, speaker=speaker, role=role, guess=guess, extra=extra)


def _is_true(cell: Any, line: int) -> bool:
    if is_blank(cell):
        return False
    value = TRUTH_VALUES.get(columns.plain_key(str(cell)))
    if value is None:
        raise Refusal(_("“role_guessed” must be true or false."), line)
    return value
