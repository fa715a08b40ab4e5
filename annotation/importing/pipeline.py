"""Importing a batch of files: `planned` says what would happen to each, and `import_files` does it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryFile
from types import MappingProxyType
from typing import NamedTuple

from django.conf import settings

from annotation.importing import (
    storing,
)
from annotation.importing.batch_parser import BatchParser
from annotation.importing.batch_reader import BatchReader, Chooser, default_choices
from annotation.importing.early_edits import EditsByKey
from annotation.importing.file_groups import FileGroup, Planner
from annotation.importing.reports import ATTACHED, DUPLICATE, FAILED, NEW, PASSED_OVER, STARTED, Report
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.base.spool import Spool
from corpus.formats import split_from_name
from corpus.formats.containers import File
from corpus.models import Document, Project, Sentence, User
from corpus.projects import glossaries
from corpus.projects.projects import adopt_scheme

__all__ = [
    "ATTACHED",
    "DUPLICATE",
    "FAILED",
    "NEW",
    "PASSED_OVER",
    "READING",
    "STARTED",
    "STORING",
    "FileGroup",
    "OnProgress",
    "Progress",
    "Report",
    "ignore_progress",
    "import_files",
    "planned",
]

# The stages of an import.
READING = "reading"
STORING = "storing"

ANALYSE_FROM_SENTENCES = 500
NO_EDITS: EditsByKey = MappingProxyType({})


class Progress(NamedTuple):
    stage: str
    done: float  # files, counting the written share of those that are being stored
    total: int


OnProgress = Callable[[Progress], None]  # it is called outside the import's transactions


def ignore_progress(_progress: Progress) -> None:
    pass


def import_files(
    project: Project,
    files: Iterable[File],
    as_final: bool = False,
    user: User | None = None,
    choose: Chooser = default_choices,
    edits: EditsByKey = NO_EDITS,
    on_progress: OnProgress = ignore_progress,
) -> list[Report]:
    storing.remove_abandoned()
    with _planned_rounds(project, files, choose, edits, on_progress) as (reports, rounds):
        file_count = sum(report.status == NEW for report in reports)
        importer = _Importer(
            project, as_final, user, edits, lambda done: on_progress(Progress(STORING, done, file_count))
        )
        importer.on_done(0)
        for groups in rounds:
            importer.store(groups)
        importer.analyse()
    return reports


class _Importer:
    """Stores an import's rounds, and puts the outcome in their reports."""

    def __init__(
        self, project: Project, as_final: bool, user: User | None, edits: EditsByKey, on_done: Callable[[float], None]
    ) -> None:
        self.project = project
        self.as_final = as_final
        self.user = user
        self.edits = edits
        self.on_done = on_done
        self.files_done = 0
        self.scheme_adopted = False
        self.sentences_analysed = 0
        self.sentences_unanalysed = 0

    def store(self, groups: Sequence[FileGroup]) -> None:
        # Text that many transcripts share is not withheld as a copy, so that search must not see later files.
        if len(groups) == 1 or storing.withholds_anything(self.project) or not self._store_together(groups):
            for group in groups:
                self._store_alone(group)
        # Only when the import has doubled, since this takes long in a large database.
        if self.sentences_unanalysed >= self.sentences_analysed:
            self.analyse()

    def analyse(self) -> None:
        if self.sentences_unanalysed >= ANALYSE_FROM_SENTENCES:
            storing.analyse_tables()
            self.sentences_analysed += self.sentences_unanalysed
            self.sentences_unanalysed = 0

    def _store_together(self, groups: Sequence[FileGroup]) -> bool:
        """Returns False if nothing was stored because of one of them."""
        try:
            self._store(groups)
        except storing.Cancelled as cancelled:
            for group in groups:
                group.reject(FAILED, str(cancelled))
        except (storing.AlreadyImported, Refusal):
            return False
        return True

    def _store_alone(self, group: FileGroup) -> None:
        try:
            if group.scheme_to_adopt and not self.scheme_adopted:
                adopt_scheme(self.project, group.scheme_to_adopt)
                self.scheme_adopted = True
            self._store([group])
        except storing.AlreadyImported:
            group.reject(DUPLICATE, _("Another import has just stored the same content, so nothing was added."))
        except Refusal as refusal:
            group.reject(FAILED, str(refusal))

    def _store(self, groups: Sequence[FileGroup]) -> None:
        batches = [
            storing.NewBatch(group.documents, {index: self.edits[key] for index, key in group.edit_keys.items()})
            for group in groups
        ]
        file_count = sum(len(group.reports) for group in groups)
        stored_batches = storing.store(
            self.project,
            batches,
            self.as_final,
            self.user,
            lambda share: self.on_done(self.files_done + share * file_count),
        )
        self.files_done += file_count
        self.on_done(self.files_done)
        for group, stored in zip(groups, stored_batches, strict=True):
            self.sentences_unanalysed += sum(document.size for document, _new in stored.created)
            _add_glossary(self.project, group)
            _describe_outcome(group, stored)


def _describe_outcome(group: FileGroup, stored: storing.StoredBatch) -> None:
    for report in group.reports:
        report.batch = stored.batch.pk
    first_notes = group.reports[0].notes
    if stored.withheld_copies:
        first_notes.append(_("Sentences that copy withheld text, and are withheld too: {n}.", n=stored.withheld_copies))
    if stored.sent_back:
        first_notes.append(_("Sentences that return for review because they were edited: {n}.", n=stored.sent_back))


def _add_glossary(project: Project, group: FileGroup) -> None:
    """The project's own entries stay as they are. The documents are stored, so a full glossary is only a note."""
    if not group.glossary:
        return
    try:
        glossaries.add(project, group.glossary, glossaries.KEEP)
    except Refusal as refusal:
        group.reports[0].notes.append(_("Its glossary was not added. {reason}", reason=refusal))


@contextmanager
def planned(
    project: Project, files: Iterable[File], choose: Chooser = default_choices, edits: EditsByKey = NO_EDITS
) -> Iterator[tuple[list[Report], Iterator[FileGroup]]]:
    """A report on each file, and the documents that would be stored. Stores nothing.

    Only a few thousand sentences, or one large group, are in memory at a time. A group's reports are complete once it
    has been yielded.
    """
    with _planned_rounds(project, files, choose, edits, ignore_progress) as (reports, rounds):
        yield reports, chain.from_iterable(rounds)


@contextmanager
def _planned_rounds(
    project: Project, files: Iterable[File], choose: Chooser, edits: EditsByKey, on_progress: OnProgress
) -> Iterator[tuple[list[Report], Iterator[list[FileGroup]]]]:
    files = list(files)
    reader = BatchReader(files, choose, _earlier_splits(project, files))
    taken_names = set(Document.objects.of(project).values_list("name", flat=True))
    with TemporaryFile(dir=settings.HOME) as disk:
        parser = BatchParser(project, reader, Spool(disk), project_is_empty=not taken_names)
        reports: list[Report] = []
        for file in reader.files:
            on_progress(Progress(READING, len(reports), len(reader.files)))
            reports.append(parser.parse(file))
        yield reports, Planner(project, taken_names, edits).rounds(parser.parsed_files)


def _earlier_splits(project: Project, files: Sequence[File]) -> Iterable[str]:
    """The splits that earlier imports gave. They matter only if a file's name suggests a split."""
    if not any(split_from_name.of_path(file.name) for file in files):
        return ()
    sentences = Sentence.unfiltered.filter(document__project=project, split_given=True)
    return sentences.values_list("split", flat=True).distinct()
