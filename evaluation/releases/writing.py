"""Writes a release's data files, and its report: what it holds, what it left out, and whether it leaks."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from annotation import gate
from corpus.base.spool import Spool
from corpus.models import Project
from corpus.projects.label_names import label_name
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import DEV, SPLITS, TEST, TRAIN, Identifier, Record
from corpus.text.splits import Ratio
from evaluation.models import Release
from evaluation.releases import folders, frozen, labels
from evaluation.releases.clips.writer import ClipWriter
from evaluation.releases.contents import Contents, HeldOut, ReleaseDocument, ReleaseOptions
from evaluation.releases.writers import FORMATS
from evaluation.releases.writers.base import Writer, WriterContext
from evaluation.statistics.corpus_statistics import CorpusStatistics

IDS_IN_REPORT = 20


class Written(NamedTuple):
    """What the dataset card needs."""

    statistics: CorpusStatistics
    writers: dict[str, Writer]
    documents: dict[int, DocumentMetadata]  # those with records, redacted, by id


def write_data(
    release: Release,
    project: Project,
    options: ReleaseOptions,
    advance: Callable[[int], None],
    clips: ClipWriter | None,
) -> Written:
    """Sets the release's `files`, `documents` and `report`, unsaved."""
    release.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=release.folder) as spool_file, ExitStack() as open_files:
        contents = Contents(project, options, Spool(spool_file), advance)
        statistics = CorpusStatistics(contents.scheme, label_name)
        held_out = contents.held_out()
        context = WriterContext(
            folder=release.folder,
            scheme=contents.scheme,
            splits=_splits_to_write(contents),
            imported_columns=[contents.redactor.field(name) for name in contents.imported_columns],
            prompt_builder=contents.builder(held_out),
            open_files=open_files,
            glossary=contents.listed_terms() if "full" in options.formats else (),
            most_references=contents.most_references,
        )
        writers = {name: FORMATS[name](context) for name in options.formats}
        frozen_file = open_files.enter_context(frozen.create(release))
        counts = RecordCounts()
        leaks = LeakFinder(held_out)
        with_records = {}
        for document in contents.documents():
            if _write_document(document, writers.values()):
                release.documents.append(document.stored.pk)
            if document.released:
                frozen.write(frozen_file, document, contents.glossary)
                statistics.add(document.stored.info, [sentence.record for sentence in document.released])
                with_records[document.stored.pk] = document.stored.info.about
                if clips:
                    clips.add(document, contents.redactor)
            leaks.add(document)
            counts.add(document)
            advance(len(document.stored.sentences))
        for writer in writers.values():
            writer.finish()
    release.report |= _report(contents, context, counts, leaks)
    release.files = [
        folders.describe_file(release, file_name) | {"format": format_name, "records": record_count}
        for format_name, writer in writers.items()
        for file_name, record_count in writer.record_counts.items()
    ]
    if clips:
        clips.finish()
    return Written(statistics, writers, with_records)


def _splits_to_write(contents: Contents) -> list[str]:
    """Train and test always have files, even empty ones."""
    has_dev = DEV in contents.used_splits or Ratio.parse(contents.project.split_ratio).dev
    return [split for split in SPLITS if split != DEV or has_dev]


def _write_document(document: ReleaseDocument, writers: Iterable[Writer]) -> bool:
    """Returns whether any format holds some of it."""
    written = False
    for writer in writers:
        if sentences := writer.select(document):
            writer.add(document.stored.info, [sentence.record for sentence in sentences])
            written = True
    return written


class RecordCounts:
    def __init__(self) -> None:
        self.by_split: Counter[str] = Counter()
        self.documents = 0
        self.documents_by_split: Counter[str] = Counter()  # one that is divided counts in each of its splits
        self.by_origin: Counter[tuple[str, str]] = Counter()  # by drafter, and what became of its draft
        self.left_out: Counter[str] = Counter()
        self.with_imported_split = 0
        self.unlabelled = 0
        self.with_several_references = 0

    def add(self, document: ReleaseDocument) -> None:
        self.left_out += document.left_out
        self.documents += bool(document.released)
        self.documents_by_split.update({sentence.record.split for sentence in document.released})
        for sentence in document.released:
            assert sentence.record.answer
            self.by_split[sentence.record.split] += 1
            origin = ("", "imported") if sentence.imported else (sentence.drafter, sentence.outcome)
            self.by_origin[origin] += 1
            if sentence.split_given:
                self.with_imported_split += 1
            if not sentence.record.answer.labelled:
                self.unlabelled += 1
            if len(sentence.record.references) > 1:
                self.with_several_references += 1


class LeakFinder:
    """Finds the dev and test sentences that a training record quotes, as its target or in its context."""

    def __init__(self, held_out: HeldOut) -> None:
        self._held_out = held_out
        self._quoted: set[tuple[str, int]] = set()
        self._document_and_id: dict[int, tuple[Identifier | None, Identifier | None]] = {}

    def add(self, document: ReleaseDocument) -> None:
        training_texts: set[str] = set()
        for sentence in document.released:
            record = sentence.record
            if record.split == TRAIN:
                training_texts.update(_texts_shown_to_a_model(record))
            else:
                self._document_and_id[sentence.pk] = (record.document, record.id)
        for text in training_texts:
            self._quoted.update(self._held_out.pop_quoted(text))

    def leaked_from(self, split: str) -> list[tuple[Identifier | None, Identifier | None]]:
        """The document name and record id of each released sentence that is quoted."""
        quoted_ids = sorted(pk for quoted_split, pk in self._quoted if quoted_split == split)
        return [self._document_and_id[pk] for pk in quoted_ids if pk in self._document_and_id]


def _texts_shown_to_a_model(record: Record) -> Sequence[str]:
    assert record.answer and record.window
    neighbours = (neighbour.text for neighbour in (*record.window.before, *record.window.after))
    return [record.spoken_text, *record.references, record.window.imported or "", *neighbours]


def _report(contents: Contents, context: WriterContext, counts: RecordCounts, leaks: LeakFinder) -> dict[str, Any]:
    """Its keys are stored, and the API returns them, so they never change. `reports` puts them into words."""
    withdrawn_count = sum(gate.withdrawn_documents(contents.project).values_list("size", flat=True))
    leaked = {split: leaks.leaked_from(split) for split in (DEV, TEST) if split in context.splits}
    return {
        "labels": labels.to_json(contents.scheme),
        "records": {split: counts.by_split[split] for split in context.splits},
        "documents": {split: counts.documents_by_split[split] for split in context.splits} | {"all": counts.documents},
        "left_out": dict(counts.left_out) | {"withdrawn": withdrawn_count},
        "unlabelled": counts.unlabelled,
        "several_references": counts.with_several_references,
        "sides_given": counts.with_imported_split,
        "leaks": {split: {"count": len(names), "first": names[:IDS_IN_REPORT]} for split, names in leaked.items()},
        "lost": {
            reason: {"count": len(ids), "first": list(dict.fromkeys(ids))[:IDS_IN_REPORT]}
            for reason, ids in context.lost.items()
        },
        "replaced": dict(contents.redactor.kinds),
        "undecided": sum(finding.undecided for finding in contents.survey.findings.values()),
        "hidden": contents.peers_hidden_count,
        "origins": [[drafter, outcome, count] for (drafter, outcome), count in sorted(counts.by_origin.items())],
    }
