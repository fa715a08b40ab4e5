"""The label scheme that a release was made with, whatever has been renamed, merged or retired since.

A release stores its labels without their definitions and examples. Those are free text, which the gate screens and an
erasure rewrites, so they are read from the project's labels, by id.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from corpus.models import Label
from corpus.text import schemes
from corpus.text.schemes import LabelSpec, Scheme
from evaluation.models import Release
from evaluation.models.releases import CARD_FILE

STORED_FIELDS = ("id", "code", "name_zh", "name_en", "parent", "edit", "retired")
CARD_LABEL = re.compile(r"^- \*\*(\S+)\*\*: (.+?) \(((?:[^()\n]|\([^()\n]*\))+)\)\.(?: |$)", re.MULTILINE)
# What shows that a label in a release's files is one of the project's, the surest sign first.
SIGNS: tuple[Callable[[LabelSpec | Label], str], ...] = (
    lambda label: label.name_zh,
    lambda label: label.name_en,
    lambda label: label.code,
)


def to_json(scheme: Scheme) -> list[dict[str, Any]]:
    """For the key "labels" of a release's report."""
    return [{name: getattr(label, name) for name in STORED_FIELDS} for label in scheme.labels]


def scheme_of(release: Release) -> Scheme:
    """Pass it through `gate.scheme` before its definitions or examples go anywhere."""
    project = release.project
    rows = {row.pk: row for row in project.labels.all()}
    labels = [LabelSpec(**stored) for stored in release.report.get("labels", ())]
    labels = labels or _from_full_file(release, list(rows.values())) or _from_card(release, list(rows.values()))
    if not labels:  # its files are gone
        return project.scheme
    return Scheme(project.scheme_name, project.on_spans, tuple(_defined(label, rows.get(label.id)) for label in labels))


def _defined(label: LabelSpec, row: Label | None) -> LabelSpec:
    if row is None:
        return replace(label, definition_zh="", definition_en="", examples=())
    examples = tuple((spoken, written) for spoken, written in row.examples)
    return replace(label, definition_zh=row.definition_zh, definition_en=row.definition_en, examples=examples)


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
    section = path.read_text("utf-8").partition("\n## Labels\n")[2].partition("\n## ")[0]
    listed = [[re.sub(r"\\(.)", r"\1", part) for part in line] for line in CARD_LABEL.findall(section)]
    rows_by_id = {row.pk: row for row in rows}
    labels: dict[str, LabelSpec] = {}
    for label in _with_ids([LabelSpec(code, name_zh, name_en) for code, name_en, name_zh in listed], rows):
        row = rows_by_id.get(label.id)
        group = rows_by_id.get(row.parent_id or 0) if row else None
        if group:
            labels.setdefault(group.code, LabelSpec(group.code, group.name_zh, group.name_en, id=group.pk))
        labels[label.code] = replace(label, edit=row.edit if row else "", parent=group.code if group else "")
    return list(labels.values())


def _with_ids(labels: Sequence[LabelSpec], rows: Sequence[Label]) -> list[LabelSpec]:
    """A label whose code and names have all changed keeps the id 0."""
    ids: dict[str, int] = {}
    for sign in SIGNS:
        free = {sign(row): row.pk for row in reversed(rows) if row.pk not in ids.values()}
        ids |= {label.code: free[sign(label)] for label in labels if label.code not in ids and sign(label) in free}
    return [replace(label, id=ids.get(label.code, 0)) for label in labels]
