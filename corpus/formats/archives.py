"""Zip files, which Word and Excel files are too: opening them within limits, and writing them the same each time."""

import io
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from corpus.language import _
from corpus.refusal import Refusal

MAX_MEMBERS = 10_000
MAX_UNPACKED = 500 * 1024 * 1024
ENCRYPTED = 0x1
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeError,
    OSError,
    ValueError,
)


@contextmanager
def damage_refused(*more: type[Exception]) -> Iterator[None]:
    kinds: tuple[type[Exception], ...] = (*DAMAGE, *more)
    try:
        yield
    except kinds as error:
        raise Refusal(_("The file is damaged, or is not what its name says. Save it again.")) from error


def opened(data: bytes) -> zipfile.ZipFile:
    """zipfile never unpacks more than a member declares, so the declared sizes can be trusted."""
    if data.startswith(OLD_OFFICE):
        raise Refusal(_("The file has a password, or an old Office format. Save it as plain .docx or .xlsx."))
    # Counted before the directory is parsed, which takes memory for each entry.
    if data.count(b"PK\x01\x02") > MAX_MEMBERS:
        raise too_many()
    with damage_refused():
        archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(sum(member.file_size for member in archive.infolist()))
    if any(member.flag_bits & ENCRYPTED for member in archive.infolist()):
        raise Refusal(_("The zip has a password. Pack it again without one."))
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise Refusal(_("The zip uses an unusual compression. Pack it again with the standard one."))
    return archive


def too_many() -> Refusal:
    return Refusal(_("It holds over {limit:,} files. Split it.", limit=MAX_MEMBERS))


def check_unpacked(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_UNPACKED):
        raise Refusal(_("Unpacked, it is over the limit of {limit} MB. Split it.", limit=limit >> 20))


def pack(target: Path, members: Iterable[tuple[str, IO[bytes]]]) -> None:
    """With no dates, so that the same content gives the same bytes."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, source in members:
            member = zipfile.ZipInfo(name)
            member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            member.file_size = source.seek(0, io.SEEK_END)
            source.seek(0)
            with source, archive.open(member, "w") as packed:
                shutil.copyfileobj(source, packed)


def repack(source: IO[bytes], target: Path) -> None:
    with zipfile.ZipFile(source) as archive:
        pack(target, ((name, archive.open(name)) for name in archive.namelist()))
