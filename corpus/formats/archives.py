"""Zip files, which Word and Excel files are too: opening them within limits, and writing them the same each time."""

import io
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from corpus.base.errors import Refusal
from corpus.base.i18n import _

MAX_MEMBERS = 10_000
MAX_UNPACKED = 500 * 1024 * 1024
ENCRYPTED = 0x1
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
ROOT_RELATIONS = "_rels/.rels"
STRICT = b"http://purl.oclc.org/ooxml/"
TAG_WITH_STRICT_NAME = re.compile(rb"<[^<>]*?" + re.escape(STRICT) + rb"[^<>]*")
STRICT_NAME = re.compile(re.escape(STRICT) + rb"(\w+)/")
# Word's parts are within this. A larger sheet declares its namespaces at its top.
RENAMED_BYTES = 50 * 1024 * 1024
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


def as_transitional(data: bytes) -> bytes:
    """Office's "Strict Open XML" under the usual, transitional namespaces, which alone the readers know."""
    archive = opened(data)
    with damage_refused():
        if ROOT_RELATIONS not in archive.namelist():
            return data
        with archive.open(ROOT_RELATIONS) as relations:
            if STRICT not in relations.read(RENAMED_BYTES):
                return data
        with zipfile.ZipFile(renamed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
            for name in dict.fromkeys(archive.namelist()):
                with archive.open(name) as source, target.open(name, "w") as part:
                    if name.endswith((".xml", ".rels")):
                        part.write(TAG_WITH_STRICT_NAME.sub(_transitional_tag, source.read(RENAMED_BYTES)))
                    shutil.copyfileobj(source, part)
    return renamed.getvalue()


def _transitional_tag(tag: re.Match[bytes]) -> bytes:
    return STRICT_NAME.sub(rb"http://schemas.openxmlformats.org/\1/2006/", tag[0])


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
