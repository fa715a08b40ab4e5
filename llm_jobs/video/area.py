"""Where in the picture the subtitles stand, and the lines that are read there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.transcript import Shape, Transcript
from corpus.text.characters import NARROW
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import Record


@dataclass(frozen=True, slots=True)
class Area:
    """In shares of the picture's height and width."""

    top: float = 0
    bottom: float = 1
    left: float = 0
    right: float = 1

    @classmethod
    def parse(cls, text: str) -> "Area":
        """TOP:BOTTOM or TOP:BOTTOM:LEFT:RIGHT, in percent."""
        parts = re.split(r"\s*[:,]\s*", text.translate(NARROW).replace("%", "").strip())
        if len(parts) in (2, 4) and all(re.fullmatch(r"\d{1,3}(?:\.\d+)?", part) for part in parts):
            area = cls(*(float(part) / 100 for part in parts))
            if area.top + 0.02 <= area.bottom <= 1 and area.left + 0.05 <= area.right <= 1:
                return area
        raise Refusal(
            _(
                "A band's edges are in percent, its top less than its bottom and its left less than its right: "
                "such as 80:95."
            )
        )


@dataclass(frozen=True, slots=True)
class Band:
    area: Area
    line_height: float  # as a share of the picture's height
    contrast: float  # of the letters' edges, from 0 to 255
    centre: float | None  # where the lines' middles stand, if they all have it in one place
    fixtures: tuple[str, ...]  # text that is always there: logos and watermarks
    simplified: bool  # its script
    shown_at_ms: int  # a moment with a subtitle


@dataclass(frozen=True, slots=True)
class SubtitleLine:
    start_ms: int
    end_ms: int
    text: str
    confidence: float = 1.0
    picture: bytes = b""  # JPEG


def transcript_of(lines: Iterable[SubtitleLine], about: DocumentMetadata) -> Transcript:
    records = [Record(line.text, start_ms=line.start_ms, end_ms=line.end_ms) for line in lines if line.text]
    if not records:
        raise no_subtitles()
    return Transcript("video", Shape.LINES, records, about=about)


def no_subtitles() -> Refusal:
    return Refusal(_("No Chinese subtitles were found in the picture, and the video has no track of them."))
