"""The first step of an import: reads each file, and finds the content that the project lacks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from annotation.importing import (
    group_rows,
    notes,
    relabelling,
    speech_only,
)
from annotation.importing.batch_reader import BatchReader
from annotation.importing.group_rows import DocumentPart
from annotation.importing.reports import DUPLICATE, FAILED, PASSED_OVER, Report
from corpus.accounts.users import find_user
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.base.spool import Spool
from corpus.formats.containers import File, not_a_transcript
from corpus.formats.transcript import NeedsChoice, Transcript
from corpus.models import Document, Project, Sentence, Source, User
from corpus.text.glossary import Term
from corpus.text.schemes import Scheme

MAX_ANNOTATORS = 500


@dataclass(frozen=True, slots=True)
class ParsedFile:
    """A file that has been read, and has content that the project lacks."""

    report: Report
    file_keys: set[str]
    load_parts: Callable[[], list[DocumentPart]]
    scheme_to_adopt: Scheme | None
    glossary: Sequence[Term]


class BatchParser:
    """Parses a batch file by file, and collects the files with new content in `parsed_files`."""

    def __init__(
        self, project: Project, reader: BatchReader, spool: Spool[list[DocumentPart]], project_is_empty: bool
    ) -> None:
        self.project = project
        self.reader = reader
        self.spool = spool
        self.project_is_empty = project_is_empty
        self.parsed_files: list[ParsedFile] = []
        sources = Source.objects.filter(project=project).values_list("fingerprint", "file_name", "format")
        self.sources = {fingerprint: (name, format_name) for fingerprint, name, format_name in sources}
        # Of the content that the project or an earlier file has.
        self.names_by_fingerprint = {fingerprint: name for fingerprint, (name, _format) in self.sources.items()}
        self.find_user = cache(find_user)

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
        _describe_file(report, transcript, parts, duplicates=len(speech.parts) - len(parts), find_user=self.find_user)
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
        for part in parts:
            if part.info and _was_exported_from(self.project, part):
                self.names_by_fingerprint[part.fingerprint] = part.title
        return [part for part in parts if part.fingerprint not in self.names_by_fingerprint]

    def _imported_literally_from(self, file: File, transcript: Transcript) -> str | None:
        """The name of a file that brought all of this one's text as it stands, prefixes and markup included."""
        if not (transcript.literal_records and self.sources):
            return None
        fingerprints = sorted(set(group_rows.literal_fingerprints(transcript)))
        sources = [self.sources[fingerprint] for fingerprint in fingerprints if fingerprint in self.sources]
        if any(record.annotator for record in transcript.records):
            # That text leaves the reviews out, so only the name tells the same export from one with new reviews.
            # A source in this very format had its reviews read, and so had none yet.
            sources = [
                (name, format_name)
                for name, format_name in sources
                if name == file.name and format_name != transcript.format
            ]
        names = [name for name, _format in sources]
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


def _describe_file(
    report: Report,
    transcript: Transcript,
    parts: Sequence[DocumentPart],
    duplicates: int,
    find_user: Callable[[str], User | None],
) -> None:
    report.notes = list(transcript.notes)
    if duplicates:
        report.notes.append(_("Documents that are already there were skipped: {n}.", n=duplicates))
    records = [record for part in parts for record in part.records]
    annotators = {name for record in records for name in group_rows.annotators_of(record)}
    if len(annotators) > MAX_ANNOTATORS:
        raise Refusal(_("The file names over {limit} annotators.", limit=MAX_ANNOTATORS))
    report.notes += notes.on_annotators(annotators, find_user)
    report.documents = len(parts)
    report.sentences = len(records)
    report.rewrites = sum(1 for record in records if record.answer and not record.annotator)
