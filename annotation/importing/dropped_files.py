"""Files and folders that are dropped on the Documents page. The browser lists them, sends those that are wanted a few
at a time, and then finishes the upload. Each step may be repeated.

A name is a path that begins with the dropped folder's name, as `chengwen import FOLDER` names its files.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotation.importing import media_importers, pairing, staged_uploads
from annotation.importing.media_importers import MediaImporter
from annotation.importing.paired_recordings import RecordingFile
from annotation.importing.uploaded_files import OwnMedia
from annotation.models import Upload
from corpus.base.batches import in_batches
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.formats import containers
from corpus.formats.archives import MAX_MEMBERS
from corpus.projects import media
from corpus.text.decoding import validate_file_size

# What becomes of a listed file.
SEND = "send"
SKIPPED = "skipped"
REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    size: int


@dataclass(frozen=True, slots=True)
class Verdict:
    index: int  # of the file in the list
    outcome: str
    reason: str = ""


@dataclass
class Finished:
    own_media: list[OwnMedia] = field(default_factory=list)  # each is to become a document through a job
    stored_names: list[str] = field(default_factory=list)  # their files, to be removed once the jobs have copies
    has_texts: bool = False


class UploadGone(Conflict):
    """It has expired, or an erasure has discarded it. The browser then sends everything again."""

    def __init__(self) -> None:
        super().__init__(_("This upload is no longer kept"))


def too_many_files() -> Refusal:
    return Refusal(_("An upload takes up to {limit:,} files. Upload the rest afterwards.", limit=MAX_MEMBERS))


def plan(files: Sequence[Listed]) -> list[Verdict]:
    """In the order of importing. Hidden and system files get none, nor do a release's clips."""
    if len(files) > MAX_MEMBERS:
        raise too_many_files()
    importers = media_importers.installed()
    in_clips = containers.clips_among([file.name for file in files])
    by_folder: dict[str, list[int]] = defaultdict(list)
    for index, file in enumerate(files):
        inner_name = file.name.partition("/")[2] or file.name  # a hidden folder that is dropped itself is meant
        if not containers.CLUTTER.search(inner_name) and file.name not in in_clips:
            by_folder[_folder_of(file.name)].append(index)
    verdicts = []
    for folder, indexes in by_folder.items():
        indexes.sort(key=lambda index: containers.natural_sort_key(files[index].name))
        names = [files[index].name for index in indexes]
        transcripts = containers.transcripts_among(names) if folder else set(names)
        verdicts += [_verdict(index, files[index], transcripts, importers) for index in indexes]
    return verdicts


def _folder_of(name: str) -> str:
    """The dropped folder that it lies in. Empty for a file that was dropped by itself."""
    folder, separator, _rest = name.partition("/")
    return folder if separator else ""


def _verdict(index: int, file: Listed, transcripts: Collection[str], importers: Sequence[MediaImporter]) -> Verdict:
    is_media = media_importers.importer_of_file(file.name, importers) is not None
    if not is_media and file.name not in transcripts:
        return Verdict(index, SKIPPED, containers.not_a_transcript())
    try:
        _validate_size(file.size, is_media)
    except Refusal as refusal:
        return Verdict(index, REFUSED, str(refusal))
    return Verdict(index, SEND)


def _validate_size(size: int, is_media: bool) -> None:
    if not size:
        raise Refusal(_("The file is empty."))
    if not is_media:
        validate_file_size(size)
    elif size > media.MAX_BYTES:
        raise media.too_large()


def receive(upload: Upload, files: Sequence[tuple[str, UploadedFile]]) -> dict[str, str]:
    """Each takes the place of any file of its name. Returns the reasons for those that are refused, by name."""
    importers = media_importers.installed()
    reasons = {}
    texts = {}
    recordings = {}
    try:
        for name, file in dict(files).items():
            is_media = media_importers.importer_of_file(name, importers) is not None
            try:
                _validate_size(file.size or 0, is_media)
            except Refusal as refusal:
                reasons[name] = str(refusal)
                continue
            if is_media:
                stored_name, _digest = media.store(name, file.chunks())
                recordings[name] = {"file": stored_name, "recogniser": None}
            else:
                texts[name] = file
        replaced = _store(upload, texts, recordings)
    except BaseException:
        media.remove(*(str(waiting["file"]) for waiting in recordings.values()))
        raise
    media.remove(*replaced)
    return reasons


@transaction.atomic
def _store(upload: Upload, texts: dict[str, UploadedFile], recordings: dict[str, dict[str, str | None]]) -> list[str]:
    """Returns the stored names of the recordings that these replace."""
    _lock(upload)
    upload.files.filter(name__in=texts).delete()
    if upload.files.count() + len(texts) + len(upload.recordings | recordings) > MAX_MEMBERS:
        raise too_many_files()
    staged_uploads.add_files(upload, ((name, file.read()) for name, file in texts.items()))
    replaced = [upload.recordings[name]["file"] for name in recordings if name in upload.recordings]
    if recordings:
        upload.recordings |= recordings
        upload.save(update_fields=["recordings"])
    return replaced


def _lock(upload: Upload) -> None:
    upload.renew()
    recordings = Upload.objects.filter(pk=upload.pk, report__isnull=True).values_list("recordings", flat=True).first()
    if recordings is None:
        raise UploadGone
    upload.recordings = recordings


def finish(upload: Upload, names: Collection[str]) -> Finished:
    """Keeps only the files with these names, and takes out the media that is not a transcript's recording."""
    wanted = set(names)
    with transaction.atomic():
        _lock(upload)
        text_ids = dict(upload.files.values_list("name", "pk"))
        if not wanted <= {*text_ids, *upload.recordings}:
            raise UploadGone
        for ids in in_batches(pk for name, pk in text_ids.items() if name not in wanted):
            upload.files.filter(pk__in=ids).delete()
        unwanted = [upload.recordings.pop(name)["file"] for name in set(upload.recordings) - wanted]
        upload.save(update_fields=["recordings"])
    media.remove(*unwanted)
    finished = Finished(has_texts=not wanted.isdisjoint(text_ids))
    if upload.recordings:
        _sort_recordings(upload, finished)
    Upload.objects.filter(pk=upload.pk).update(arriving=False)
    return finished


def _sort_recordings(upload: Upload, finished: Finished) -> None:
    texts = staged_uploads.files_of(upload)
    folders_with_texts = {_folder_of(file.name) for file in texts} - {""}
    transcripts = [file.name for file in containers.expand_zips(texts) if file.wanted]
    arrived = {name: waiting["file"] for name, waiting in upload.recordings.items() if waiting["file"]}
    names = sorted(arrived, key=containers.natural_sort_key)
    importers = media_importers.installed()
    skipped = []
    for name, match in zip(names, pairing.match(transcripts, names), strict=True):
        if match.transcripts:
            continue
        importer = media_importers.importer_of_file(name, importers)
        if importer and match.is_own_document and _folder_of(name) not in folders_with_texts:
            file = RecordingFile(PurePosixPath(name).name, partial(media.chunks_of, media.path_of(arrived[name])))
            finished.own_media.append(OwnMedia(file, match, importer))
            finished.stored_names.append(arrived[name])
            del upload.recordings[name]
        else:
            upload.recordings[name] = {"file": "", "skipped": match.why_skipped or pairing.no_transcript_named()}
            skipped.append(arrived[name])
    Upload.objects.filter(pk=upload.pk).update(recordings=upload.recordings)
    media.remove(*skipped)
