"""The formats of a release. Each writer takes one document's records at a time, and loads a large
library only if it is chosen."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from django.utils.translation import gettext_lazy

from corpus.formats import coas2w, cs2w, delimited, full, srt_vtt
from corpus.formats.json_values import json_line
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import Record
from corpus.text.schemes import Scheme
from evaluation.releases import features
from llm_jobs.text.prompts import PromptBuilder

# A file of the full format ends with the document that takes it past this, so that each can be imported again.
FULL_FILE_BYTES = 50 * 1024 * 1024
LONGEST_FILE_STEM = 60
RESERVED_STEM = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)
COLUMNS = {"id": 8, "document": 18, "split": 7, "speaker": 10, "start_ms": 10, "end_ms": 10}
COLUMNS |= {"spoken_text": 50, "written_text": 50, "error_type": 12, "spans": 30, "context": 80}


@dataclass
class Setting:
    folder: Path
    scheme: Scheme
    splits: Sequence[str]
    extras: Sequence[str]  # the names of the other columns that were imported
    builder: PromptBuilder
    open_files: ExitStack
    # What a format could not hold, by reason: the id of each record, once for each thing lost.
    lost: dict[str, list[Any]] = field(default_factory=dict)


class Writer:
    title: Any
    whole = False  # it takes every sentence, not only the released finals

    def __init__(self, setting: Setting) -> None:
        self.setting, self.scheme = setting, setting.scheme
        self.counts: Counter[str] = Counter()  # records, by file name

    def add(self, facts: DocumentInfo, records: Sequence[Record]) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        pass

    def open(self, name: str, encoding: str = "utf-8") -> TextIO:
        self.counts[name] = 0
        return self.setting.open_files.enter_context(
            (self.setting.folder / name).open("w", encoding=encoding, newline="")
        )

    def lose(self, reason: str, ids: Iterable[Any]) -> None:
        for one in ids:
            self.setting.lost.setdefault(reason, []).append(one)


class BySplit(Writer):
    suffix: str
    encoding = "utf-8"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.files = {split: self.open(split + self.suffix, self.encoding) for split in setting.splits}

    def add(self, facts: DocumentInfo, records: Sequence[Record]) -> None:
        for record in records:
            self.files[record.split].write(self.text(record))
            self.counts[record.split + self.suffix] += 1

    def text(self, record: Record) -> str:
        raise NotImplementedError


class Loadable(Writer):
    """JSON that Hugging Face `datasets` loads."""

    shape: features.Shape = None

    def line(self, row: dict[str, Any]) -> str:
        self.shape = features.widened(self.shape, row)
        return json_line(row)


class Array(BySplit, Loadable):
    def text(self, record: Record) -> str:
        return (",\n" if self.counts[record.split + self.suffix] else "[\n") + self.line(self.row(record))[:-1]

    def row(self, record: Record) -> dict[str, Any]:
        raise NotImplementedError

    def finish(self) -> None:
        for split, file in self.files.items():
            file.write("\n]\n" if self.counts[split + self.suffix] else "[]\n")


class Coas2w(Array):
    title, suffix = gettext_lazy("COAS2W JSON"), ".json"

    def row(self, record: Record) -> dict[str, Any]:
        return coas2w.row(record, self.scheme)


class Cs2w(BySplit, Loadable):
    title, suffix = gettext_lazy("CS2W JSON Lines"), ".jsonl"

    def text(self, record: Record) -> str:
        row, lost = cs2w.row(record, self.scheme)
        self.lose("spans", [record.id] * len(lost))
        return self.line(row)


class Chat(BySplit, Loadable):
    title, suffix = gettext_lazy("Chat messages, for fine-tuning"), ".chat.jsonl"

    def text(self, record: Record) -> str:
        assert record.window and record.answer
        return self.line({"messages": self.setting.builder.lesson(record.window, record.answer)})


class Alpaca(Array):
    title, suffix = gettext_lazy("Alpaca, for fine-tuning"), ".alpaca.json"

    def row(self, record: Record) -> dict[str, Any]:
        assert record.window and record.answer
        texts = (message["content"] for message in self.setting.builder.lesson(record.window, record.answer))
        return dict(zip(("instruction", "input", "output"), texts, strict=True))


class M2(BySplit):
    title, suffix = gettext_lazy("M2 edits"), ".m2"

    def text(self, record: Record) -> str:
        from evaluation.metrics import m2  # noqa: PLC0415

        assert record.answer
        return m2.block(record.spoken_text, record.answer.written_text)


class Full(Loadable):
    title, whole = gettext_lazy("Full JSON Lines, with every review"), True
    file: TextIO | None = None

    def add(self, facts: DocumentInfo, records: Sequence[Record]) -> None:
        if opens := self.file is None or self.file.tell() > FULL_FILE_BYTES:
            self.name = f"full-{len(self.counts) + 1}.jsonl" if self.counts else "full.jsonl"
            self.file = self.open(self.name)
        assert self.file
        self.file.writelines(map(self.line, full.rows(facts, records, self.scheme, opens)))
        self.counts[self.name] += len(records)


def _header(setting: Setting) -> list[str]:
    own = [name for name in COLUMNS if name != "spans" or setting.scheme.on_spans]
    return [*own, *(f"{name} (imported)" if name in own else name for name in setting.extras)]


def _cells(record: Record, setting: Setting) -> list[Any]:
    assert record.answer
    labels = record.answer.labels
    spans = (
        [[[applied.start, applied.end, applied.code] for applied in labels if applied.start is not None]]
        if setting.scheme.on_spans
        else []
    )
    # A comma would let a spreadsheet take 1,4 for a number.
    codes = "、".join(map(str, setting.scheme.error_type(labels)))
    cells = [
        record.id,
        record.document,
        record.split,
        record.speaker,
        record.start_ms,
        record.end_ms,
        record.spoken_text,
    ]
    cells += [record.answer.written_text, codes, *spans, record.context, *map(record.extra.get, setting.extras)]  # type: ignore[list-item]
    return [json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict | bool) else cell for cell in cells]


class Csv(BySplit):
    title, suffix, encoding = gettext_lazy("CSV"), ".csv", "utf-8-sig"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        for file in self.files.values():
            file.write(delimited.lines([_header(setting)]))

    def text(self, record: Record) -> str:
        return delimited.lines([_cells(record, self.setting)])


class Xlsx(Writer):
    title = gettext_lazy("Excel workbook")

    def __init__(self, setting: Setting) -> None:
        from corpus.formats import xlsx  # noqa: PLC0415

        super().__init__(setting)
        self.book = xlsx.Book(header := _header(setting), [COLUMNS.get(name, 16) for name in header])

    def add(self, facts: DocumentInfo, records: Sequence[Record]) -> None:
        for record in records:
            before = self.book.cut
            self.book.add(_cells(record, self.setting))
            self.lose("cells", [record.id] * (self.book.cut - before))

    def finish(self) -> None:
        self.book.save(self.setting.folder / "corpus.xlsx")
        self.counts["corpus.xlsx"] = self.book.rows


class ByDocument(Writer):
    whole = True
    suffix: str

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.stems: set[str] = set()

    def path_for(self, facts: DocumentInfo, records: int) -> Path:
        """Under a name that every system can store, and that no other document's differs from only in case."""
        stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]|^[\s.]+', "_", facts.name)[:LONGEST_FILE_STEM].rstrip(". ") or "_"
        stem = f"_{stem}" if RESERVED_STEM.fullmatch(stem) else stem
        stem = next(own for n in count(1) if (own := f"{stem} ({n})" if n > 1 else stem).casefold() not in self.stems)
        self.stems.add(stem.casefold())
        self.counts[name := f"documents/{stem}{self.suffix}"] = records
        (self.setting.folder / "documents").mkdir(exist_ok=True)
        return self.setting.folder / name


class Docx(ByDocument):
    title, suffix = gettext_lazy("Each document's written text, for Word"), ".docx"

    def add(self, facts: DocumentInfo, records: Sequence[Record]) -> None:
        from corpus.formats import word  # noqa: PLC0415

        word.write(self.path_for(facts, len(records)), facts.name, records, facts.standalone)


class Srt(ByDocument):
    title, suffix = gettext_lazy("Each document's written text, as SRT subtitles"), ".srt"

    def add(self, facts: DocumentInfo, records: Sequence[Record]) -> None:
        self.lose("times", (record.id for record in records if record.start_ms is None))
        if timed := sum(record.start_ms is not None for record in records):
            self.path_for(facts, timed).write_text(srt_vtt.write_srt(records), encoding="utf-8", newline="")


FORMATS: dict[str, type[Writer]] = {
    "coas2w": Coas2w,
    "cs2w": Cs2w,
    "full": Full,
    "chat": Chat,
    "alpaca": Alpaca,
    "m2": M2,
    "xlsx": Xlsx,
    "csv": Csv,
    "docx": Docx,
    "srt": Srt,
}
DEFAULT_FORMAT = "coas2w"
