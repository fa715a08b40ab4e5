"""Attaches a recording to a document, in a form that browsers play."""

import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from django.db import transaction
from django.db.models import F

from corpus.base import extras
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Document
from corpus.projects import media
from corpus.text.records import MAX_NAME
from llm_jobs.models import Video

ABANDONED_AFTER_SECONDS = 24 * 3600


def playable(stored: str) -> str:
    """The file itself, or its sound in another; nothing if it is mute. Without the video extra, its name must do."""
    if media.suffix_of(stored) in media.PLAYABLE and not extras.is_installed("video"):
        return stored
    found = extras.module_of("video", "llm_jobs.video.frames").for_browsers(media.path_of(stored))
    return found.name if found else ""


def attach(document: Document, name: str, chunks: Iterable[bytes]) -> None:
    if media.suffix_of(name) not in (known := (*media.SOUNDS, *media.VIDEOS)):
        raise Refusal(_("This kind of file is not supported. Use one of: {known}.", known=" ".join(known)))
    sweep()
    stored, _digest = media.store(name, chunks)
    kept = ""
    try:
        if not (sound := playable(stored)):
            raise Refusal(_("The file has no sound."))
        kept = sound * _replace(document, sound, name[-MAX_NAME:])
    finally:
        media.remove(stored, keep=kept)


def detach(document: Document) -> None:
    _replace(document, "", "")


def _replace(document: Document, stored: str, name: str) -> bool:
    rows = Document.objects.filter(pk=document.pk)
    with transaction.atomic():
        rows.update(media=F("media"))
        old = list(rows.values_list("media", flat=True))
        rows.update(media=stored, media_name=name)
    media.remove(*old)
    return bool(old)


def sweep() -> None:
    """Removes the files that a killed process stored and no row names."""
    named = {*Document.objects.exclude(media="").values_list("media", flat=True)}
    named.update(chain.from_iterable(Video.objects.values_list("file", "sound")))
    for path in media.path_of("").glob("*"):
        with suppress(FileNotFoundError):
            if path.name not in named and path.stat().st_mtime < time.time() - ABANDONED_AFTER_SECONDS:
                path.unlink()
