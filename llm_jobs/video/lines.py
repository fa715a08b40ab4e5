"""Reads the band's lines. It looks at ten frames a second, and runs OCR only where sharp, still edges come or go."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import cv2
import numpy
from rapidfuzz import fuzz

from corpus.text.characters import has_han, simplified
from llm_jobs.video.band import OFF_CENTRE, SAME_TEXT_RATIO, is_traditional
from llm_jobs.video.frames import Frame, Picture, VideoFile
from llm_jobs.video.ocr import Box, OcrEngine, Reading, edges, jpeg, to_grey
from llm_jobs.video.subtitles import Band, Checkpoint, SubtitleLine
from llm_jobs.video.voting import voted, without_spaces

STEP_MS = 100
DETECTION_LINE_HEIGHT = 42  # pixels; the strip is scaled to this for the detector
MIN_CONFIDENCE = 0.6
HIGH_CONFIDENCE = 0.97
# The share of a square of one line's height that must change for letters to count as gone, or as new.
GONE_SHARE = 0.015
NEW_SHARE = 0.05
KEPT_FRAMES = 3
# A row of English beside a Chinese one; a word such as KTV that has wrapped is shorter.
TRANSLATION = re.compile("(?:[a-z][^a-z]*){7}")


@dataclass
class VisibleLine:
    """A subtitle while it is in the picture."""

    start_ms: int
    rows: list[Box]
    readings: list[Reading]
    frames: list[Frame] = field(default_factory=list)  # a few, to read it again
    frame_count: int = 0

    def was_read_as(self, text: str) -> bool:
        return any(_same_text(text, reading.text) for reading in self.readings)

    def continues_as(self, text: str, letters_gone: bool) -> bool:
        """While its letters are still there, a different reading is a misreading, unless words have been added."""
        if self.was_read_as(text):
            return True
        longest = max(len(reading.text) for reading in self.readings)
        return not letters_gone and len(text) < longest + 2

    def add_frame(self, frame: Frame) -> None:
        """Keeps frames 1, 2, 4, 8 and so on, so that the last few spread over the line's time."""
        self.frame_count += 1
        if self.frame_count.bit_count() == 1:
            self.frames = [*self.frames, frame][-KEPT_FRAMES:]

    def readings_wanted(self) -> int:
        unanimous = len({reading.text for reading in self.readings}) == 1
        confident = all(reading.confidence > HIGH_CONFIDENCE for reading in self.readings)
        return 2 if unanimous and confident else 4


class LineReader:
    """A strip is the band's part of a picture. A mask is a strip of booleans."""

    # In pixels of the picture that `_strip` was last given, since a video can change its size.
    _line_height: float
    _picture_width: int
    _strip_left: int

    def __init__(self, video: VideoFile, engine: OcrEngine, band: Band) -> None:
        self.video = video
        self.engine = engine
        self.band = band

    def lines(self, from_ms: int = 0) -> Iterator[SubtitleLine | Checkpoint]:
        """Each line once it has ended, with checkpoints between them. A line that comes back at once is one line."""
        pending: SubtitleLine | None = None  # ended, but it may still come back
        for event in self._scan(from_ms):
            if isinstance(event, Checkpoint):
                if pending and event.ms - pending.end_ms >= STEP_MS:
                    yield pending
                    yield Checkpoint(pending.end_ms)
                    pending = None
                if not pending:
                    yield event
            elif pending and event.start_ms - pending.end_ms < STEP_MS and _same_text(pending.text, event.text):
                pending = replace(pending, end_ms=event.end_ms)
            else:
                if pending:
                    yield pending
                    yield Checkpoint(pending.end_ms)
                pending = event
        if pending:
            yield pending

    def _scan(self, from_ms: int) -> Iterator[SubtitleLine | Checkpoint]:
        visible: VisibleLine | None = None
        reference: Picture = None  # the grey strip at the last OCR
        letters: Picture = None  # the mask of the visible line's letters in it
        previous_ms = from_ms
        for frame, grey, next_grey in self._grey_strips(from_ms):
            sharp = edges(grey) > 0.6 * self.band.contrast
            letters_gone = False
            needs_ocr = reference is None
            if reference is not None:
                changed = self._changed(grey, reference)
                letters_gone = visible is not None and self._densest(letters & changed) > GONE_SHARE
                still = sharp if next_grey is None else sharp & ~self._changed(grey, next_grey)
                needs_ocr = letters_gone or self._densest(still & changed) > NEW_SHARE

            if needs_ocr:
                rows, reading = self._read(self._strip(frame.picture()), visible)
                if visible and visible.continues_as(reading.text, letters_gone):
                    if rows:
                        visible.readings.append(reading)
                else:
                    boundary_ms = (previous_ms + frame.ms) // 2
                    yield from self._finish(visible, boundary_ms)
                    visible = VisibleLine(boundary_ms, rows, [reading]) if rows else None
                reference = grey
                letters = self._letter_mask(visible.rows if visible else [], grey, sharp)

            if visible:
                visible.add_frame(frame)
            if frame.ms // 1000 > previous_ms // 1000:
                yield Checkpoint(visible.start_ms if visible else frame.ms)
            previous_ms = frame.ms
        yield from self._finish(visible, previous_ms + STEP_MS // 2)

    def _grey_strips(self, from_ms: int) -> Iterator[tuple[Frame, Picture, Picture | None]]:
        """Each frame with its grey strip and the next frame's."""
        # A line ends halfway between two frames, so at a checkpoint it may be in the picture until the second.
        start_ms = from_ms + STEP_MS // 2 if from_ms else 0
        previous: tuple[Frame, Picture] | None = None
        for frame in self.video.frames(start_ms, STEP_MS):
            grey = self._strip(frame.picture("gray")).copy()
            if previous:
                yield *previous, grey
            previous = (frame, grey)
        if previous:
            yield *previous, None

    def _strip(self, picture: Picture) -> Picture:
        area = self.band.area
        height, width = picture.shape[:2]
        self._line_height = self.band.line_height * height
        self._picture_width = width
        self._strip_left = round(area.left * width)
        top = round(area.top * height)
        bottom = round(area.bottom * height)
        return picture[top:bottom, self._strip_left : round(area.right * width)]

    def _changed(self, grey: Picture, other: Picture) -> Picture:
        return cv2.absdiff(grey, other) > 0.25 * self.band.contrast

    def _letter_mask(self, rows: Sequence[Box], grey: Picture, sharp: Picture) -> Picture:
        """The lightest and darkest pixels of the rows' edges: letters and their outline, without the background."""
        mask = numpy.zeros_like(sharp)
        tolerance = 0.06 * self.band.contrast
        for row in rows:
            pixels = row.crop(grey)
            on_edge = row.crop(sharp)
            dark, light = numpy.percentile(pixels[on_edge], [10, 90]) if on_edge.any() else (0, 255)
            row.crop(mask)[:] = on_edge & ((pixels <= dark + tolerance) | (pixels >= light - tolerance))
        return mask

    def _densest(self, mask: Picture) -> float:
        """The largest share of set pixels in any square of one line's height."""
        if not mask.any():
            return 0.0
        size = max(round(self._line_height), 1)
        return float(cv2.blur(mask.astype(numpy.float32), (size, size), borderType=cv2.BORDER_CONSTANT).max())

    def _read(self, strip: Picture, visible: VisibleLine | None) -> tuple[list[Box], Reading]:
        rows, reading = self._read_subtitle_rows(strip)
        # Against a new background the detector may lose a row, or a part of one, that is still there.
        if visible and _total_width(rows) < _total_width(visible.rows) - self._line_height / 3:
            in_old_rows = _joined(self.engine.read_rows(strip, visible.rows))
            if visible.was_read_as(in_old_rows.text):
                return visible.rows, in_old_rows
        return rows, reading

    def _read_subtitle_rows(self, strip: Picture) -> tuple[list[Box], Reading]:
        scale = min(DETECTION_LINE_HEIGHT / self._line_height, 1.5)
        rows = [self._widened(row, strip) for row in self.engine.find_rows(strip, scale) if self._fits_band(row)]
        subtitles = []
        for row, reading in zip(rows, self.engine.read_rows(strip, rows), strict=True):
            if reading.confidence > MIN_CONFIDENCE and not self._is_fixture(reading.text):
                subtitles.append((row, reading))
        if any(has_han(reading.text) for _row, reading in subtitles):
            subtitles = [(row, reading) for row, reading in subtitles if not _is_translation(reading.text)]
        return [row for row, _reading in subtitles], _joined([reading for _row, reading in subtitles])

    def _widened(self, row: Box, strip: Picture) -> Box:
        """The detector takes a 一 at the end of a row for a line in the picture. Its edges are a letter's, though."""
        letter_width = round(0.7 * self._line_height)
        reach = round(self._line_height / 8)
        top = round(row.middle) - reach
        bottom = round(row.middle) + reach
        before = Box(row.left - letter_width, top, row.left, bottom)
        after = Box(row.right, top, row.right + letter_width, bottom)
        left = before.left if self._has_stroke(before, strip) else row.left
        right = after.right if self._has_stroke(after, strip) else row.right
        return replace(row, left=left, right=right)

    def _has_stroke(self, box: Box, strip: Picture) -> bool:
        pixels = box.crop(strip)
        if box.left < 0 or not pixels.size:
            return False
        sharp = edges(to_grey(pixels)) > 0.8 * self.band.contrast
        return bool(sharp.any(axis=0).mean() > 0.45)

    def _fits_band(self, row: Box) -> bool:
        """Name captions and lettering in the scene have another size, or are off centre."""
        centre = (self._strip_left + row.centre) / self._picture_width
        in_place = self.band.centre is None or abs(centre - self.band.centre) < OFF_CENTRE
        return in_place and 0.65 < row.height / self._line_height < 1.5

    def _is_fixture(self, text: str) -> bool:
        if not any(map(str.isalnum, text)):
            return True
        return any(fuzz.ratio(text, fixture) >= SAME_TEXT_RATIO for fixture in self.band.fixtures)

    def _finish(self, visible: VisibleLine | None, end_ms: int) -> Iterator[SubtitleLine]:
        """Reads it again in its kept frames, and yields it unless it was an uncertain glimpse."""
        if visible is None:
            return
        strips = [self._strip(frame.picture()) for frame in reversed(visible.frames)]
        for strip in strips:
            if len(visible.readings) < visible.readings_wanted():
                visible.readings.append(_joined(self.engine.read_rows(strip, visible.rows)))
        text, confidence = voted(visible.readings)
        if self.band.simplified:
            text = "".join(map(_as_simplified, text))
        if text and (visible.frame_count > 1 or confidence > HIGH_CONFIDENCE):
            yield SubtitleLine(visible.start_ms, end_ms, text, confidence, self._picture_of(visible.rows, strips[0]))

    def _picture_of(self, rows: Sequence[Box], strip: Picture) -> bytes:
        box = reduce(Box.union, rows)
        margin = round(self._line_height / 3)
        with_margin = Box(box.left - 2 * margin, box.top - margin, box.right + 2 * margin, box.bottom + margin)
        return jpeg(with_margin.crop(strip))


def _as_simplified(char: str) -> str:
    """The model knows both scripts, and now and then reads 别 as 別."""
    return simplified(char) if is_traditional(char) else char


def _is_translation(text: str) -> bool:
    return not has_han(text) and bool(TRANSLATION.search(text))


def _same_text(text: str, other: str) -> bool:
    return without_spaces(text) == without_spaces(other)


def _total_width(rows: Sequence[Box]) -> int:
    return sum(row.width for row in rows)


def _joined(rows: Sequence[Reading]) -> Reading:
    """The rows as one reading, which is as confident as the least confident row."""
    text = "\n".join(row.text for row in rows if row.text)
    return Reading(text, min((row.confidence for row in rows), default=0))
