"""A release's files: their hashes, who may still have them, and handing them out."""

import hashlib
import shutil
from pathlib import Path
from typing import Any
from uuid import uuid4

from annotation.models import Exclusion, SentenceState
from corpus.about import WITHDRAWN
from corpus.formats import archives
from corpus.formats.containers import CHECKSUMS
from corpus.language import _
from corpus.models import Document
from corpus.refusal import Refusal
from evaluation.models import Release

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


def withheld(release: Release, on_a_page: bool) -> str:
    """Why the release is no longer handed out, if it is not."""
    if release.erased:
        return _("Its files were deleted, because they quoted a document that has been erased.")
    marked = SentenceState.objects.filter(
        project=release.project,
        exclusion__reason=Exclusion.Reason.SENSITIVE,
        exclusion__created_at__gt=release.created_at,
    )
    withdrawn = Document.objects.filter(project=release.project, consent=WITHDRAWN)
    if not set(release.documents).isdisjoint(marked.values_list("sentence__document", flat=True)):
        return _(
            "This release is withheld, because it may quote a sentence that has since been marked sensitive. "
            "Make a new one."
        )
    if not set(release.documents).isdisjoint(withdrawn.values_list("pk", flat=True)):
        return _(
            "This release is withheld, because it holds a document whose consent has been withdrawn. Make a new one."
        )
    if on_a_page and release.report["hidden"] and not release.options["veil"]:
        return _("It holds reviews that were still hidden from other reviewers, so only the command hands it out.")
    return ""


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
    if reason := withheld(release, on_a_page=False):
        raise Refusal(reason)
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
