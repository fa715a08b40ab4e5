"""The sample's interviews, which are model-written. Their speakers do not exist.

`samples/details.csv` lists them. In an interview's table, the speaker is Q or A, and `labels` holds a digit for each
label of the good rewrite. `mistake` makes the draft from that rewrite, as in 不让→让, and `variant` makes another
acceptable one. `draft_labels` is empty where the draft's labels are right, and 0 where it has none.
"""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from corpus.formats.containers import File
from corpus.text.records import Answer, AppliedLabel

SAMPLES = Path(__file__).parent / "samples"
MARK = "（模型编写）"
# The card of every release lists its documents' licences.
LICENCE = "Sample only: model-written interviews, simulated reviewers. 仅为样例：访谈由模型编写，审校是模拟的。"


@dataclass(frozen=True, slots=True)
class Line:
    by_subject: bool
    spoken_text: str
    good: Answer
    draft: Answer
    variant_text: str
    mistake: tuple[str, str] | None  # the good words, and the draft's


@dataclass(frozen=True, slots=True)
class Interview:
    title: str
    path: Path
    subject: str
    details: dict[str, str]
    lines: list[Line]  # empty for raw subtitles

    @property
    def name(self) -> str:
        return f"{self.title}{MARK}"

    def rows(self) -> Iterator[dict[str, Any]]:
        for line in self.lines:
            yield {
                "document": self.name,
                "speaker": self.subject if line.by_subject else "采访者",
                "role": "subject" if line.by_subject else "interviewer",
                "spoken_text": line.spoken_text,
                "written_text": line.draft.written_text,
                "error_type": [label.code for label in line.draft.labels],
            }


def files() -> list[File]:
    """As a lab would upload them: one table of sentences with their drafts, and the subtitles."""
    interviews = by_title().values()
    table = "\n".join(json.dumps(row) for interview in interviews for row in interview.rows())
    subtitles = [File(raw.name + raw.path.suffix, raw.path.read_bytes) for raw in interviews if not raw.lines]
    return [File("model-written.jsonl", table.encode), *subtitles]


@cache
def by_title() -> dict[str, Interview]:
    interviews = {}
    for row in _rows(SAMPLES / "details.csv"):
        path = SAMPLES / row.pop("file")
        title = row.pop("document")
        subject = row.pop("subject")
        lines = [_line(cells) for cells in _rows(path)] if path.suffix == ".csv" else []
        interviews[title] = Interview(title, path, subject, row | {"licence": LICENCE}, lines)
    return interviews


def labelled(text: str, codes: str | set[str]) -> Answer:
    return Answer(text, tuple(AppliedLabel(code) for code in sorted(codes)))


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def _line(row: dict[str, str]) -> Line:
    written = row["written"]
    right, _arrow, wrong = row["mistake"].partition("→")
    usual, _arrow, other = row["variant"].partition("→")
    draft_codes = (row["draft_labels"] or row["labels"]).strip("0")
    return Line(
        by_subject=row["speaker"] == "A",
        spoken_text=row["spoken"],
        good=labelled(written, row["labels"]),
        draft=labelled(written.replace(right, wrong, 1), draft_codes),
        variant_text=written.replace(usual, other, 1),
        mistake=(right, wrong) if right else None,
    )
