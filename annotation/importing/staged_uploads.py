"""An upload between its preview and its import: its files, the user's choices for each, and at last its reports."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from pydantic import TypeAdapter

from annotation.importing import paired_recordings, pairing, pipeline
from annotation.importing.batch_reader import BatchReader, Chooser, default_choices
from annotation.importing.early_edits import EDITS_JSON, EarlyEdits
from annotation.importing.paired_recordings import RecordingFile, TimingOptions
from annotation.importing.pairing import Match
from annotation.importing.pipeline import FileGroup, Report
from annotation.models import Upload, UploadedFile
from corpus.base import bulk_rows
from corpus.base.batches import in_weighted_batches
from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.containers import File, storable_name
from corpus.formats.transcript import Choices, Transcript
from corpus.models import Project, User
from corpus.projects import media

BYTES_AT_ONCE = 1_000_000  # small files are stored together
CHOICES_JSON = TypeAdapter(Choices)
REPORTS_JSON = TypeAdapter(list[Report])


def stage(project: Project, user: User, files: Iterable[File]) -> Upload:
    upload = Upload.objects.create(project=project, user=user)
    add_files(upload, ((file.name, file.read()) for file in files))
    return upload


def add_files(upload: Upload, files: Iterable[tuple[str, bytes]]) -> None:
    """Each is a name and its data."""
    rows = (UploadedFile(upload_id=upload.pk, name=name, data=data) for name, data in files)
    for batch in in_weighted_batches(rows, lambda row: len(row.data), BYTES_AT_ONCE):
        bulk_rows.insert(batch)


def add_recording(upload: Upload, file: RecordingFile, recogniser: str | None) -> None:
    """It waits in the media folder. The recogniser is the one that is to time its transcript."""
    stored_name, _digest = media.store(file.name, file.chunks())
    upload.recordings[file.name] = {"file": stored_name, "recogniser": recogniser and storable_name(recogniser)}
    if not Upload.objects.filter(pk=upload.pk).update(recordings=upload.recordings):  # an erasure has discarded it
        media.remove(stored_name)


def recordings_of(upload: Upload, reports: Sequence[Report]) -> list[tuple[RecordingFile, Match]]:
    """`reports` are those of its files, in their order."""
    transcripts = [report.name for report in paired_recordings.transcript_reports(reports)]
    paths = sorted(path for path, waiting in upload.recordings.items() if waiting["file"])
    matches = dict(zip(paths, pairing.match(transcripts, paths), strict=True))
    recordings = []
    for path, waiting in sorted(upload.recordings.items()):
        file = RecordingFile(path, partial(media.chunks_of, media.path_of(waiting["file"])))
        recordings.append((file, matches.get(path) or Match(why_skipped=waiting["skipped"])))
    return recordings


def choices_for(upload: Upload, file_name: str) -> Choices:
    return CHOICES_JSON.validate_python(upload.choices.get(file_name, {}))


def set_choices(upload: Upload, file_name: str, choices: Choices) -> None:
    """In memory, until `save_choices`."""
    upload.choices[file_name] = CHOICES_JSON.dump_python(choices)


def save_choices(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk, report__isnull=True).update(choices=upload.choices)


def planned(upload: Upload) -> AbstractContextManager[tuple[list[Report], Iterator[FileGroup]]]:
    return pipeline.planned(upload.project, files_of(upload), partial(choices_for, upload), edits_of(upload))


def edits_of(upload: Upload) -> dict[str, EarlyEdits]:
    return EDITS_JSON.validate_python(upload.edits)


def edited_uploads(project: Project, user: User) -> dict[int, list[str]]:
    """By the id of each of this person's uploads that waits with edits, the names of the edited documents."""
    uploads = Upload.objects.filter(project=project, user=user).exclude(edits={}).order_by("pk")
    return {upload.pk: [edits.name for edits in edits_of(upload).values()] for upload in uploads}


def has_stranded_edits(upload: Upload) -> bool:
    """Whether a document was edited as the files were read with other choices."""
    if not upload.edits:
        return False
    with planned(upload) as (_reports, groups):
        in_use = {key for group in groups for key in group.edit_keys.values()}
    return not in_use.issuperset(upload.edits)


def discard_edits(upload: Upload, keys: Collection[str]) -> None:
    with transaction.atomic():
        upload.renew()  # which locks its row
        upload.refresh_from_db(fields=["edits"])
        upload.edits = {key: edits for key, edits in upload.edits.items() if key not in keys}
        upload.save(update_fields=["edits"])


def reports_as_chosen(upload: Upload) -> dict[str, Report]:
    return _reports_by_name(upload, partial(choices_for, upload))


def reports_without_choices(upload: Upload) -> dict[str, Report]:
    return _reports_by_name(upload, default_choices)


def confirm(upload: Upload, as_final: bool) -> None:
    """Imports the files and attaches their recordings, and keeps only their reports."""
    choose = partial(choices_for, upload)
    reports = pipeline.import_files(upload.project, files_of(upload), as_final, upload.user, choose, edits_of(upload))
    if Upload.objects.filter(pk=upload.pk).values_list("edits", flat=True).first() not in (upload.edits, {}, None):
        reports[0].notes.append(_("Edits that were saved while the import ran are not in it. Make them again."))
    row = Upload.objects.filter(pk=upload.pk)
    with transaction.atomic():
        is_first_confirmation = row.filter(report__isnull=True).update(report=_as_stored(reports), choices={}, edits={})
        upload.files.all().delete()
    if not (is_first_confirmation and upload.recordings):
        return
    recording_reports: list[Report] = []
    for file, match in recordings_of(upload, reports):
        timing = TimingOptions(upload.user, recogniser=upload.recordings[file.name].get("recogniser"))
        recording_reports += paired_recordings.attach(upload.project, file, match, reports, timing)
    row.update(report=_as_stored([*reports, *recording_reports]), recordings={})
    media.remove(*(waiting["file"] for waiting in upload.recordings.values()))


def _as_stored(reports: Iterable[Report]) -> object:
    """A layout quotes the file's speakers and first row, which are no longer needed."""
    return REPORTS_JSON.dump_python([replace(report, layout=None) for report in reports], by_alias=True)


def whole_transcripts(upload: Upload) -> list[Transcript] | None:
    """What its files hold. None if some of that is not read: a faulty file, or one with a choice of tiers or sheets."""
    try:
        reader = BatchReader(files_of(upload), partial(choices_for, upload))
        transcripts = [reader.transcript(file) for file in reader.files]
    except Refusal:
        return None
    if any(transcript.offer.tiers or transcript.offer.has_choice_of_sheets for transcript in transcripts):
        return None
    return transcripts


def final_reports(upload: Upload) -> list[Report]:
    return REPORTS_JSON.validate_python(upload.report)


def _reports_by_name(upload: Upload, choose: Chooser) -> dict[str, Report]:
    with pipeline.planned(upload.project, files_of(upload), choose) as (reports, _groups):
        return {report.name: report for report in reports}


def files_of(upload: Upload) -> list[File]:
    """Each file's data is loaded only when it is read."""
    return [File(name, partial(_file_data, pk)) for pk, name in upload.files.order_by("pk").values_list("pk", "name")]


def _file_data(pk: int) -> bytes:
    return b"".join(_data_of(pk))  # empty if the upload has been discarded


@compiled_query
def _data_of(pk: int) -> QuerySet[UploadedFile, bytes | memoryview]:
    return UploadedFile.objects.filter(pk=pk).values_list("data", flat=True)
