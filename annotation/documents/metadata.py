"""Stores what is known of documents, from a form or from a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from django.db import transaction

from annotation.documents import consent
from corpus.base.errors import Archived, Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import metadata_parsing
from corpus.formats.tables import columns, sheets, table
from corpus.formats.tables.grid import is_blank
from corpus.models import Document, Project, Source
from corpus.text.consent import GIVEN, WITHDRAWN

FIELDS = [name for name in metadata_parsing.NAMES if name != "document"]
TYPED_FIELDS = [*FIELDS, "recogniser"]  # on the Details page


class _TableRow(NamedTuple):
    line: int
    values: dict[str, str]  # by field, as they were typed


def describe(document: Document, typed: Mapping[str, str]) -> consent.ConsentChange:
    values = metadata_parsing.parse(typed)
    new_consent = values.pop("consent", None)
    change = consent.ConsentChange()
    with transaction.atomic():
        if new_consent is not None:
            change = consent.record(document.project, document, new_consent)
        Document.objects.filter(pk=document.pk).update(**values)
    return change


def mark_proofread(document: Document, proofread: bool) -> None:
    document.proofread = proofread
    Document.objects.filter(pk=document.pk).update(proofread=proofread)


def load(project: Project, file_name: str, data: bytes) -> tuple[int, list[str]]:
    """Stores all of a table or none of it, and returns how many documents it described, with notes for the user.

    An empty cell changes nothing.
    """
    rows, notes = _read_table(project, file_name, data)
    if project.archived:
        rows = _only_withdrawals(rows)
        notes.append(_("The project is archived, so only the withdrawals of consent were stored."))
    consent_changes = []
    with transaction.atomic():
        project.lock()
        # Withdrawals come first, so that they hold where two parts of one transcript differ.
        for document in sorted(rows, key=lambda document: not _withdraws(rows[document])):
            document.project = project
            consent_changes.append(describe(document, rows[document].values))
    return len(rows), [*consent.in_words(consent_changes), *notes]


def _only_withdrawals(rows: Mapping[Document, _TableRow]) -> dict[Document, _TableRow]:
    withdrawal = {"consent": WITHDRAWN}
    withdrawals = {document: row._replace(values=withdrawal) for document, row in rows.items() if _withdraws(row)}
    if not withdrawals:
        raise Archived
    return withdrawals


def _read_table(project: Project, file_name: str, data: bytes) -> tuple[dict[Document, _TableRow], list[str]]:
    """Each document's row, and notes on the rows and columns that were passed over."""
    documents_by_name = _documents_by_name(project)
    rows: dict[Document, _TableRow] = {}
    unmatched_lines: list[int] = []
    all_columns: dict[str, None] = {}  # in the table's order
    used_columns: set[str] = set()
    for line, cells in sheets.named_rows(file_name, data, _header_score):
        if not _header_score(list(cells)):
            known = ", ".join(FIELDS)
            raise Refusal(_("The table needs a “document” column, and one or more of: {known}.", known=known), line)
        column_of = columns.find(cells, metadata_parsing.NAMES)
        try:
            values, used = _values_of(cells, column_of)
            document = _find_document(documents_by_name, str(cells[column_of["document"]] or "").strip())
        except Refusal as refusal:
            raise Refusal(str(refusal), line) from refusal
        all_columns |= dict.fromkeys(cells)
        used_columns |= used
        if document is None:
            unmatched_lines.append(line)
        elif document not in rows:
            rows[document] = _TableRow(line, values)
        elif rows[document].values != values:
            raise Refusal(
                _("Line {other} gives different details for the same document.", other=rows[document].line), line
            )
    if not rows:
        raise Refusal(_("No row of the table names a document of this project."))
    notes = []
    if unmatched_lines:
        lines = table.list_lines(unmatched_lines)
        notes.append(_("Rows that name no document were skipped: {lines}.", lines=lines))
    if unused := [column for column in all_columns if column not in used_columns]:
        notes.append(_("These columns were not used: {names}.", names=excerpt(", ".join(unused), 200)))
    return rows, notes


def _values_of(row: Mapping[str, Any], column_of: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
    """A row's validated values by field, and the columns that they came from."""
    cells = {
        column: str(cell) for column, cell in row.items() if column != column_of["document"] and not is_blank(cell)
    }
    consent_cells = metadata_parsing.consent_of_row(cells, column_of)
    values = {
        field: cells[column] for field, column in column_of.items() if column in cells and column not in consent_cells
    }
    consents = {metadata_parsing.parse({"consent": text})["consent"] for text in consent_cells.values()}
    if WITHDRAWN in consents:
        values["consent"] = WITHDRAWN
    elif any(consents):
        values["consent"] = GIVEN
    if "duration_s" in values and _is_bare_minutes(column_of["duration_s"], values["duration_s"]):
        values["duration_s"] += "min"
    metadata_parsing.parse(values)  # raises Refusal now, while the line is known
    return values, {*column_of.values(), *consent_cells}


def _is_bare_minutes(column: str, cell: str) -> bool:
    """Whether the cell is a number with no unit, in a column whose name says that it holds minutes."""
    return any(word in column.lower() for word in ("分", "min")) and cell.strip().replace(".", "").isdecimal()


def _withdraws(row: _TableRow) -> bool:
    return row.values.get("consent") == WITHDRAWN


def _header_score(names: Sequence[str]) -> int:
    """How many of FIELDS these column names have, or 0 if none of them is the document's."""
    column_of = columns.find(names, metadata_parsing.NAMES)
    return len(column_of) - 1 if "document" in column_of else 0


def _find_document(by_name: Mapping[str, list[Document]], name: str) -> Document | None:
    matches = by_name.get(name) or by_name.get(name.casefold(), [])
    if len(matches) > 1:
        raise Refusal(_("“{name}” matches several documents. Use the name on the Documents page.", name=excerpt(name)))
    return matches[0] if matches else None


def _documents_by_name(project: Project) -> dict[str, list[Document]]:
    """By their exact names, and else by their names or their files' names in lower case."""
    documents = Document.objects.of(project).in_bulk()
    ids_by_folded_name = defaultdict(set)
    for pk, file_name in Source.objects.filter(project=project).values_list("document", "file_name"):
        for name in (PurePath(file_name).name, documents[pk].name):
            ids_by_folded_name[name.casefold()].add(pk)
    by_name = {name: [documents[pk] for pk in ids] for name, ids in ids_by_folded_name.items()}
    return by_name | {document.name: [document] for document in documents.values()}
