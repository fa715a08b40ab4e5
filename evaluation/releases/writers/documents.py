"""Formats for reading, with one file for each document: Word and SRT subtitles."""

import re
from collections.abc import Sequence
from pathlib import Path

from django.utils.translation import gettext_lazy

from corpus.formats.subtitles import srt_vtt
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import Record
from evaluation.releases.contents import ReleaseDocument
from evaluation.releases.writers.base import Writer, WriterContext
from evaluation.statistics.snapshot import SentenceSnapshot

MAX_STEM_LENGTH = 60
UNSAFE_IN_FILE_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[\s.]+')
RESERVED_ON_WINDOWS = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)


class DocumentWriter(Writer):
    suffix: str

    def __init__(self, context: WriterContext) -> None:
        super().__init__(context)
        self._taken_stems: set[str] = set()

    def select(self, document: ReleaseDocument) -> list[SentenceSnapshot]:
        """The running text of a document that has finals: with an interviewer's part, and without mere fillers."""
        if not document.released:
            return []
        return [
            sentence
            for sentence in document.stored.sentences
            if sentence.exclusion_reason != "filler" and not sentence.sensitive
        ]

    def new_file(self, info: DocumentInfo, record_count: int) -> Path:
        """Adds a document's file to the release, and returns where to write it."""
        name = f"documents/{self._take_stem(info.name)}{self.suffix}"
        self.record_counts[name] = record_count
        path = self.context.folder / name
        path.parent.mkdir(exist_ok=True)
        return path

    def _take_stem(self, document_name: str) -> str:
        """Numbered where it is taken, whatever its case, since some file systems ignore case."""
        stem = plain_stem = _portable_stem(document_name)
        number = 1
        while stem.casefold() in self._taken_stems:
            number += 1
            stem = f"{plain_stem} ({number})"
        self._taken_stems.add(stem.casefold())
        return stem


class DocxWriter(DocumentWriter):
    title = gettext_lazy("Each document's written text, for Word")
    suffix = ".docx"

    def add(self, info: DocumentInfo, records: Sequence[Record]) -> None:
        from corpus.formats.typed import word  # noqa: PLC0415

        word.write(self.new_file(info, len(records)), info.name, records, info.standalone)


class SrtWriter(DocumentWriter):
    title = gettext_lazy("Each document's written text, as SRT subtitles")
    suffix = ".srt"
    losses = {"times": gettext_lazy("Sentences without times, which SRT cannot hold")}

    def add(self, info: DocumentInfo, records: Sequence[Record]) -> None:
        untimed = [record for record in records if record.start_ms is None]
        for record in untimed:
            self.note_loss("times", record)
        if timed_count := len(records) - len(untimed):
            path = self.new_file(info, timed_count)
            path.write_text(srt_vtt.write_srt(records), encoding="utf-8", newline="")


def _portable_stem(document_name: str) -> str:
    """A file name, without its suffix, that every system can store."""
    stem = UNSAFE_IN_FILE_NAME.sub("_", document_name)[:MAX_STEM_LENGTH].rstrip(". ") or "_"
    return f"_{stem}" if RESERVED_ON_WINDOWS.fullmatch(stem) else stem
