"""Has yt-dlp download a video, or its published subtitles and its sound. Only the command does this."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from yt_dlp import YoutubeDL

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.projects.media import MAX_BYTES, too_large
from corpus.text.records import MAX_NAME, UNSTORABLE

CHINESE = re.compile(r"(?:zh|cmn|chi|zho)\b|.*中文|chinese", re.IGNORECASE)
SUBTITLE_FORMATS = ("srt", "vtt", "ass")
# Joining picture and sound would need the ffmpeg program, so a site that keeps them apart gives two files.
PICTURE_AND_SOUND, SOUND = "b/(bv,ba)/bv", "ba/b"


@dataclass(frozen=True, slots=True)
class Fetched:
    title: str
    uploader: str
    address: str
    duration_s: float | None
    subtitles: Path | None
    recordings: list[Path]  # the picture first, the sound last


class _Silence:
    """yt-dlp would print each error that it then raises."""

    def debug(self, _message: str) -> None: ...

    warning = error = debug


def fetch(address: str, folder: Path, cookies: Path | None, wants_picture: bool) -> Fetched:
    options = {
        "logger": _Silence(),
        "noplaylist": True,
        "playlist_items": "1:2",
        "cachedir": False,
        "socket_timeout": 30,
        "max_filesize": MAX_BYTES,
        "cookiefile": cookies and str(cookies),
        "paths": {"home": str(folder)},
        "outtmpl": {"default": "%(autonumber)s.%(ext)s", "subtitle": "subtitles.%(ext)s"},
        "format_sort": ["res:720", "vcodec:h264", "acodec:aac"],
        "fixup": "never",
    }
    try:
        with YoutubeDL(options | {"writesubtitles": True, "subtitleslangs": ["all"], "format": "all"}) as asking:
            found = _only_video(asking.extract_info(address, download=False))
            language = None if wants_picture else _published(found.get("subtitles") or {})
            options |= {"format": SOUND if language else PICTURE_AND_SOUND, "writesubtitles": bool(language)}
            options |= {"subtitleslangs": [re.escape(language or "")], "subtitlesformat": "/".join(SUBTITLE_FORMATS)}
            with YoutubeDL(options) as loading:
                for cookie in asking.cookiejar:
                    loading.cookiejar.set_cookie(cookie)
                loaded = loading.process_ie_result(found)["requested_downloads"]
    except Refusal:
        raise
    except Exception as error:  # what an extractor raises on a page that it did not expect comes through as it is
        reason = excerpt(str(error).removeprefix("ERROR: ").partition("\n")[0].partition(" (caused by")[0], 300)
        raise Refusal(_("yt-dlp could not fetch it: {reason}", reason=reason)) from error
    recordings = [Path(one.get("filepath", "")) for one in loaded]
    if not all(map(Path.is_file, recordings)):
        raise too_large()
    parts = urlsplit(found.get("webpage_url") or address)
    return Fetched(
        _text(found.get("title")).replace("/", "／") or "video",
        _text(found.get("uploader") or found.get("channel")),
        parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(),
        found.get("duration"),
        next(folder.glob("subtitles.*"), None),
        recordings,
    )


def _only_video(found: Any) -> Any:
    while "entries" in found:
        if len(found["entries"]) != 1:
            raise Refusal(_("The address is a list of videos. Give the address of each."))
        found = found["entries"][0]
    return found


def _published(subtitles: dict[str, list[dict[str, Any]]]) -> str | None:
    """Chinese subtitles that a person made. Bilibili's ai-zh is a recogniser's, and its danmaku are comments."""
    usable = (name for name, forms in subtitles.items() if any(form.get("ext") in SUBTITLE_FORMATS for form in forms))
    return min(filter(CHINESE.match, usable), default=None)


def _text(value: object) -> str:
    return " ".join(UNSTORABLE.sub("", str(value or "")).split())[: MAX_NAME - 10]
