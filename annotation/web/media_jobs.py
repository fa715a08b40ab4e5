"""Starts the jobs of uploaded audio and video that is no transcript's recording."""

from collections import defaultdict
from collections.abc import Iterable

from django.contrib import messages

from annotation.importing import pipeline
from annotation.importing.media_importers import MediaImporter, MediaUpload
from annotation.importing.uploaded_files import OwnMedia
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Refusal
from corpus.base.i18n import short_list


def start(request: ProjectRequest, files: Iterable[OwnMedia], beside_texts: bool) -> str | None:
    """Returns the address of a page that shows their jobs, unless the texts' preview comes first."""
    reports: dict[MediaImporter, list[pipeline.Report]] = defaultdict(list)
    names_by_message: dict[tuple[int, str], list[str]] = defaultdict(list)
    for file, match, importer in files:
        upload = MediaUpload(
            request.project, request.user, file.name, file.chunks(), request.POST, subtitles_only=match.subtitles_only
        )
        try:
            report = importer.start_upload(upload)
        except Refusal as refusal:
            names_by_message[messages.ERROR, str(refusal)].append(file.name)
            continue
        reports[importer].append(report)
        if report.status == pipeline.DUPLICATE:
            names_by_message[messages.INFO, report.message].append(file.name)
    for (level, message), names in names_by_message.items():
        messages.add_message(request, level, f"{short_list(names)}: {message}")

    url = None
    for importer, its_reports in reports.items():
        job_ids = [report.job for report in its_reports if report.job]
        if job_ids and not (url or beside_texts):
            url = importer.progress_url(request.project, job_ids)
        elif any(report.status == pipeline.STARTED for report in its_reports):
            messages.info(request, importer.started_message())
    return url
