"""An upload between its preview and its import: its files, the user's choices for each, and at last its reports."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from django.db import transaction
from pydantic import TypeAdapter

from annotation.importing import pipeline
from annotation.importing.batch_reader import Chooser, default_choices
from annotation.importing.pipeline import FileGroup, Report
from annotation.models import Upload, UploadedFile
from corpus.formats.containers import File
from corpus.formats.transcript import Choices
from corpus.models import Project, User

CHOICES_JSON = TypeAdapter(Choices)
REPORTS_JSON = TypeAdapter(list[Report])


def stage(project: Project, user: User, files: Iterable[File]) -> Upload:
    upload = Upload.objects.create(project=project, user=user)
    for file in files:
        upload.files.create(name=file.name, data=file.read())
    return upload


def choices_for(upload: Upload, file_name: str) -> Choices:
    return CHOICES_JSON.validate_python(upload.choices.get(file_name, {}))


def set_choices(upload: Upload, file_name: str, choices: Choices) -> None:
    """In memory, until `save_choices`."""
    upload.choices[file_name] = CHOICES_JSON.dump_python(choices)


def save_choices(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk, report__isnull=True).update(choices=upload.choices)


def planned(upload: Upload) -> AbstractContextManager[tuple[list[Report], Iterator[FileGroup]]]:
    return pipeline.planned(upload.project, _files(upload), partial(choices_for, upload))


def reports_as_chosen(upload: Upload) -> dict[str, Report]:
    return _reports_by_name(upload, partial(choices_for, upload))


def reports_without_choices(upload: Upload) -> dict[str, Report]:
    return _reports_by_name(upload, default_choices)


def confirm(upload: Upload, as_final: bool) -> None:
    """Imports the files, and keeps only their reports."""
    reports = pipeline.import_files(upload.project, _files(upload), as_final, upload.user, partial(choices_for, upload))
    # A layout quotes the file's speakers and first row, which are no longer needed.
    stored = REPORTS_JSON.dump_python([replace(report, layout=None) for report in reports], by_alias=True)
    with transaction.atomic():
        Upload.objects.filter(pk=upload.pk, report__isnull=True).update(report=stored, choices={})
        upload.files.all().delete()


def final_reports(upload: Upload) -> list[Report]:
    return REPORTS_JSON.validate_python(upload.report)


def _reports_by_name(upload: Upload, choose: Chooser) -> dict[str, Report]:
    with pipeline.planned(upload.project, _files(upload), choose) as (reports, _groups):
        return {report.name: report for report in reports}


def _files(upload: Upload) -> list[File]:
    """Each file's data is loaded only when it is read."""
    return [File(name, partial(_file_data, pk)) for pk, name in upload.files.order_by("pk").values_list("pk", "name")]


def _file_data(pk: int) -> bytes:
    return bytes(UploadedFile.objects.filter(pk=pk).values_list("data", flat=True).first() or b"")
