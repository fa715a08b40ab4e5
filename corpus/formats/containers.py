"""A folder or a zip stands for the files in it."""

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
from corpus.text.decoding import check_size, decode, read_bytes

MAX_DEPTH = 3
UTF8_NAMES = 0x800
CLUTTER = re.compile(r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
ABOUT_THE_FOLDER = re.compile(r"readme|licen[cs]e|说明", re.IGNORECASE)
CHECKSUMS = "SHA256SUMS"
# A release holds the same sentences in several formats. The first of these that it has is read.
RICHEST = [r"full(-\d+)?\.jsonl", r"(train|dev|test)\.jsonl", r"(train|dev|test)\.json"]


@dataclass(frozen=True, slots=True)
class File:
    name: str
    read: Callable[[], bytes]
    # False for what merely lay in a folder or zip beside the transcripts.
    wanted: bool = True
    # For what no reader here can read, such as a video: whoever brings it also reads it.
    transcript: Callable[[Choices], Transcript] | None = None


def of_paths(paths: Iterable[Path]) -> Iterator[File]:
    for path in paths:
        name = storable(Path(os.path.normpath(path.absolute())).name)
        yield from (
            _opened(name, partial(_in_folder, path)) if path.is_dir() else [File(name, partial(read_bytes, path))]
        )


def storable(name: str) -> str:
    """A file's name as text, even if its bytes are in another encoding than the system's."""
    return name.encode(errors="replace").decode().replace("\0", "")


def expanded(files: Iterable[File]) -> Iterator[File]:
    """One that cannot be opened becomes a file whose reading gives the reason."""
    for file in files:
        yield from (
            _opened(file.name, partial(_in_zip, file.read, [0])) if file.wanted and _is_zip(file.name) else [file]
        )


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _opened(name: str, members: Callable[[], Sequence[File]]) -> list[File]:
    try:
        found = sorted(
            (file for file in members() if not CLUTTER.search(file.name)), key=lambda file: natural(file.name)
        )
        wanted = transcripts_among([file.name for file in found])
        if not wanted:
            raise Refusal(_("It holds no transcript. These are read: {known}.", known=" ".join(formats.SUFFIXES)))
    except Refusal as refusal:
        return [File(name, partial(_refuse, refusal))]
    return [File(f"{name}/{file.name}", file.read, file.name in wanted) for file in found]


def natural(name: object) -> list[int | str]:
    """A sort key that puts 2 before 10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d{1,100})", str(name)))]


def _refuse(refusal: Refusal) -> bytes:
    raise refusal


def transcripts_among(names: Sequence[str]) -> set[str]:
    paths = {name: PurePosixPath(name) for name in names}
    wanted = {
        name
        for name, path in paths.items()
        if (path.suffix.lower() in formats.SUFFIXES or path.name == "text")
        and not ABOUT_THE_FOLDER.fullmatch(path.stem)
    }
    for release in (path.parent for path in paths.values() if path.name == CHECKSUMS):
        own = {name for name in wanted if paths[name].is_relative_to(release)}
        forms = ({name for name in own if re.fullmatch(form, paths[name].name)} for form in RICHEST)
        wanted -= own - next(filter(None, forms), own)
    return wanted


def _in_folder(folder: Path) -> list[File]:
    def visible() -> Iterator[Path]:
        for parent, folders, names in os.walk(folder, onerror=lambda error: _refuse(Refusal(str(error)))):
            folders[:] = [name for name in folders if not name.startswith(".")]
            yield from filter(Path.is_file, (Path(parent, name) for name in names))

    paths = list(islice(visible(), archives.MAX_MEMBERS + 1))
    if len(paths) > archives.MAX_MEMBERS:
        raise archives.too_many()
    return [File(storable(path.relative_to(folder).as_posix()), partial(read_bytes, path)) for path in paths]


def _in_zip(read: Callable[[], bytes], unpacked: list[int], depth: int = 1) -> list[File]:
    """`unpacked` adds up the sizes over all the zips within one another."""
    if depth > MAX_DEPTH:
        raise Refusal(_("It holds zips within zips, over {limit} deep. Unpack it first.", limit=MAX_DEPTH))
    data = read()
    check_size(len(data))
    archive = archives.opened(data)
    members = [member for member in archive.infolist() if not member.is_dir()]
    unpacked += (member.file_size for member in archive.infolist())
    archives.check_unpacked(sum(unpacked))
    if len(unpacked) > archives.MAX_MEMBERS + 1:
        raise archives.too_many()
    files: list[File] = []
    for member, name in zip(members, _names(members), strict=True):
        file = File(name, partial(_member, archive, member))
        if _is_zip(name) and not CLUTTER.search(name):
            files += (File(f"{name}/{inner.name}", inner.read) for inner in _in_zip(file.read, unpacked, depth + 1))
        else:
            files.append(file)
    return files


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_size(member.file_size)
    with archives.damage_refused(), archive.open(member) as file:
        return file.read(member.file_size)


def _names(members: Sequence[zipfile.ZipInfo]) -> list[str]:
    """Windows writes names in the system's own encoding and does not say so; zipfile takes them for cp437."""
    raw = [re.sub("[\r\n]", " ", m.filename).encode("cp437") for m in members if not m.flag_bits & UTF8_NAMES]
    try:
        decoded = iter(decode(b"\n".join(raw)).split("\n") if raw else [])
    except Refusal as refusal:
        raise Refusal(_("The names in the zip are in an unknown encoding. Unpack it first.")) from refusal
    return [(m.filename if m.flag_bits & UTF8_NAMES else next(decoded)).replace("\\", "/") for m in members]
