"""Stores what is known of documents, from a form or from a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from django.db import transaction

from annotation.documents import consent
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import columns, metadata_parsing, sheets, table
from corpus.formats.grid import is_blank
from corpus.models import Document, Project, Source

FIELDS = [name for name in metadata_parsing.NAMES if name != "document"]


def describe(document: Document, typed: Mapping[str, str]) -> consent.Change:
    values = metadata_parsing.parse(typed)
    with transaction.atomic():
        given = values.pop("consent", None)
        change = consent.Change() if given is None else consent.record(document.project, document, given)
        Document.objects.filter(pk=document.pk).update(**values)
    return change


def load(project: Project, file_name: str, data: bytes) -> tuple[int, list[str]]:
    """Stores all of a table or none of it. An empty cell changes nothing. Returns how many documents it described,
    and notes."""
    documents = _by_name(project)
    changes: dict[Document, tuple[int, dict[str, str]]] = {}
    strangers: list[int] = []
    columns_seen: dict[str, None] = {}
    used_columns: set[str] = set()
    for line, row in sheets.named_rows(file_name, data, _header_score):
        if not _header_score(list(row)):
            known = ", ".join(FIELDS)
            raise Refusal(_("The table needs a “document” column, and one or more of: {known}.", known=known), line)
        roles = columns.find(row, metadata_parsing.NAMES)
        name = str(row[roles["document"]] or "").strip()
        try:
            typed, used = _typed(row, roles)
        except Refusal as refusal:
            raise Refusal(str(refusal), line) from refusal
        columns_seen |= dict.fromkeys(row)
        used_columns |= used
        found = documents.get(name) or documents.get(name.casefold(), [])
        if len(found) > 1:
            raise Refusal(
                _("“{name}” fits several documents. Use the name on the Documents page.", name=excerpt(name)), line
            )
        if not found:
            strangers.append(line)
        elif changes.setdefault(found[0], (line, typed))[1] != typed:
            raise Refusal(_("Line {other} says otherwise of the same document.", other=changes[found[0]][0]), line)
    if not changes:
        raise Refusal(_("No row of the table names a document of this project."))
    with transaction.atomic():
        project.lock()
        consents = []
        # Withdrawals come first, so that they hold where two parts of one transcript differ.
        for document, (_line, typed) in sorted(changes.items(), key=lambda item: not _withdraws(item[1][1])):
            document.project = project
            consents.append(describe(document, typed))
    notes = [_("Rows that name no document were passed over: {lines}.", lines=table.list_lines(strangers))] * bool(
        strangers
    )
    if unused := [column for column in columns_seen if column not in used_columns]:
        notes.append(_("These columns were not used: {names}.", names=excerpt(", ".join(unused), 200)))
    return len(changes), [*consent.in_words(consents), *notes]


def _typed(row: Mapping[str, Any], roles: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
    """A row's checked values by field, and the columns that they came from."""
    cells = {column: str(cell) for column, cell in row.items() if not is_blank(cell) and column != roles["document"]}
    consents = metadata_parsing.consent_of_row(cells, roles)
    typed = {role: cells[column] for role, column in roles.items() if column in cells and column not in consents}
    if meanings := {metadata_parsing.parse({"consent": text})["consent"] for text in consents.values()} - {""}:
        typed["consent"] = (
            metadata_parsing.WITHDRAWN if metadata_parsing.WITHDRAWN in meanings else metadata_parsing.GIVEN
        )
    if "duration_s" in typed and any(word in roles["duration_s"].lower() for word in ("分", "min")):
        typed["duration_s"] += "min" * typed["duration_s"].strip().replace(".", "").isdecimal()
    metadata_parsing.parse(typed)
    return typed, {*roles.values(), *consents}


def _withdraws(typed: Mapping[str, str]) -> bool:
    return typed.get("consent") == metadata_parsing.WITHDRAWN


def _header_score(names: Sequence[str]) -> int:
    roles = columns.find(names, metadata_parsing.NAMES)
    return len(roles) - 1 if "document" in roles else 0


def _by_name(project: Project) -> dict[str, list[Document]]:
    """Documents by their own name, else by that in any letter case, or by their file's."""
    documents = Document.objects.of(project).in_bulk()
    loose = defaultdict(set)
    for pk, file_name in Source.objects.filter(project=project).values_list("document", "file_name"):
        for name in (PurePath(file_name).name, documents[pk].name):
            loose[name.casefold()].add(pk)
    return {name: [documents[pk] for pk in pks] for name, pks in loose.items()} | {
        d.name: [d] for d in documents.values()
    }
