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
from evaluation.models.releases import CARD_FILE
from evaluation.releases import withholding

ZIP_FILE = ".release.zip"


def describe_file(release: Release, name: str) -> dict[str, Any]:
    """An entry for `Release.files`."""
    path = release.folder / name
    return {"name": name, "sha256": _sha256_of(path), "bytes": path.stat().st_size}


def write_checksums(release: Release) -> None:
    """Lists the files as `sha256sum -c` reads them. The list's own hash is the release's."""
    listing = "".join(f"{file['sha256']}  {file['name']}\n" for file in release.files)
    (release.folder / CHECKSUMS).write_bytes(listing.encode())
    checksums_file = describe_file(release, CHECKSUMS)
    release.files.append(checksums_file)
    release.sha256 = checksums_file["sha256"]


def remove(release: Release) -> None:
    """Deletes its files, and leaves its row."""
    if release.folder.exists():
        shutil.rmtree(release.folder)


def remove_unpublished(release: Release) -> None:
    if not Release.objects.filter(pk=release.pk, published=True).exists():
        remove(release)


def discard(release: Release) -> None:
    """Deletes its row and its files, unless it is published."""
    Release.objects.filter(pk=release.pk, published=False).delete()
    remove_unpublished(release)


def is_intact(release: Release) -> bool:
    return all(_has_hash(release.folder / file["name"], file["sha256"]) for file in release.files)


def verified_path(release: Release, file: dict[str, Any]) -> Path:
    """The path of one of `release.files`, if the file there is still the one that was released."""
    path = release.folder / str(file["name"])
    if not _has_hash(path, file["sha256"]):
        raise Refusal(_("{file} is missing from the data folder, or has been changed there.", file=file["name"]))
    return path


def zip_path(release: Release) -> Path:
    """The zip of all its files. It is packed at the first request, and kept."""
    path = release.folder / ZIP_FILE
    if path.exists():
        return path
    sources = {file["name"]: verified_path(release, file) for file in release.files}
    temporary = _temporary_beside(path)
    try:
        archives.pack(temporary, ((name, source.open("rb")) for name, source in sources.items()))
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    return path


def copy_to(release: Release, folder: Path) -> None:
    """Replaces a release that is in the folder already, and no other file."""
    withholding.require_not_withheld(release)
    earlier_files = _files_of_earlier_release(folder)
    targets = {folder / file["name"]: file for file in release.files}
    for target, file in targets.items():
        if target.exists() and target not in earlier_files and not _has_hash(target, file["sha256"]):
            raise Refusal(_("{file} already exists. Move it, or choose another folder.", file=target))
    # Copied under other names first, so that a full disk leaves no new train.json beside an old test.json.
    temporaries = {target: _temporary_beside(target) for target in targets}
    try:
        for target, temporary in temporaries.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(verified_path(release, targets[target]), temporary)
        for stale in earlier_files - set(targets):
            stale.unlink()
        for target, temporary in temporaries.items():
            temporary.replace(target)
    finally:
        for temporary in temporaries.values():
            temporary.unlink(missing_ok=True)


def _files_of_earlier_release(folder: Path) -> set[Path]:
    """The files, still unchanged, of the release that was written there last."""
    hashes = _read_checksums(folder / CHECKSUMS)
    card = folder / CARD_FILE
    if CARD_FILE not in hashes:
        return set()
    if card.is_file() and b"made with Chengwen" not in card.read_bytes():  # some other dataset
        return set()
    unchanged = {folder / name for name, sha256 in hashes.items() if _has_hash(folder / name, sha256)}
    return {folder / CHECKSUMS, *unchanged}


def _read_checksums(path: Path) -> dict[str, str]:
    """Hashes by file name, without the names that lead out of the folder."""
    if not path.is_file():
        return {}
    hashes = {}
    for line in path.read_text(encoding="utf-8", errors="replace").split("\n"):
        sha256, _gap, name = line.partition("  ")
        if name and ".." not in Path(name).parts and not Path(name).is_absolute():
            hashes[name] = sha256
    return hashes


def _temporary_beside(path: Path) -> Path:
    return path.with_name(f".{uuid4().hex}.part")


def _sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _has_hash(path: Path, sha256: str) -> bool:
    return path.is_file() and _sha256_of(path) == sha256
