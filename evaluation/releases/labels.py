"""The label scheme that a release was made with, whatever has been renamed, merged or retired since.

A release stores its labels without their definitions and examples. Those are free text, which the gate filters and an
erasure rewrites, so they are read from the project's labels, by id.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from corpus.models import Label
from corpus.text import schemes
from corpus.text.schemes import LabelSpec, Scheme
from evaluation.models import Release
from evaluation.models.releases import CARD_FILE

STORED_FIELDS = ("id", "code", "name_zh", "name_en", "parent", "edit", "retired", "merged_edits")
# A line of the card's section on labels: "- **code**: English name (Chinese name). Definition"
CARD_LABEL = re.compile(r"^- \*\*(\S+)\*\*: (.+?) \(((?:[^()\n]|\([^()\n]*\))+)\)\.(?: |$)", re.MULTILINE)
# The fields by which a label in a release's files is matched with one of the project's, the surest first.
MATCHING_FIELDS = ("name_zh", "name_en", "code")
_LABELS_JSON = TypeAdapter(list[LabelSpec])


def to_json(scheme: Scheme) -> list[dict[str, Any]]:
    """For the key "labels" of a release's report."""
    return [{name: getattr(label, name) for name in STORED_FIELDS} for label in scheme.labels]


def scheme_of(release: Release) -> Scheme:
    """Pass it through `gate.scheme` before its definitions or examples go anywhere."""
    project = release.project
    rows = list(project.labels.all())
    labels = _from_report(release) or _from_full_file(release, rows) or _from_card(release, rows)
    if not labels:  # its files are gone
        return project.scheme
    rows_by_id = {row.pk: row for row in rows}
    defined = tuple(_with_definitions(label, rows_by_id.get(label.id)) for label in labels)
    return Scheme(project.scheme_name, project.on_spans, defined)


def _with_definitions(label: LabelSpec, row: Label | None) -> LabelSpec:
    if row is None:
        return replace(label, definition_zh="", definition_en="", examples=())
    examples = tuple((spoken, written) for spoken, written in row.examples)
    return replace(label, definition_zh=row.definition_zh, definition_en=row.definition_en, examples=examples)


def _from_report(release: Release) -> list[LabelSpec]:
    return _LABELS_JSON.validate_python(release.report.get("labels", []))


def _from_full_file(release: Release, rows: Sequence[Label]) -> list[LabelSpec]:
    """For a release of storage format 1, which stored no labels."""
    path = release.folder / "full.jsonl"
    if not path.is_file():
        return []
    with path.open(encoding="utf-8", newline="\n") as lines:
        stored = json.loads(next(lines))["scheme"]
    return _with_ids(list(map(schemes.read_label, stored["labels"])), rows)


def _from_card(release: Release, rows: Sequence[Label]) -> list[LabelSpec]:
    """The card has only codes and names, so groups and kinds of edit are taken from the project."""
    path = release.folder / CARD_FILE
    if not path.is_file():
        return []
    rows_by_id = {row.pk: row for row in rows}
    labels: dict[str, LabelSpec] = {}
    for label in _with_ids(_parse_card(path.read_text("utf-8")), rows):
        if row := rows_by_id.get(label.id):
            label = replace(label, edit=row.edit)
            if group := rows_by_id.get(row.parent_id or 0):
                labels.setdefault(group.code, LabelSpec(group.code, group.name_zh, group.name_en, id=group.pk))
                label = replace(label, parent=group.code)
        labels[label.code] = label
    return list(labels.values())


def _parse_card(card: str) -> list[LabelSpec]:
    _before, _heading, rest = card.partition("\n## Labels\n")
    section, _next_heading, _after = rest.partition("\n## ")
    labels = []
    for parts in CARD_LABEL.findall(section):
        code, name_en, name_zh = map(_unescape_markdown, parts)
        labels.append(LabelSpec(code, name_zh, name_en))
    return labels


def _unescape_markdown(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def _with_ids(labels: Sequence[LabelSpec], rows: Sequence[Label]) -> list[LabelSpec]:
    """A label whose code and names have all changed keeps the id 0."""
    ids_by_code: dict[str, int] = {}
    for field in MATCHING_FIELDS:
        # Reversed, so that the first of several rows with the same name wins.
        unmatched = {getattr(row, field): row.pk for row in reversed(rows) if row.pk not in ids_by_code.values()}
        for label in labels:
            if pk := unmatched.get(getattr(label, field)):
                ids_by_code.setdefault(label.code, pk)
    return [replace(label, id=ids_by_code.get(label.code, 0)) for label in labels]
