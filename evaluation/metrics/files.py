"""Reads references and predictions row by row: tables, JSON, M2, or plain lines. No row is ever dropped."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import columns, cs2w, json_values, sheets, table
from corpus.formats.grid import is_blank
from corpus.text.characters import content, has_han
from corpus.text.decoding import check_size, decode
from corpus.text.records import MAX_ROWS, MAX_SENTENCE, check_text
from corpus.text.schemes import NO_LABEL, SHIPPED, Scheme, shipped
from evaluation.metrics import m2
from evaluation.metrics.maxmatch import Edit
from evaluation.metrics.scores import Gold, Output

ENGLISH = "english en english_text translation 英文 英语 英译 译文 英文翻译"
ROLES = {
    "prediction": "prediction predictions predicted predict pred hypothesis hyp system output 预测 预测结果 输出",
    "references": "references refs targets",
    "english": ENGLISH,
    **{role: columns.ROLES[role] for role in ("id", "document", "spoken_text", "written_text", "error_type")},
}
FURTHER_REFERENCE = re.compile(r"(?:writtentext|ref|reference|target|书面语|改写)\d+")
NUMBERED = re.compile(r"[\w.-]*\d\t", re.ASCII)
DECIMAL = re.compile(r"\d\.\d|\d%")
TABLES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True, slots=True)
class FileRow:
    number: int
    cells: Mapping[str, Any]  # by role
    more: Sequence[Any] = ()  # further references
    edits: Sequence[frozenset[Edit]] = field(default=())
    unread: Sequence[str] = ()  # the names of other columns with Chinese text

    @property
    def id(self) -> str:
        return str(self.cells.get("id", "")).strip()

    def text(self, role: str) -> str:
        return table.cell_text(self.cells.get(role), role, self.number)


def lines_in(file_name: str, data: bytes) -> list[FileRow]:
    check_size(len(data))
    suffix = PurePath(file_name).suffix.lower()
    if suffix in TABLES:
        return [
            _line(*row) for row in sheets.named_rows(file_name, data, lambda names: len(columns.find(names, ROLES)))
        ]
    text = decode(data) if data else ""
    if text.count("\n") > MAX_ROWS:
        raise Refusal(_("The file has over {limit:,} lines. Split it.", limit=MAX_ROWS))
    if m2.SIGNATURE.match(text) and "|||" in text:
        return [_m2_line(n, block) for n, block in enumerate(m2.read(text), 1)]
    if suffix in (".json", ".jsonl") or re.match(r'\s*\[?\s*\{\s*"', text):
        return [
            _line(v.line, v.data if isinstance(v.data, dict) else {"output": v.data}) for v in json_values.values(text)
        ]
    plain = text.removesuffix("\n").split("\n") if text else []
    if text.strip() and all(NUMBERED.match(line) for line in plain if line.strip()):
        return [_numbered(n, line.split("\t")) for n, line in enumerate(plain, 1)]
    return [FileRow(n, {"written_text": check_text(line, MAX_SENTENCE, n)}) for n, line in enumerate(plain, 1)]


def _m2_line(number: int, block: m2.Block) -> FileRow:
    texts, edits = zip(*block.targets(), strict=True)
    return FileRow(number, {"spoken_text": block.source, "references": list(dict.fromkeys(texts))}, edits=edits)


def _numbered(number: int, cells: list[str]) -> FileRow:
    """An id and a text; or as ChERRANT has it: an id, the source, and one rewrite or more."""
    if len(cells) < 3:
        return FileRow(number, dict(zip(("id", "written_text")[-len(cells) :], cells, strict=True)))
    return FileRow(number, dict(zip(("id", "spoken_text", "written_text"), cells, strict=False)), cells[3:])


def _line(number: int, row: dict[str, Any]) -> FileRow:
    cells = {role: row[key] for role, key in columns.find(row, ROLES).items()}
    if cs2w.fits(row) and (answer := cs2w.read([(number, row)]).records[0].answer):
        cells["error_type"] = [applied.code for applied in answer.labels]
    more = {key: value for key, value in row.items() if FURTHER_REFERENCE.fullmatch(columns.plain_key(key))}
    known = {*more, *columns.find(row, ROLES).values(), *columns.find(row).values()}
    unread = [key for key, value in row.items() if key not in known and isinstance(value, str) and has_han(value)]
    return FileRow(number, cells, list(more.values()), unread=unread)


def golds_of(lines: Sequence[FileRow], scheme: Scheme | None = None) -> list[Gold]:
    golds = []
    for line in lines:
        given = line.cells.get("references", line.cells.get("written_text"))
        references = [
            table.cell_text(one, "written_text", line.number)
            for one in (*(given if isinstance(given, list) else [given]), *line.more)
        ]
        references = references if line.edits else [one for one in references if one]
        if not references and set(line.cells) == {"written_text"}:
            continue  # an empty line between plain ones
        if not references:
            raise Refusal(_("The row has no reference, in a column such as “written_text”."), line.number)
        golds.append(
            Gold(line.text("spoken_text") or None, references, _labels(line, scheme), line.edits or None, line.id)
        )
    if not golds:
        raise Refusal(_("The file is empty."))
    # An export writes "no labels given" as it writes "no errors".
    return golds if any(gold.labels for gold in golds) else [replace(gold, labels=None) for gold in golds]


def in_step(lines: Sequence[FileRow], wanted: int) -> Sequence[FileRow]:
    """Empty lines are failures, unless the file has just the right number of rows without them."""
    filled = [line for line in lines if not all(map(is_blank, line.cells.values()))]
    if len(lines) > wanted and (not filled or filled[-1].number <= lines[wanted - 1].number):
        return lines[:wanted]
    if wanted not in (len(lines), len(filled)):
        counts = _("It has {n:,} rows, and there are {wanted:,} references.", n=len(lines), wanted=wanted)
        hint = _("A table's first row is its header, and its empty rows do not count.")
        raise Refusal(f"{counts} {hint}" if len(lines) == wanted - 1 else counts)
    return lines if len(lines) == wanted else filled


def outputs_of(lines: Sequence[FileRow], golds: Sequence[Gold], scheme: Scheme | None = None) -> list[Output]:
    lines = in_step(lines, len(golds))
    present = {role for line in lines for role in line.cells}
    if not (
        role := next((r for r in ("prediction", "written_text", "references", "spoken_text") if r in present), None)
    ):
        raise Refusal(_("No “{name}” column was found among: {found}.", name="written_text", found=", ".join(present)))
    outputs = []
    same_ids = sorted(line.id for line in lines) == sorted(gold.id for gold in golds)
    for line, gold in zip(lines, golds, strict=True):
        spoken = line.text("spoken_text") if role != "spoken_text" else ""
        if (same_ids and line.id != gold.id) or (spoken and gold.spoken and content(spoken) != content(gold.spoken)):
            raise Refusal(
                _(
                    "This row is about another sentence than “{text}”. Keep the order.",
                    text=excerpt(gold.spoken or gold.references[0]),
                ),
                line.number,
            )
        if isinstance(given := line.cells.get(role), list):
            line = replace(line, cells={**line.cells, role: given[0] if given else ""})
        outputs.append(Output(line.text(role), _labels(line, scheme), line.edits[0] if line.edits else None))
    # The test file with a column added, under a name that says nothing here.
    unread = dict.fromkeys(name for line in lines for name in line.unread)
    are_given = all(
        content(o.text) in map(content, (g.spoken or "", *g.references)) for o, g in zip(outputs, golds, strict=True)
    )
    if unread and role != "prediction" and are_given:
        raise Refusal(
            _("Which column has the predictions: {names}? Name it “prediction”.", names=excerpt(", ".join(unread), 200))
        )
    return outputs


def _labels(line: FileRow, scheme: Scheme | None) -> frozenset[str] | None:
    """Outside a project, a label's name is read as its code where a shipped scheme has it."""
    if (given := line.cells.get("error_type")) is None:
        return None
    codes: set[str] = set()
    for label in given if isinstance(given, list) else [given]:
        typed = table.label_text(label, line.number)
        try:
            codes.update(scheme.parse(typed) if scheme else _any_codes(typed))
        except Refusal as refusal:
            raise Refusal(str(refusal), line.number) from refusal
    return frozenset(codes)


def _any_codes(typed: str) -> list[str]:
    for name in SHIPPED:
        with suppress(Refusal):
            return shipped(name).parse(typed)
    if NO_LABEL.fullmatch(typed):
        return []
    if DECIMAL.search(typed):
        raise Refusal(_("“{text}” is no list of labels. Write them as in 1、4.", text=excerpt(typed)))
    return re.findall(r"[\w-]+", typed.casefold())
