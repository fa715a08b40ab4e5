"""A release's files: their hashes, and handing them out."""

import hashlib
import shutil
from pathlib import Path
from typing import Any
from uuid import uuid4

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import archives
from corpus.formats.containers import CHECKSUMS
from evaluation.models import Release
from evaluation.releases import withholding

ZIP = ".release.zip"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def described(release: Release, name: str) -> dict[str, Any]:
    return {"name": name, "sha256": digest(release.folder / name), "bytes": (release.folder / name).stat().st_size}


def seal(release: Release) -> None:
    """Lists the files as `sha256sum -c` reads them. The list's own hash is the release's."""
    (release.folder / CHECKSUMS).write_bytes("".join(f"{f['sha256']}  {f['name']}\n" for f in release.files).encode())
    release.files.append(described(release, CHECKSUMS))
    release.sha256 = release.files[-1]["sha256"]


def remove(release: Release) -> None:
    if release.folder.exists():
        shutil.rmtree(release.folder)


def discard(release: Release) -> None:
    """Unless it is published."""
    own = Release.objects.filter(pk=release.pk)
    own.filter(published=False).delete()
    if not own.exists():
        remove(release)


def is_intact(release: Release) -> bool:
    return all(_is_whole(release.folder / file["name"], file["sha256"]) for file in release.files)


def checked_path(release: Release, file: dict[str, Any]) -> Path:
    if not _is_whole(path := release.folder / str(file["name"]), file["sha256"]):
        raise Refusal(_("{file} is missing from the data folder, or has been changed there.", file=file["name"]))
    return path


def zipped(release: Release) -> Path:
    """Packed at the first request, and kept."""
    if not (path := release.folder / ZIP).exists():
        files = [(file["name"], checked_path(release, file)) for file in release.files]
        scratch = path.with_name(f".{uuid4().hex}.part")
        try:
            archives.pack(scratch, ((name, source.open("rb")) for name, source in files))
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    return path


def copy_to(release: Release, out: Path) -> None:
    """Takes the place of a release that is in the folder already, and of no other file."""
    withholding.check(release)
    earlier = _release_in(out)
    copies = {out / file["name"]: file for file in release.files}
    for target, file in copies.items():
        if target.exists() and target not in earlier and not _is_whole(target, file["sha256"]):
            raise Refusal(_("{file} is in the way. Move it, or choose another folder.", file=target))
    # Copied under other names first, so that a full disk leaves no new train.json beside an old test.json.
    parts = {target: target.with_name(f".{uuid4().hex}.part") for target in copies}
    try:
        for target, part in parts.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(checked_path(release, copies[target]), part)
        for stale in earlier - set(copies):
            stale.unlink()
        for target, part in parts.items():
            part.replace(target)
    finally:
        for part in parts.values():
            part.unlink(missing_ok=True)


def _release_in(folder: Path) -> set[Path]:
    """The files, still unchanged, of the release that was written there last."""
    listing = folder / CHECKSUMS
    lines = listing.read_text(encoding="utf-8", errors="replace").split("\n") if listing.is_file() else []
    listed = {
        name: own
        for own, _gap, name in (line.partition("  ") for line in lines)
        if name and ".." not in Path(name).parts
    }
    card = folder / "README.md"
    if "README.md" not in listed or (card.is_file() and b"made with Chengwen" not in card.read_bytes()):
        return set()
    return {
        listing,
        *(
            folder / name
            for name, own in listed.items()
            if not Path(name).is_absolute() and _is_whole(folder / name, own)
        ),
    }


def _is_whole(path: Path, sha256: str) -> bool:
    return path.is_file() and digest(path) == sha256
