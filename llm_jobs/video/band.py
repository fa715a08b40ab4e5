"""Finds the subtitle band: the place where the text keeps changing. What never changes is a logo or a watermark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median, pstdev

import numpy
from rapidfuzz import fuzz

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.characters import has_han, simplified
from llm_jobs.video.area import Area, Band, no_subtitles
from llm_jobs.video.frames import Video
from llm_jobs.video.ocr import Engine, edges

FEWEST_SAMPLES, MOST_SAMPLES = 8, 24
SAMPLE_EVERY_MS = 10_000
FINDING_SCALE = 0.6
LEAST_CONFIDENCE = 0.8
ALIKE = 75
# Room above and below for a second line, in heights of a line.
MARGIN = 1.35
OFF_CENTRE = 0.06
# In traditional script, about a third of the characters are.
FEW_TRADITIONAL = 0.04


@dataclass(frozen=True, slots=True)
class Sighting:
    ms: int
    text: str
    middle: float
    height: float
    left: float
    centre: float
    contrast: float


def find(video: Video, engine: Engine, within: Area | None = None) -> Band:
    """`within` is an area that the user has chosen, which then is the band."""
    count = min(max(video.duration_ms // SAMPLE_EVERY_MS, FEWEST_SAMPLES), MOST_SAMPLES)
    moments = [[round(video.duration_ms * (n + shift) / count) for n in range(count)] for shift in (0.5, 0.17, 0.83)]
    seen: list[Sighting] = []
    for looks, some in enumerate(moments, 1):
        seen += (one for ms in some for one in _sightings(video, engine, ms, within or Area()))
        fixtures = [one for one in seen if sum(_same(one, other) for other in seen) > 0.6 * count * looks]
        # In a clip with one subtitle, it is told from a logo by its place alone.
        fixtures = [one for one in fixtures if video.duration_ms > 15_000 or abs(one.centre - 0.5) > OFF_CENTRE]
        changing = [one for one in seen if one not in fixtures and has_han(one.text)]
        row = max(([other for other in changing if _level(one, other)] for one in changing), key=_worth, default=[])
        if len({one.text for one in row}) >= 4:
            break
    if not row:
        raise Refusal(_("No Chinese subtitles were found in this band.")) if within else no_subtitles()
    middle, height, centre = (median(getattr(one, name) for one in row) for name in ("middle", "height", "centre"))
    centred = 3 * sum(abs(one.centre - centre) < OFF_CENTRE / 2 for one in row) > 2 * len(row)
    # Lines that are set flush left have one centre too, as long as they are about equally long.
    centred &= pstdev(one.centre for one in row) <= pstdev(one.left for one in row) + 0.002
    reach, text = (0.5 + MARGIN) * height, "".join({one.text for one in row})
    return Band(
        within or Area(round(max(middle - reach, 0), 3), round(min(middle + reach, 1), 3)),
        height,
        median(one.contrast for one in row),
        centre if centred else None,
        tuple(sorted({one.text for one in fixtures})),
        sum(map(is_traditional, text)) <= FEW_TRADITIONAL * len(text),
        max(row, key=lambda one: len(one.text)).ms,
    )


def is_traditional(char: str) -> bool:
    """And only that: 乾 and 著 have simplified forms, and are simplified characters too."""
    return simplified(char) != char and not char.encode("gb2312", "ignore")


def _sightings(video: Video, engine: Engine, ms: int, area: Area) -> Iterator[Sighting]:
    if (frame := video.frame_at(ms)) is None:
        return
    whole = frame.picture()
    (height, width), top, left = whole.shape[:2], round(area.top * len(whole)), round(area.left * whole.shape[1])
    picture = whole[top : round(area.bottom * height), left : round(area.right * width)]
    rows = engine.rows(picture, FINDING_SCALE if max(width, height) > 700 else 1)
    for row, (text, confidence) in zip(rows, engine.read(picture, rows), strict=True):
        if text and confidence > LEAST_CONFIDENCE:
            contrast = float(numpy.percentile(edges(row.of(picture).mean(2).astype(numpy.uint8)), 90))
            yield Sighting(
                frame.ms,
                text,
                (top + row.middle) / height,
                row.height / height,
                (left + row.left) / width,
                (left + row.centre) / width,
                contrast,
            )


def _same(one: Sighting, other: Sighting) -> bool:
    return abs(one.middle - other.middle) < one.height and fuzz.ratio(one.text, other.text) >= ALIKE


def _level(one: Sighting, other: Sighting) -> bool:
    return abs(one.middle - other.middle) < 0.4 * one.height and 0.7 < one.height / other.height < 1.4


def _worth(row: Sequence[Sighting]) -> float:
    """Different texts count, the more if they are centred and low in the picture. Name captions are few and aside."""
    distinct = {one.text: one for one in row}.values()
    return sum((1 if abs(one.centre - 0.5) < OFF_CENTRE else 0.4) * (1 + one.middle / 4) for one in distinct)
