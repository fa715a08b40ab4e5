"""Importing a batch of files: what would happen to each, and doing it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from tempfile import TemporaryFile

from django.conf import settings

from annotation import gate
from annotation.importing import attach_reviews, group_rows, relabelling, related_documents, storing
from annotation.importing.group_rows import NewDocument, Part
from corpus import formats
from corpus.accounts.users import find_user
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _, some_of
from corpus.base.spool import Spool
from corpus.formats import containers, split_from_name
from corpus.formats.containers import File
from corpus.formats.transcript import Choices, DetectedLayout, NeedsChoice, Transcript
from corpus.models import Document, Project, Sentence, Source, User
from corpus.projects.projects import adopt_scheme
from corpus.text.schemes import Scheme

NEW, DUPLICATE, FAILED, PASSED_OVER = "new", "duplicate", "failed", "passed_over"

MAX_ANNOTATORS = 500

Chooser = Callable[[str], Choices]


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
    offer: DetectedLayout | None = None


@dataclass(frozen=True, slots=True)
class Read:
    """A file that brings something new."""

    report: Report
    keys: set[str]
    parts: Callable[[], list[Part]]
    scheme: Scheme | None  # which the project is to take from it


@dataclass
class Group:
    """Files that share a file_id. They are stored together or not at all."""

    reports: list[Report]
    scheme: Scheme | None
    documents: list[NewDocument] = field(default_factory=list)

    def end(self, status: str, message: str) -> None:
        for report in self.reports:
            report.status, report.message, report.notes = status, message, []


def by_default(_name: str) -> Choices:
    return Choices()


class BatchReader:
    """Reads the files of one batch. Each one's side and title may depend on the names of the others."""

    def __init__(self, files: Iterable[File], choose: Chooser, earlier_splits: Iterable[str] = ()) -> None:
        self.files, self.choose = list(containers.expanded(files)), choose
        names = [file.name for file in self.files if file.wanted]
        self.splits = {*earlier_splits, *map(split_from_name.of_path, names)}
        self.folders = defaultdict(set)
        for path in map(PurePosixPath, names):
            self.folders[path.stem].add(path.parent)

    def transcript(self, file: File) -> Transcript:
        choices = self.choose(file.name)
        read = file.transcript(choices) if file.transcript else formats.read(file.name, file.read(), choices)
        return split_from_name.kept(read, file.name, choices, self.splits)

    def title(self, file: File) -> str:
        """The file's name, after its folder's where that alone tells it from others."""
        path = PurePosixPath(file.name)
        return f"{path.parent.name} {path.stem}".strip() if len(self.folders[path.stem]) > 1 else path.stem


@contextmanager
def planned(
    project: Project, files: Iterable[File], choose: Chooser = by_default
) -> Iterator[tuple[list[Report], Iterator[Group]]]:
    """A report on each file, and the documents that would be stored. Stores nothing.

    Of several files, only one group is in memory at a time, and its reports are whole once it has been yielded.
    """
    given = Sentence.unfiltered.filter(document__project=project, split_given=True).values_list("split", flat=True)
    files = list(files)
    reading = BatchReader(
        files, choose, given.distinct() if any(split_from_name.of_path(file.name) for file in files) else ()
    )
    taken = set(Document.objects.of(project).values_list("name", flat=True))
    reports = [Report(file.name) for file in reading.files]
    with TemporaryFile(dir=settings.HOME) as disk:
        spool = Spool[list[Part]](disk)
        found: list[Read] = []
        known: dict[str, str] = {}

        def read(file: File, report: Report) -> None:
            scheme = (found[-1].scheme if found else None) or project.scheme
            transcript = reading.transcript(file)
            report.offer = transcript.offer
            adopts = not (taken or found) and relabelling.brings_other_labels(transcript, scheme)
            scheme = (transcript.scheme if adopts else None) or scheme
            transcript = relabelling.relabel(transcript, scheme)
            parts = group_rows.parts_of(file.name, reading.title(file), transcript)
            if parts := _new_parts(project, report, transcript, parts, known):
                report.notes += [_("The project is empty, so it takes the file's labels.")] * adopts
                keys = {part.key for part in parts if part.key}
                again = spool.add(parts) if len(reports) > 1 else lambda: parts
                found.append(Read(report, keys, again, None if scheme is project.scheme else scheme))

        for file, report in zip(reading.files, reports, strict=True):
            try:
                if file.wanted:
                    read(file, report)
                else:
                    report.status = PASSED_OVER
                    report.message = _("Not a transcript, or another form of one, so it was passed over.")
            except Refusal as refusal:
                report.status, report.message = FAILED, str(refusal)
                report.offer = refusal.offer if isinstance(refusal, NeedsChoice) else report.offer
        yield reports, _groups(project, found, taken)


def _groups(project: Project, found: Sequence[Read], taken: set[str]) -> Iterator[Group]:
    for files in _connected(found):
        group = Group([file.report for file in files], files[0].scheme)
        try:
            parts = (part for file in files for part in file.parts())
            group.documents = related_documents.link_related(
                Document.objects.of(project), group_rows.documents_of(parts)
            )
            joined = [new.name for new in group.documents if attach_reviews.target_of(project, new)]
        except Refusal as refusal:
            group.end(FAILED, str(refusal))
        else:
            _describe(group, taken, joined)
            group.reports[0].notes += _kinship_notes(
                project, [new for new in group.documents if new.name not in joined]
            )
            yield group
        group.documents = []  # before the next are read


def import_files(
    project: Project,
    files: Iterable[File],
    as_final: bool = False,
    user: User | None = None,
    choose: Chooser = by_default,
) -> list[Report]:
    storing.sweep()
    adopted = False
    with planned(project, files, choose) as (reports, groups):
        for group in groups:
            try:
                if group.scheme and not adopted:
                    adopt_scheme(project, group.scheme)
                    adopted = True
                stored = storing.store(project, group.documents, as_final, user)
            except storing.AlreadyThere:
                group.end(DUPLICATE, _("Another import has just stored the same content, so nothing was added."))
            except Refusal as refusal:
                group.end(FAILED, str(refusal))
            else:
                for report in group.reports:
                    report.batch = stored.batch.pk
                if stored.copies:
                    note = _("Sentences that copy withheld text, and are withheld too: {n}.", n=stored.copies)
                    group.reports[0].notes.append(note)
    return reports


def _new_parts(
    project: Project, report: Report, transcript: Transcript, parts: Sequence[Part], known: dict[str, str]
) -> list[Part]:
    """The file's parts that neither the project nor an earlier file of this batch has."""
    for chunk in in_batches(part.fingerprint for part in parts):
        known |= Source.objects.filter(project=project, fingerprint__in=chunk).values_list("fingerprint", "file_name")
    known |= {part.fingerprint: part.title for part in parts if part.facts and _came_from(project, part)}
    new = [part for part in parts if part.fingerprint not in known]
    report.format = transcript.format
    if not new:
        report.status = DUPLICATE
        report.message = _("Already there, from {file}. Nothing was added.", file=known[parts[0].fingerprint])
        return []
    report.notes = list(transcript.notes)
    if len(new) < len(parts):
        report.notes.append(_("Documents that are already there were passed over: {n}.", n=len(parts) - len(new)))
    records = [record for part in new for record in part.records]
    report.notes += _annotator_notes({name for record in records for name in group_rows.people_of(record)})
    report.documents, report.sentences = len(new), len(records)
    report.rewrites = sum(bool(record.answer and not record.annotator) for record in records)
    known |= {part.fingerprint: report.name for part in new}
    return new


def _came_from(project: Project, part: Part) -> bool:
    """Whether a document of the full format is one that this project exported. Personal data may differ."""
    stored = Sentence.unfiltered.filter(
        document__in=Document.objects.of(project).filter(name=part.title), retired=False
    )
    same = Counter(stored.values_list("spoken_text", flat=True)) & Counter(r.spoken_text for r in part.records)
    return 2 * same.total() > len(part.records)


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


def _connected(files: Sequence[Read]) -> Iterable[list[Read]]:
    """Joins the files that a chain of shared file ids connects."""
    leaders = list(range(len(files)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[str, int] = {}
    for index, file in enumerate(files):
        for key in file.keys:
            leaders[leader(index)] = leader(first_with.setdefault(key, index))
    groups = defaultdict(list)
    for index, file in enumerate(files):
        groups[leader(index)].append(file)
    return groups.values()


def _describe(group: Group, taken: set[str], joined: list[str]) -> None:
    first, *others = group.reports
    merged = dict.fromkeys(part.file_name for new in group.documents if len(new.parts) > 1 for part in new.parts)
    for report in group.reports:
        if report.name in merged:
            report.notes.append(_("Rows with the same file_id are merged across {files}.", files=some_of(list(merged))))
    if not others:
        first.sentences = sum(len(document.sentences) for document in group.documents)
    if joined:
        first.notes.append(_("Its reviews join documents that are already there: {n}.", n=len(joined)))
    clashes = []
    for new in group.documents:
        if new.name in taken and new.name not in joined:
            clashes.append(new.name)
        taken.add(new.name)
    if clashes:
        first.notes.append(
            _("A name is in use for other content, so it gets a number: {names}.", names=some_of(clashes))
        )


def _kinship_notes(project: Project, documents: Sequence[NewDocument]) -> list[str]:
    withdrawn = dict(gate.withdrawn_documents(project).values_list("name", "transcript"))
    names = {transcript: name for name, transcript in reversed(withdrawn.items())}
    notes = []
    if kin := list(dict.fromkeys(new.kin for new in documents if new.kin and new.transcript not in names)):
        notes.append(_("It is a part, version or copy of {names}, and shares its consent.", names=some_of(kin)))
    if kin := list(dict.fromkeys(names[new.transcript] for new in documents if new.transcript in names)):
        notes.append(
            _(
                "It is a part, version or copy of {names}, whose consent is withdrawn. So it is withheld too.",
                names=some_of(kin),
            )
        )
    if namesakes := [new.name for new in documents if new.transcript not in names and new.name in withdrawn]:
        notes.append(
            _(
                "Consent is withdrawn for another document named {names}, which shares no text with this one. If the "
                "speaker is the same, withdraw it for this one too.",
                names=some_of(namesakes),
            )
        )
    return notes
