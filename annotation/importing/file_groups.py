"""The second step of an import: makes documents of the files, and finds those that can be stored together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from annotation import gate
from annotation.importing import (
    attach_reviews,
    early_edits,
    group_rows,
    notes,
    planned_speakers,
    related_documents,
)
from annotation.importing.batch_parser import ParsedFile
from annotation.importing.early_edits import EditsByKey
from annotation.importing.group_rows import NewDocument
from annotation.importing.reports import FAILED, Report
from corpus.base.batches import in_weighted_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _, short_list
from corpus.models import Document, Project
from corpus.text.glossary import Term
from corpus.text.schemes import Scheme

# Small files share their queries and transactions, up to about so many sentences.
SENTENCES_AT_ONCE = 3000
GROUPS_AT_ONCE = 300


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


class Planner:
    def __init__(self, project: Project, taken_names: set[str], edits: EditsByKey) -> None:
        self.project = project
        self.taken_names = taken_names
        self.edits = edits
        self.withdrawn_transcripts: dict[str, str] | None = None  # read again after anything may have been stored

    def rounds(self, parsed_files: Sequence[ParsedFile]) -> Iterator[list[FileGroup]]:
        """The groups in their order. Those of one round are independent: storing them together gives what storing
        them one by one would. A group that may depend on an earlier one is planned after that one's round."""
        gate.reload_stamps(self.project)  # storing a round does so too
        for chunk in in_weighted_batches(_connected_by_file_id(parsed_files), self._weight, SENTENCES_AT_ONCE):
            for groups in self._rounds_of([group for files in chunk if (group := _loaded_group(files))]):
                yield groups
                self.withdrawn_transcripts = None
                for group in groups:
                    group.documents = []  # frees them before the next ones are loaded

    def _weight(self, files: Sequence[ParsedFile]) -> int:
        if self.edits:  # they change the text that later files are compared with
            return SENTENCES_AT_ONCE
        if self.project.withheld_stamp:  # files are then stored one by one, and an erasure may come between two
            return SENTENCES_AT_ONCE
        return max(sum(file.report.sentences for file in files), SENTENCES_AT_ONCE // GROUPS_AT_ONCE)

    def _rounds_of(self, groups: Sequence[FileGroup]) -> Iterator[list[FileGroup]]:
        stored = Document.objects.of(self.project)
        linker = related_documents.Linker(stored, [new for group in groups for new in group.documents])
        waiting: list[FileGroup] = []
        for group in groups:
            unlinked = group.documents
            group.documents = linker.link(unlinked)
            meets_earlier = linker.meets_earlier(unlinked, group.documents)
            stands_alone = _affects_the_project(group)
            if waiting and (meets_earlier or stands_alone):
                yield waiting
                waiting = []
            if meets_earlier:
                group.documents = related_documents.link_related(stored, unlinked)
            if group is not groups[-1]:
                linker.note(unlinked, group.documents)
            if self._describe(group):
                waiting.append(group)
            if waiting and stands_alone:
                yield waiting
                waiting = []
        if waiting:
            yield waiting

    def _describe(self, group: FileGroup) -> bool:
        """Completes its reports. Returns False if it is rejected."""
        try:
            reviewed_names = [
                new.name for new in group.documents if attach_reviews.reviewed_document(self.project, new)
            ]
        except Refusal as refusal:
            group.reject(FAILED, str(refusal))
            return False
        if self.withdrawn_transcripts is None:
            self.withdrawn_transcripts = dict(gate.withdrawn_documents(self.project).values_list("name", "transcript"))
        _describe_group(group, self.taken_names, reviewed_names, self.withdrawn_transcripts)
        group.editable = [index for index, new in enumerate(group.documents) if new.name not in reviewed_names]
        if self.edits:
            _find_edits(group, self.edits)
        return True


def _loaded_group(files: Sequence[ParsedFile]) -> FileGroup | None:
    """With its documents, still unlinked. None if it is rejected."""
    glossary = list({term.spoken: term for file in files for term in file.glossary}.values())
    group = FileGroup([file.report for file in files], files[0].scheme_to_adopt, glossary)
    try:
        group.documents = group_rows.documents_of(part for file in files for part in file.load_parts())
    except Refusal as refusal:
        group.reject(FAILED, str(refusal))
        return None
    return group


def _affects_the_project(group: FileGroup) -> bool:
    """Whether it may withhold text, or brings labels or a glossary, all of which later files must follow."""
    if group.scheme_to_adopt or group.glossary:
        return True
    return any(new.parts[0].info or new.about.consent for new in group.documents)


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


def _describe_group(
    group: FileGroup, taken_names: set[str], reviewed_names: list[str], withdrawn_transcripts: dict[str, str]
) -> None:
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
    first_report.notes += notes.on_related_documents(added_documents, withdrawn_transcripts)
