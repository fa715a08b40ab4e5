"""Lists the files in a folder or a zip, and tells the transcripts from what merely lies beside them."""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from corpus import formats
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import archives
from corpus.formats.transcript import Choices, Transcript
from corpus.text.decoding import decode, read_bytes, validate_file_size

MAX_DEPTH = 3
UTF8_NAMES = 0x800  # a zip member's flag
# Hidden files, Office's lock files, and what macOS and Windows leave in folders.
CLUTTER = re.compile(r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
ABOUT_THE_FOLDER = re.compile(r"readme|licen[cs]e|说明", re.IGNORECASE)
CHECKSUMS = "SHA256SUMS"
# A release with clips has these two beside each other. An import does not look into that folder.
CLIPS_FOLDER = "clips"
CLIP_CHECKSUMS = "clips.sha256"
# A release holds the same sentences in several formats. The first of these that it has is read.
RELEASE_FILES_BY_PREFERENCE = [r"full(-\d+)?\.jsonl", r"(train|dev|test)\.jsonl", r"(train|dev|test)\.json"]


@dataclass(frozen=True, slots=True)
class File:
    name: str
    read: Callable[[], bytes]
    # False for what merely lay in a folder or zip beside the transcripts.
    wanted: bool = True
    # For a file that has no reader in this package, such as a video: the caller's own way to read it.
    transcript: Callable[[Choices], Transcript] | None = None


def files_at(paths: Iterable[Path]) -> Iterator[File]:
    """The files at these paths, with each folder replaced by the files in it."""
    for path in paths:
        name = storable_name(Path(os.path.normpath(path.absolute())).name)
        if path.is_dir():
            yield from _list_container(name, partial(_folder_files, path))
        else:
            yield File(name, partial(read_bytes, path))


def storable_name(name: str) -> str:
    """A file's name as text, even if its bytes are in another encoding than the system's."""
    return name.encode(errors="replace").decode().replace("\0", "")


def expand_zips(files: Iterable[File]) -> Iterator[File]:
    """The files, with each zip replaced by the files in it."""
    for file in files:
        if file.wanted and _is_zip(file.name):
            yield from _list_container(file.name, partial(_zip_files, file.read, _ZipTotals()))
        else:
            yield file


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _list_container(name: str, list_members: Callable[[], Sequence[File]]) -> list[File]:
    """A folder or zip that cannot be opened becomes one file, which raises the reason when it is read."""
    try:
        members = [file for file in list_members() if not CLUTTER.search(file.name)]
        members.sort(key=lambda file: natural_sort_key(file.name))
        wanted = transcripts_among([file.name for file in members])
        if not wanted:
            suffixes = " ".join(formats.supported_suffixes())
            raise Refusal(_("No transcript was found in it. Supported files: {known}.", known=suffixes))
    except Refusal as refusal:
        return [File(name, partial(_refuse, refusal))]
    return [File(f"{name}/{file.name}", file.read, wanted=file.name in wanted) for file in members]


def natural_sort_key(name: object) -> list[int | str]:
    """A sort key that puts 2 before 10."""
    pieces = re.split(r"(\d{1,100})", str(name))  # text and numbers alternate
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _refuse(refusal: Refusal) -> bytes:
    raise refusal


def transcripts_among(names: Sequence[str]) -> set[str]:
    paths = {name: PurePosixPath(name) for name in names}
    wanted = {name for name, path in paths.items() if _may_be_transcript(path)}
    release_folders = [path.parent for path in paths.values() if path.name == CHECKSUMS]
    for folder in release_folders:
        in_release = {name for name in wanted if paths[name].is_relative_to(folder)}
        for pattern in RELEASE_FILES_BY_PREFERENCE:
            if preferred := {name for name in in_release if re.fullmatch(pattern, paths[name].name)}:
                wanted -= in_release - preferred
                break
    return wanted


def not_a_transcript() -> str:
    return _("Skipped: this is not a transcript, or it is another format of the same transcript.")


def clips_among(names: Sequence[str]) -> set[str]:
    """Those that lie in a release's folder of clips."""
    paths = {name: PurePosixPath(name) for name in names}
    folders = [path.with_name(CLIPS_FOLDER) for path in paths.values() if path.name == CLIP_CHECKSUMS]
    return {name for name, path in paths.items() if any(map(path.is_relative_to, folders))}


def _may_be_transcript(path: PurePosixPath) -> bool:
    is_readable = path.suffix.lower() in formats.supported_suffixes() or path.name == "text"  # Kaldi's has no suffix
    return is_readable and not ABOUT_THE_FOLDER.fullmatch(path.stem)


def _folder_files(folder: Path) -> list[File]:
    paths = list(islice(_walk(folder), archives.MAX_MEMBERS + 1))
    if len(paths) > archives.MAX_MEMBERS:
        raise archives.too_many_files()
    return [File(storable_name(path.relative_to(folder).as_posix()), partial(read_bytes, path)) for path in paths]


def _walk(folder: Path) -> Iterator[Path]:
    """The files under the folder, except those in hidden folders and a release's clips."""
    for parent, subfolders, names in os.walk(folder, onerror=lambda error: _refuse(Refusal(str(error)))):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if CLIP_CHECKSUMS in names and CLIPS_FOLDER in subfolders:
            subfolders.remove(CLIPS_FOLDER)
        yield from filter(Path.is_file, (Path(parent, name) for name in names))


@dataclass(slots=True)
class _ZipTotals:
    """Holds a zip and all the zips within it to one set of limits."""

    members: int = 0
    unpacked_size: int = 0

    def add(self, archive: zipfile.ZipFile) -> None:
        self.members += len(archive.infolist())
        self.unpacked_size += sum(member.file_size for member in archive.infolist())
        archives.validate_unpacked_size(self.unpacked_size)
        if self.members > archives.MAX_MEMBERS:
            raise archives.too_many_files()


def _zip_files(read: Callable[[], bytes], totals: _ZipTotals, depth: int = 1) -> list[File]:
    if depth > MAX_DEPTH:
        raise Refusal(_("The zips are nested over {limit} deep. Unpack them first.", limit=MAX_DEPTH))
    data = read()
    validate_file_size(len(data))
    archive = archives.open_zip(data)
    totals.add(archive)
    members = [member for member in archive.infolist() if not member.is_dir()]
    files: list[File] = []
    names = _member_names(members)
    clips = clips_among(names)
    for member, name in zip(members, names, strict=True):
        if name in clips:
            continue
        read_member = partial(_read_member, archive, member)
        if _is_zip(name) and not CLUTTER.search(name):
            files += (File(f"{name}/{inner.name}", inner.read) for inner in _zip_files(read_member, totals, depth + 1))
        else:
            files.append(File(name, read_member))
    return files


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    validate_file_size(member.file_size)
    with archives.refuse_if_damaged(), archive.open(member) as file:
        return file.read(member.file_size)


def _member_names(members: Sequence[zipfile.ZipInfo]) -> list[str]:
    """Windows writes names in the system's own encoding and does not say so; zipfile takes them for cp437."""
    legacy_names = [member.filename for member in members if not member.flag_bits & UTF8_NAMES]
    # Decoded together, since one name is too short to tell the encoding by.
    encoded = b"\n".join(re.sub("[\r\n]", " ", name).encode("cp437") for name in legacy_names)
    try:
        decoded = decode(encoded).split("\n") if legacy_names else []
    except Refusal as refusal:
        raise Refusal(_("The names in the zip are in an unknown encoding. Unpack it first.")) from refusal
    corrected = dict(zip(legacy_names, decoded, strict=False))
    names = [member.filename if member.flag_bits & UTF8_NAMES else corrected[member.filename] for member in members]
    return [name.replace("\\", "/") for name in names]
