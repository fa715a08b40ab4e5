"""Stores what is known of documents, from a form or from a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from django.db import transaction

from corpus import about
from corpus.formats import columns, sheets, table
from corpus.formats.grid import is_blank
from corpus.language import _, excerpt
from corpus.models import Document, Project, Source
from corpus.refusal import Refusal

FIELDS = [name for name in about.NAMES if name != "document"]


def describe(document: Document, typed: Mapping[str, str]) -> None:
    """Consent belongs to the speaker, so it holds for every part and version of the transcript."""
    values = about.parse(typed)
    with transaction.atomic():
        Document.objects.filter(pk=document.pk).update(**values)
        if "consent" in values:
            Document.objects.filter(project=document.project_id, family=document.family).update(
                consent=values["consent"]
            )


def load(project: Project, file_name: str, data: bytes) -> tuple[int, list[str]]:
    """Stores all of a table or none of it. An empty cell changes nothing. Returns how many documents it described,
    and notes."""
    documents = _by_name(project)
    changes: dict[Document, tuple[int, dict[str, str]]] = {}
    strangers, unused = [], dict[str, None]()
    for line, row in sheets.named_rows(file_name, data, _header_score):
        if not _header_score(list(row)):
            known = ", ".join(FIELDS)
            raise Refusal(_("The table needs a “document” column, and one or more of: {known}.", known=known), line)
        roles = columns.find(row, about.NAMES)
        unused |= dict.fromkeys(key for key in row if key not in roles.values())
        name = str(row[roles.pop("document")] or "").strip()
        typed = {role: str(row[key]) for role, key in roles.items() if not is_blank(row[key])}
        if "duration_s" in typed and any(word in roles["duration_s"].lower() for word in ("分", "min")):
            typed["duration_s"] += "min" * typed["duration_s"].strip().replace(".", "").isdecimal()
        try:
            about.parse(typed)
        except Refusal as refusal:
            raise Refusal(str(refusal), line) from refusal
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
        # Withdrawals come last, so that another part of the same transcript cannot undo one.
        for document, (_line, typed) in sorted(changes.items(), key=lambda change: _withdraws(change[1][1])):
            describe(document, typed)
    notes = [_("Rows that name no document were passed over: {lines}.", lines=table.list_lines(strangers))] * bool(
        strangers
    )
    if unused:
        notes.append(_("These columns were not used: {names}.", names=excerpt(", ".join(unused), 200)))
    return len(changes), notes


def _withdraws(typed: Mapping[str, str]) -> bool:
    return about.parse(typed).get("consent") == about.WITHDRAWN


def _header_score(names: Sequence[str]) -> int:
    roles = columns.find(names, about.NAMES)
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
