"""Gives each speaker of a document the one role that its files name."""

from collections.abc import Mapping
from dataclasses import replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.text.records import Record
from corpus.text.speakers import ROLE_GUESSED, role_names


def unified(records_by_file: list[tuple[str, list[Record]]]) -> list[list[Record]]:
    """Each file's records. A row without a role takes its speaker's, and a speaker with two roles is refused."""
    first_with_role: dict[str, Record] = {}
    for file_name, records in records_by_file:
        for record in records:
            if record.role and record.speaker:
                first = first_with_role.setdefault(record.speaker, record)
                if first.role != record.role:
                    raise _two_roles(first, record, file_name if len(records_by_file) > 1 else "")
    if not first_with_role:
        return [records for _file_name, records in records_by_file]
    return [[_with_role(record, first_with_role) for record in records] for _file_name, records in records_by_file]


def _with_role(record: Record, first_with_role: Mapping[str, Record]) -> Record:
    first = first_with_role.get(record.speaker)
    if record.role or first is None:
        return record
    return replace(record, role=first.role, guess=record.guess or (ROLE_GUESSED if first.guess else ""))


def _two_roles(first: Record, second: Record, file_name: str) -> Refusal:
    message = _(
        "The speaker “{name}” has two roles in one document: {first} and {second}.",
        name=excerpt(second.speaker),
        first=role_names()[first.role],
        second=role_names()[second.role],
    )
    return Refusal(f"{message} ({file_name})" if file_name else message, second.line)
