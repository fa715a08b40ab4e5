"""Importing a batch of files: what would happen to each, and doing it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from annotation import joining, merging, storing
from annotation.merging import NewDocument, Part
from corpus import formats
from corpus.accounts import find_user
from corpus.batches import in_batches
from corpus.language import _
from corpus.models import Document, Project, Source, User
from corpus.refusal import Refusal

NEW, DUPLICATE, FAILED = "new", "duplicate", "failed"

MAX_ANNOTATORS = 500

File = tuple[str, Callable[[], bytes]]


@dataclass
class Report:
    name: str
    status: str = NEW
    message: str = ""
    format: str = ""
    notes: list[str] = field(default_factory=list)
    sentences: int = 0
    documents: int = 0
    rewrites: int = 0
    batch: int | None = None


@dataclass
class Group:
    """Files that share a file_id. They are stored together or not at all."""

    reports: list[Report]
    parts: list[Part]
    documents: list[NewDocument] = field(default_factory=list)

    def end(self, status: str, message: str) -> None:
        for report in self.reports:
            report.status, report.message, report.notes = status, message, []


def plan(project: Project, files: Iterable[File]) -> tuple[list[Report], list[Group]]:
    """A report on each file, and the documents that would be stored. Stores nothing."""
    reports = []
    groups: list[Group] = []
    known: dict[str, str] = {}
    for name, read in files:
        reports.append(report := Report(name))
        try:
            parts = _new_parts(project, report, read(), known)
        except Refusal as refusal:
            report.status, report.message = FAILED, str(refusal)
            continue
        if parts:
            groups = _grouped(groups, Group([report], parts))
    taken = set(Document.objects.of(project).values_list("name", flat=True))
    for group in groups:
        try:
            documents = merging.documents_of(group.parts)
            joined = [new.name for new in documents if joining.target_of(project, new)]
            group.documents = documents
        except Refusal as refusal:
            group.end(FAILED, str(refusal))
        else:
            _describe(group, taken, joined)
    return reports, [group for group in groups if group.documents]


def import_files(
    project: Project, files: Iterable[File], as_final: bool = False, user: User | None = None
) -> list[Report]:
    storing.sweep()
    reports, groups = plan(project, files)
    for group in groups:
        try:
            batch = storing.store(project, group.documents, as_final, user)
        except storing.AlreadyThere:
            group.end(DUPLICATE, _("Another import has just stored the same content, so nothing was added."))
        except Refusal as refusal:
            group.end(FAILED, str(refusal))
        else:
            for report in group.reports:
                report.batch = batch.pk
    return reports


def _new_parts(project: Project, report: Report, data: bytes, known: dict[str, str]) -> list[Part]:
    """The file's parts that neither the project nor an earlier file of this batch has."""
    transcript = merging.relabel(formats.read(report.name, data), project.scheme)
    parts = merging.parts_of(report.name, transcript)
    for chunk in in_batches(part.fingerprint for part in parts):
        known |= Source.objects.filter(project=project, fingerprint__in=chunk).values_list("fingerprint", "file_name")
    new = [part for part in parts if part.fingerprint not in known]
    report.format = transcript.format
    if not new:
        report.status = DUPLICATE
        report.message = _("Already there, from {file}. Nothing was added.", file=known[parts[0].fingerprint])
        return []
    report.notes = list(transcript.notes)
    if len(new) < len(parts):
        report.notes.append(_("Documents that are already there were passed over: {n}.", n=len(parts) - len(new)))
    report.notes += _annotator_notes(
        {record.annotator for part in new for record in part.records if record.answer} - {""}
    )
    report.documents = len(new)
    report.sentences = sum(len(part.records) for part in new)
    report.rewrites = sum(bool(record.answer and not record.annotator) for part in new for record in part.records)
    known |= {part.fingerprint: report.name for part in new}
    return new


def _annotator_notes(names: set[str]) -> list[str]:
    if len(names) > MAX_ANNOTATORS:
        raise Refusal(_("The file names over {limit} annotators.", limit=MAX_ANNOTATORS))
    accounts = {name: find_user(name) for name in sorted(names)}
    notes = []
    if known := [user.username for user in accounts.values() if user]:
        notes.append(_("Rows become the reviews of these existing accounts: {names}.", names=", ".join(known)))
    if unknown := [name for name, user in accounts.items() if not user]:
        notes.append(
            _("Rows become the reviews of new accounts that cannot sign in: {names}.", names=", ".join(unknown))
        )
    return notes


def _grouped(groups: list[Group], new: Group) -> list[Group]:
    file_ids = {merging.file_key(part.file_id) for part in new.parts} - {None}
    apart = []
    joined = Group([], [])
    for group in groups:
        if file_ids and any(merging.file_key(part.file_id) in file_ids for part in group.parts):
            joined.reports += group.reports
            joined.parts += group.parts
        else:
            apart.append(group)
    return [*apart, Group(joined.reports + new.reports, joined.parts + new.parts)]


def _describe(group: Group, taken: set[str], joined: list[str]) -> None:
    first, *others = group.reports
    if others:
        names = ", ".join(report.name for report in group.reports)
        for report in group.reports:
            report.notes.append(_("Rows with the same file_id are merged across {files}.", files=names))
    else:
        first.sentences = sum(len(document.sentences) for document in group.documents)
    if joined:
        first.notes.append(_("Its reviews join documents that are already there: {n}.", n=len(joined)))
    if clashes := [
        document.name for document in group.documents if document.name in taken and document.name not in joined
    ]:
        names = ", ".join(clashes[:5]) + (", …" if len(clashes) > 5 else "")
        first.notes.append(_("A name is in use for other content, so it gets a number: {names}.", names=names))
    taken.update(document.name for document in group.documents)
