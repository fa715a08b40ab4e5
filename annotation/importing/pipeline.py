"""Importing a batch of files: `planned` says what would happen to each, and `import_files` does it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from tempfile import TemporaryFile
from types import MappingProxyType
from typing import Annotated

from django.conf import settings
from pydantic import Field

from annotation.importing import (
    attach_reviews,
    early_edits,
    group_rows,
    notes,
    planned_speakers,
    relabelling,
    related_documents,
    speech_only,
    storing,
)
from annotation.importing.batch_reader import BatchReader, Chooser, default_choices
from annotation.importing.early_edits import EditsByKey
from annotation.importing.group_rows import DocumentPart, NewDocument
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _, short_list
from corpus.base.spool import Spool
from corpus.formats import split_from_name
from corpus.formats.containers import File, not_a_transcript
from corpus.formats.transcript import DetectedLayout, NeedsChoice, Transcript
from corpus.models import Document, Project, Sentence, Source, User
from corpus.projects import glossaries
from corpus.projects.projects import adopt_scheme
from corpus.text.glossary import Term
from corpus.text.schemes import Scheme

# The statuses of a file's report.
NEW = "new"
DUPLICATE = "duplicate"
FAILED = "failed"
PASSED_OVER = "passed_over"
STARTED = "started"  # audio or video, whose text a job is making
ATTACHED = "attached"  # a recording that came with its transcript

MAX_ANNOTATORS = 500
NO_EDITS: EditsByKey = MappingProxyType({})


@dataclass
class Report:
    """What becomes of one file. Its fields, or their aliases, are the keys in `Upload.report`."""

    name: str
    status: str = NEW
    message: str = ""
    format: str = ""
    notes: list[str] = field(default_factory=list)
    sentences: int = 0
    documents: int = 0
    rewrites: int = 0
    batch: int | None = None
    layout: Annotated[DetectedLayout | None, Field(alias="offer")] = None
    fingerprint: str = ""  # of its content, if that is one document
    # Of audio or video: the ids of its document, and of the job that makes or times that.
    document: int | None = None
    job: int | None = None


@dataclass(frozen=True, slots=True)
class ParsedFile:
    """A file that has been read, and has content that the project lacks."""

    report: Report
    file_keys: set[str]
    load_parts: Callable[[], list[DocumentPart]]
    scheme_to_adopt: Scheme | None
    glossary: Sequence[Term]


@dataclass
class FileGroup:
    """Files that share a file_id. They are stored together or not at all."""

    reports: list[Report]
    scheme_to_adopt: Scheme | None
    glossary: Sequence[Term]
    documents: list[NewDocument] = field(default_factory=list)
    editable: list[int] = field(default_factory=list)  # the indexes of those that do not merely add reviews
    edit_keys: dict[int, str] = field(default_factory=dict)  # by index, for those that have been edited

    def reject(self, status: str, message: str) -> None:
        for report in self.reports:
            report.status = status
            report.message = message
            report.notes = []


def import_files(
    project: Project,
    files: Iterable[File],
    as_final: bool = False,
    user: User | None = None,
    choose: Chooser = default_choices,
    edits: EditsByKey = NO_EDITS,
) -> list[Report]:
    storing.remove_abandoned()
    scheme_adopted = False
    with planned(project, files, choose, edits) as (reports, groups):
        for group in groups:
            try:
                if group.scheme_to_adopt and not scheme_adopted:
                    adopt_scheme(project, group.scheme_to_adopt)
                    scheme_adopted = True
                group_edits = {index: edits[key] for index, key in group.edit_keys.items()}
                stored = storing.store(project, group.documents, as_final, user, group_edits)
            except storing.AlreadyImported:
                group.reject(DUPLICATE, _("Another import has just stored the same content, so nothing was added."))
            except Refusal as refusal:
                group.reject(FAILED, str(refusal))
            else:
                for report in group.reports:
                    report.batch = stored.batch.pk
                _add_glossary(project, group)
                if stored.withheld_copies:
                    note = _("Sentences that copy withheld text, and are withheld too: {n}.", n=stored.withheld_copies)
                    group.reports[0].notes.append(note)
                if stored.sent_back:
                    note = _("Sentences that return for review because they were edited: {n}.", n=stored.sent_back)
                    group.reports[0].notes.append(note)
    return reports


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

    Only one group is in memory at a time. Its reports are complete once it has been yielded.
    """
    files = list(files)
    reader = BatchReader(files, choose, _earlier_splits(project, files))
    taken_names = set(Document.objects.of(project).values_list("name", flat=True))
    with TemporaryFile(dir=settings.HOME) as disk:
        parser = _BatchParser(project, reader, Spool(disk), project_is_empty=not taken_names)
        reports = [parser.parse(file) for file in reader.files]
        yield reports, _file_groups(project, parser.parsed_files, taken_names, edits)


def _earlier_splits(project: Project, files: Sequence[File]) -> Iterable[str]:
    """The splits that earlier imports gave. They matter only if a file's name suggests a split."""
    if not any(split_from_name.of_path(file.name) for file in files):
        return ()
    sentences = Sentence.unfiltered.filter(document__project=project, split_given=True)
    return sentences.values_list("split", flat=True).distinct()


class _BatchParser:
    """Parses a batch file by file, and collects the files with new content in `parsed_files`."""

    def __init__(
        self, project: Project, reader: BatchReader, spool: Spool[list[DocumentPart]], project_is_empty: bool
    ) -> None:
        self.project = project
        self.reader = reader
        self.spool = spool
        self.project_is_empty = project_is_empty
        self.parsed_files: list[ParsedFile] = []
        self.names_by_fingerprint: dict[str, str] = {}  # of the content that the project or an earlier file has

    def parse(self, file: File) -> Report:
        if not file.wanted:
            return Report(file.name, PASSED_OVER, not_a_transcript())
        report = Report(file.name)
        try:
            self._parse(file, report)
        except Refusal as refusal:
            report.status = FAILED
            report.message = str(refusal)
            if isinstance(refusal, NeedsChoice):
                report.layout = refusal.offer
        return report

    def _parse(self, file: File, report: Report) -> None:
        transcript = self.reader.transcript(file)
        report.layout = transcript.offer
        if earlier_file := self._imported_literally_from(file, transcript):
            report.format = transcript.format
            report.status = DUPLICATE
            report.message = _("Already there, from {file}. Nothing was added.", file=earlier_file)
            return
        scheme = self._current_scheme()
        is_first_content = self.project_is_empty and not self.parsed_files
        adopts_scheme = is_first_content and relabelling.brings_other_labels(transcript, scheme)
        if adopts_scheme and transcript.scheme:
            scheme = transcript.scheme
        transcript = relabelling.relabel(transcript, scheme)

        all_parts = group_rows.parts_of(file.name, self.reader.title(file), transcript)
        speech = speech_only.speech_of(transcript, all_parts, self.reader.choose(file.name).put_back)
        report.layout = replace(transcript.offer, non_speech=speech.findings)
        speech.require_some()
        if len(speech.parts) == 1:
            report.fingerprint = speech.parts[0].fingerprint
        parts = self._new_parts(speech.parts)
        report.format = transcript.format
        if not parts:
            earlier_name = self.names_by_fingerprint[speech.parts[0].fingerprint]
            report.status = DUPLICATE
            report.message = _("Already there, from {file}. Nothing was added.", file=earlier_name)
            return
        _describe_file(report, transcript, parts, duplicates=len(speech.parts) - len(parts))
        report.notes += speech.notes
        if adopts_scheme:
            report.notes.append(_("The project is empty, so it takes the file's labels."))
        if transcript.glossary:
            note = _("Its glossary's words are added, unless the project has them: {n}.", n=len(transcript.glossary))
            report.notes.append(note)

        self.names_by_fingerprint |= {part.fingerprint: report.name for part in parts}
        file_keys = {part.key for part in parts if part.key}
        scheme_to_adopt = None if scheme is self.project.scheme else scheme
        parsed = ParsedFile(report, file_keys, self._set_aside(parts), scheme_to_adopt, transcript.glossary)
        self.parsed_files.append(parsed)

    def _current_scheme(self) -> Scheme:
        """The project's, unless an earlier file of the batch brings the one that it will have."""
        if not self.parsed_files:
            return self.project.scheme
        return self.parsed_files[-1].scheme_to_adopt or self.project.scheme

    def _new_parts(self, parts: Sequence[DocumentPart]) -> list[DocumentPart]:
        """The parts that neither the project nor an earlier file of the batch has."""
        for fingerprints in in_batches(part.fingerprint for part in parts):
            sources = Source.objects.filter(project=self.project, fingerprint__in=fingerprints)
            self.names_by_fingerprint.update(sources.values_list("fingerprint", "file_name"))
        for part in parts:
            if part.info and _was_exported_from(self.project, part):
                self.names_by_fingerprint[part.fingerprint] = part.title
        return [part for part in parts if part.fingerprint not in self.names_by_fingerprint]

    def _imported_literally_from(self, file: File, transcript: Transcript) -> str | None:
        """The name of a file that brought all of this one's text as it stands, prefixes and markup included."""
        if not transcript.literal_records:
            return None
        sources = Source.objects.filter(project=self.project)
        if any(record.annotator for record in transcript.records):
            # That text leaves the reviews out, so only the name tells the same export from one with new reviews.
            # A source in this very format had its reviews read, and so had none yet.
            sources = sources.filter(file_name=file.name).exclude(format=transcript.format)
        fingerprints = set(group_rows.literal_fingerprints(transcript))
        names: list[str] = []
        for chunk in in_batches(fingerprints):
            names += sources.filter(fingerprint__in=chunk).values_list("file_name", flat=True)
        return names[0] if len(names) == len(fingerprints) else None

    def _set_aside(self, parts: list[DocumentPart]) -> Callable[[], list[DocumentPart]]:
        """Returns what loads them again. With several files they wait on disk, to save memory."""
        if len(self.reader.files) > 1:
            return self.spool.add(parts)
        return lambda: parts


def _was_exported_from(project: Project, part: DocumentPart) -> bool:
    """For a document in the full format. Most sentences must match, not all: personal data may have been replaced."""
    namesakes = Document.objects.of(project).filter(name=part.title)
    stored = Sentence.unfiltered.filter(document__in=namesakes, retired=False)
    stored_texts = Counter(stored.values_list("spoken_text", flat=True))
    shared_texts = stored_texts & Counter(record.spoken_text for record in part.records)
    return 2 * shared_texts.total() > len(part.records)


def _describe_file(report: Report, transcript: Transcript, parts: Sequence[DocumentPart], duplicates: int) -> None:
    report.notes = list(transcript.notes)
    if duplicates:
        report.notes.append(_("Documents that are already there were skipped: {n}.", n=duplicates))
    records = [record for part in parts for record in part.records]
    annotators = {name for record in records for name in group_rows.annotators_of(record)}
    if len(annotators) > MAX_ANNOTATORS:
        raise Refusal(_("The file names over {limit} annotators.", limit=MAX_ANNOTATORS))
    report.notes += notes.on_annotators(annotators)
    report.documents = len(parts)
    report.sentences = len(records)
    report.rewrites = sum(1 for record in records if record.answer and not record.annotator)


def _file_groups(
    project: Project, parsed_files: Sequence[ParsedFile], taken_names: set[str], edits: EditsByKey
) -> Iterator[FileGroup]:
    for files in _connected_by_file_id(parsed_files):
        glossary = list({term.spoken: term for file in files for term in file.glossary}.values())
        group = FileGroup([file.report for file in files], files[0].scheme_to_adopt, glossary)
        try:
            group.documents = _documents_in(project, files)
            reviewed_names = [new.name for new in group.documents if attach_reviews.reviewed_document(project, new)]
        except Refusal as refusal:
            group.reject(FAILED, str(refusal))
        else:
            _describe_group(project, group, taken_names, reviewed_names)
            group.editable = [index for index, new in enumerate(group.documents) if new.name not in reviewed_names]
            if edits:
                _find_edits(group, edits)
            yield group
        group.documents = []  # frees them before the next group is loaded


def _find_edits(group: FileGroup, edits: EditsByKey) -> None:
    report = group.reports[0]
    for index in group.editable:
        new = group.documents[index]
        key = early_edits.key_of(new)
        if key in edits:
            group.edit_keys[index] = key
            report.sentences += len(edits[key].sentences) - len(new.sentences)
    if group.edit_keys:
        names = short_list([edits[key].name for key in group.edit_keys.values()])
        report.notes.append(_("With your edits of: {names}.", names=names))


def _documents_in(project: Project, files: Sequence[ParsedFile]) -> list[NewDocument]:
    documents = group_rows.documents_of(part for file in files for part in file.load_parts())
    return related_documents.link_related(Document.objects.of(project), documents)


def _connected_by_file_id(files: Sequence[ParsedFile]) -> Iterable[list[ParsedFile]]:
    """Groups the files that a chain of shared file ids connects, by union-find."""
    parents = list(range(len(files)))

    def root_of(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_with_key: dict[str, int] = {}
    for index, file in enumerate(files):
        for key in file.file_keys:
            first_index = first_with_key.setdefault(key, index)
            parents[root_of(index)] = root_of(first_index)
    groups = defaultdict(list)
    for index, file in enumerate(files):
        groups[root_of(index)].append(file)
    return groups.values()


def _describe_group(project: Project, group: FileGroup, taken_names: set[str], reviewed_names: list[str]) -> None:
    """Completes the group's reports, and adds its documents' names to `taken_names`.

    `reviewed_names` are the documents that only add reviews to stored ones.
    """
    merged_files = dict.fromkeys(part.file_name for new in group.documents if len(new.parts) > 1 for part in new.parts)
    speaker_roles = planned_speakers.roles_of(group.documents)
    for report in group.reports:
        if report.layout:
            report.layout = replace(report.layout, speaker_roles=speaker_roles)
        if report.name in merged_files:
            note = _("Rows with the same file_id are merged across {files}.", files=short_list(list(merged_files)))
            report.notes.append(note)

    first_report = group.reports[0]
    if len(group.reports) == 1:
        first_report.sentences = sum(len(document.sentences) for document in group.documents)
    if reviewed_names:
        first_report.notes.append(_("Its reviews are added to existing documents: {n}.", n=len(reviewed_names)))

    clashing_names = []
    for new in group.documents:
        if new.name in taken_names and new.name not in reviewed_names:
            clashing_names.append(new.name)
        taken_names.add(new.name)
    if clashing_names:
        note = _("A name is in use for other content, so it gets a number: {names}.", names=short_list(clashing_names))
        first_report.notes.append(note)

    added_documents = [new for new in group.documents if new.name not in reviewed_names]
    first_report.notes += notes.on_guessed_speakers(added_documents)
    first_report.notes += notes.on_related_documents(project, added_documents)
