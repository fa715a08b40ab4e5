"""The base classes of a release's writers.

A writer gets one document at a time, so that a release of any size fits in memory. One that needs a large library
imports it only when it is used.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from corpus.formats.datasets.json_values import json_line
from corpus.text.glossary import Term
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import Identifier, Record
from corpus.text.schemes import Scheme
from evaluation.releases import features
from evaluation.releases.contents import ReleaseDocument
from evaluation.statistics.snapshot import SentenceSnapshot
from llm_jobs.text.prompts import PromptBuilder


@dataclass
class WriterContext:
    """What all the writers of one release share."""

    folder: Path
    scheme: Scheme
    splits: Sequence[str]
    imported_columns: Sequence[str]  # the names of the other columns that sentences were imported with
    prompt_builder: PromptBuilder
    open_files: ExitStack
    glossary: Sequence[Term] = ()  # only where the full format is written
    most_references: int = 1  # that one record has
    # What the formats could not hold, by reason: a record's id, once for each thing lost.
    lost: dict[str, list[Identifier | None]] = field(default_factory=dict)


class Writer:
    title: Any  # a lazy translation
    # What this format cannot hold: each reason that it passes to `note_loss`, with its lazily translated description.
    losses: Mapping[str, Any] = {}
    # Imported columns may quote other documents, so they are searched whenever some text is withheld or erased.
    writes_imported_columns = False

    def __init__(self, context: WriterContext) -> None:
        self.context = context
        self.scheme = context.scheme
        self.record_counts: Counter[str] = Counter()  # by file name; a file belongs to the release if it is here

    def select(self, document: ReleaseDocument) -> list[SentenceSnapshot]:
        """The sentences that this format holds."""
        return document.released

    def add(self, info: DocumentInfo, records: Sequence[Record]) -> None:
        """Writes one document's selected sentences. It is not called where there are none."""
        raise NotImplementedError

    def finish(self) -> None:
        """Called after the last document, while the files are still open."""

    @classmethod
    def free_text_in(cls, path: Path) -> str:
        """The prompt or label definitions that one of this format's files holds. They too may quote other documents."""
        return ""

    def open(self, name: str, encoding: str = "utf-8") -> TextIO:
        self.record_counts[name] = 0
        file = (self.context.folder / name).open("w", encoding=encoding, newline="")
        return self.context.open_files.enter_context(file)

    def note_loss(self, reason: str, record: Record) -> None:
        self.context.lost.setdefault(reason, []).append(record.id)


class SplitWriter(Writer):
    """One text file for each split, such as train.csv and test.csv."""

    suffix: str
    encoding = "utf-8"

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        self.files = {split: self.open(split + self.suffix, self.encoding) for split in context.splits}

    def add(self, info: DocumentInfo, records: Sequence[Record]) -> None:
        for record in records:
            self.files[record.split].write(self.text(record))
            self.record_counts[record.split + self.suffix] += 1

    def text(self, record: Record) -> str:
        raise NotImplementedError


class JsonWriter(Writer):
    """JSON that Hugging Face `datasets` loads. It learns the types of its columns for the dataset card."""

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        self.shape_finder = features.ShapeFinder()

    def line(self, row: dict[str, Any]) -> str:
        self.shape_finder.add(row)
        return json_line(row)


class JsonArrayWriter(SplitWriter, JsonWriter):
    """One JSON array for each split, with a record on each line."""

    def row(self, record: Record) -> dict[str, Any]:
        raise NotImplementedError

    def text(self, record: Record) -> str:
        separator = ",\n" if self.record_counts[record.split + self.suffix] else "[\n"
        return separator + self.line(self.row(record)).removesuffix("\n")

    def finish(self) -> None:
        for split, file in self.files.items():
            file.write("\n]\n" if self.record_counts[split + self.suffix] else "[]\n")


def first_json_record(path: Path) -> str:
    """As text, since a file that was changed in the data folder may no longer parse."""
    with path.open(encoding="utf-8", errors="replace") as lines:
        return next((line for line in lines if line.startswith("{")), "")
