"""Sorts the files of one upload, to the site or to the API: text, its recordings, and media that is read by itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.core.files.uploadedfile import UploadedFile

from annotation.importing import media_importers, pairing
from annotation.importing.media_importers import MediaImporter
from annotation.importing.paired_recordings import RecordingFile
from annotation.importing.pairing import Match
from corpus.formats.containers import File, expand_zips, storable_name
from corpus.web.params import from_upload


class OwnMedia(NamedTuple):
    """Audio or video that is read by itself."""

    file: RecordingFile
    match: Match
    importer: MediaImporter


@dataclass
class SortedFiles:
    texts: list[File] = field(default_factory=list)
    # Those that belong to a transcript, or are skipped because they may.
    recordings: list[tuple[RecordingFile, Match]] = field(default_factory=list)
    media: list[OwnMedia] = field(default_factory=list)


def sort(files: Iterable[UploadedFile], transcribe: bool) -> SortedFiles:
    importers = media_importers.installed()
    sorted_files = SortedFiles()
    media_files = []
    for file in files:
        name = storable_name(str(file.name))
        if importer := media_importers.importer_of_file(name, importers):
            media_files.append((RecordingFile(name, file.chunks), importer))
        else:
            sorted_files.texts.append(from_upload(file))
    if not media_files:
        return sorted_files
    transcripts = [file.name for file in expand_zips(sorted_files.texts) if file.wanted]
    matches = pairing.match(transcripts, [file.name for file, _importer in media_files], transcribe)
    for (recording, importer), match in zip(media_files, matches, strict=True):
        if match.is_own_document:
            sorted_files.media.append(OwnMedia(recording, match, importer))
        else:
            sorted_files.recordings.append((recording, match))
    return sorted_files
