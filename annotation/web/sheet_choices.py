"""The preview's fields for the columns of a table, and for those of each sheet in a workbook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from corpus.base.i18n import _
from corpus.formats.transcript import SheetLayout

# A page sends the fields of all its files at once, and a request can hold only so many.
SHEETS_WITH_FIELDS = 8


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


@dataclass(frozen=True, slots=True)
class ColumnField:
    role: str
    label: str
    selected: str


@dataclass(frozen=True, slots=True)
class ColumnsForm:
    """What templates/documents/columns.html shows."""

    prefix: str  # of its fields' names, after the file's prefix
    header: Sequence[str]
    has_header: bool
    fields: list[ColumnField]

    def untouched_values(self) -> dict[str, list[str]]:
        values = {f"{self.prefix}column:{field.role}": [field.selected] for field in self.fields}
        return values | {f"{self.prefix}no_header": [] if self.has_header else ["on"]}


@dataclass(frozen=True, slots=True)
class SheetForm:
    layout: SheetLayout
    columns: ColumnsForm
    alike: list[str]  # the other sheets with the same column names

    @property
    def example_rows(self) -> list[list[str]]:
        return [[row.get(name, "") for name in self.layout.header] for row in self.layout.examples]


def sheet_prefix(number: int) -> str:
    return f"sheet{number}:"


def columns_form(header: Sequence[str], columns: Mapping[str, str], has_header: bool, prefix: str = "") -> ColumnsForm:
    selected = {role: name for role, name in columns.items() if name in header}
    fields = [ColumnField(role, label, selected.get(role, "")) for role, label in role_names().items() if header]
    return ColumnsForm(prefix, header, has_header, fields)


def sheet_forms(sheets: Sequence[SheetLayout]) -> list[SheetForm]:
    forms = []
    for number, sheet in enumerate(_most_relevant(sheets), 1):
        columns = columns_form(sheet.header, sheet.columns, sheet.has_header, sheet_prefix(number))
        alike = [other.name for other in sheets if other is not sheet and sheet.header and other.header == sheet.header]
        forms.append(SheetForm(sheet, columns, alike))
    return forms


def _most_relevant(sheets: Sequence[SheetLayout]) -> list[SheetLayout]:
    """Those that cannot be read, then one chosen sheet for each header, then the other chosen ones. In file order."""
    first_with_header = {tuple(sheet.header): sheet.name for sheet in reversed(sheets) if sheet.chosen}
    firsts = set(first_with_header.values())
    ranked = sorted(sheets, key=lambda sheet: (not sheet.failed, sheet.name not in firsts, not sheet.chosen))
    names = {sheet.name for sheet in ranked[:SHEETS_WITH_FIELDS]}
    return [sheet for sheet in sheets if sheet.name in names]
