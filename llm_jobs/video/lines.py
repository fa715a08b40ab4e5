"""Reads the band's lines. It looks ten times a second, and reads only where sharp, still edges have come or gone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain, pairwise
from typing import Any

import cv2
import numpy
from rapidfuzz import fuzz

from corpus.text.characters import has_han, simplified
from llm_jobs.video.area import Band, SubtitleLine
from llm_jobs.video.band import ALIKE, OFF_CENTRE, is_traditional
from llm_jobs.video.frames import Frame, Picture, Video
from llm_jobs.video.ocr import Box, Engine, edges, jpeg

STEP_MS = 100
FINDING_HEIGHT = 42  # of a line, in pixels
LEAST_CONFIDENCE = 0.6
SURE = 0.97
# The share of a square of one line's height that must change.
GONE, CAME = 0.015, 0.05
KEPT_FRAMES = 3
# A row of English beside a Chinese one; a word such as KTV that has wrapped is shorter.
TRANSLATION = re.compile("(?:[a-z][^a-z]*){7}")

Reading = tuple[str, float]


@dataclass
class Showing:
    """A line that is on the screen."""

    start_ms: int
    rows: list[Box]
    readings: list[Reading]
    frames: list[Frame] = field(default_factory=list)
    looks: int = 0

    def has(self, text: str) -> bool:
        return any(_alike(text, own) for own, _confidence in self.readings)

    def goes_on(self, text: str, gone: bool) -> bool:
        """While its letters stand, another reading is a misreading, unless words have been added."""
        return self.has(text) or (not gone and len(text) < max(len(own) for own, _confidence in self.readings) + 2)

    def keep(self, frame: Frame) -> None:
        """Frames from ever wider apart, so that the few that are kept spread over the line's time."""
        self.looks += 1
        if self.looks & (self.looks - 1) == 0:
            self.frames = [*self.frames, frame][-KEPT_FRAMES:]


def voted(readings: Sequence[Reading]) -> Reading:
    """Character by character, among the readings of the likeliest length. Disagreement lowers the confidence."""
    by_length = defaultdict(list)
    for reading in readings:
        by_length[len("".join(reading[0].split()))].append(reading)
    alike = max(by_length.values(), key=lambda own: sum(confidence**4 for _text, confidence in own))
    bare = [("".join(text.split()), confidence**4) for text, confidence in alike]
    chosen = (
        max(chars, key=lambda char: sum(w for (_t, w), own in zip(bare, chars, strict=True) if own == char))
        for chars in zip(*(t for t, _w in bare), strict=True)
    )
    pattern, confidence = max(alike, key=lambda reading: reading[1])
    text = "".join(char if char.isspace() else next(chosen) for char in pattern)
    return text, confidence * (1 + sum(own.split() == text.split() for own, _c in readings) / len(readings)) / 2


class Reader:
    def __init__(self, video: Video, engine: Engine, band: Band) -> None:
        self.video, self.engine, self.band = video, engine, band

    def lines(self, from_ms: int = 0) -> Iterator[SubtitleLine | int]:
        """Each line once it has ended, and now and then a time from which reading can be taken up again."""
        held: SubtitleLine | None = None  # until it is clear that it does not go on
        for found in self._showings(from_ms):
            at = found.start_ms if isinstance(found, SubtitleLine) else found
            if (
                held
                and isinstance(found, SubtitleLine)
                and at - held.end_ms < STEP_MS
                and _alike(held.text, found.text)
            ):
                held = replace(held, end_ms=found.end_ms)
                continue
            if held and (isinstance(found, SubtitleLine) or at - held.end_ms >= STEP_MS):
                yield held
                yield held.end_ms
                held = None
            if isinstance(found, SubtitleLine):
                held = found
            elif not held:
                yield found
        if held:
            yield held

    def _showings(self, from_ms: int) -> Iterator[SubtitleLine | int]:
        showing: Showing | None = None
        reference: Picture = None
        lettering: Picture = None
        before = from_ms
        # A line's edge lies halfway between two looks, and the line before it may be on the screen until the second.
        frames = self.video.frames(from_ms and from_ms + STEP_MS // 2, STEP_MS)
        looks = ((frame, self._strip(frame.picture("gray")).copy()) for frame in frames)
        padded: Iterator[tuple[Any, Picture]] = chain(looks, [(None, None)])
        for (frame, grey), (_frame, following) in pairwise(padded):
            sharp = edges(grey) > 0.6 * self.band.contrast
            still = sharp if following is None else sharp & ~self._differs(grey, following)
            moved = None if reference is None else self._differs(grey, reference)
            gone = showing is not None and self._densest(lettering & moved) > GONE
            if moved is None or gone or self._densest(still & moved) > CAME:
                rows, reading = self._read(self._strip(frame.picture()), showing)
                if showing and showing.goes_on(reading[0], gone):
                    showing.readings += [reading] * bool(rows)
                else:
                    edge = (before + frame.ms) // 2
                    yield from self._ended(showing, edge)
                    showing = Showing(edge, rows, [reading]) if rows else None
                reference, lettering = grey, numpy.zeros_like(still)
                for row in showing.rows if showing else ():
                    row.of(lettering)[:] = self._ink(row.of(grey), row.of(sharp))
            if showing:
                showing.keep(frame)
            if frame.ms // 1000 > before // 1000:
                yield showing.start_ms if showing else frame.ms
            before = frame.ms
        yield from self._ended(showing, before + STEP_MS // 2)

    def _strip(self, picture: Picture) -> Picture:
        area, (height, width) = self.band.area, picture.shape[:2]
        self._line_height: float = self.band.line_height * height
        self._width: int = width
        self._left: int = round(area.left * width)
        return picture[round(area.top * height) : round(area.bottom * height), self._left : round(area.right * width)]

    def _differs(self, one: Picture, other: Picture) -> Picture:
        return cv2.absdiff(one, other) > 0.25 * self.band.contrast

    def _ink(self, grey: Picture, edge: Picture) -> Picture:
        """The lightest and darkest pixels of the edges: letters and their outline, without the picture beside them."""
        dark, light = numpy.percentile(grey[edge], [10, 90]) if edge.any() else (0, 255)
        return edge & ((grey <= dark + 0.06 * self.band.contrast) | (grey >= light - 0.06 * self.band.contrast))

    def _densest(self, mask: Picture) -> float:
        side = max(round(self._line_height), 1)
        return (
            float(cv2.blur(mask.astype(numpy.float32), (side, side), borderType=cv2.BORDER_CONSTANT).max())
            if mask.any()
            else 0.0
        )

    def _read(self, strip: Picture, showing: Showing | None) -> tuple[list[Box], Reading]:
        rows = [row for row in self.engine.rows(strip, min(FINDING_HEIGHT / self._line_height, 1.5)) if self._fits(row)]
        rows = [self._widened(row, strip) for row in rows]
        found = zip(rows, self.engine.read(strip, rows), strict=True)
        kept = [(row, own) for row, own in found if own[1] > LEAST_CONFIDENCE and not self._is_fixture(own[0])]
        if any(has_han(own[0]) for _row, own in kept):
            kept = [(row, own) for row, own in kept if has_han(own[0]) or not TRANSLATION.search(own[0])]
        rows, reading = [row for row, _own in kept], _joined([own for _row, own in kept])
        # Against a new background the finder may lose a row, or a part of one, that still stands.
        if showing and sum(row.width for row in rows) < sum(row.width for row in showing.rows) - self._line_height / 3:
            again = _joined(self.engine.read(strip, showing.rows))
            if showing.has(again[0]):
                return showing.rows, again
        return rows, reading

    def _widened(self, row: Box, strip: Picture) -> Box:
        """The finder takes a 一 at the end of a row for a line in the picture. Its edges are a letter's, though."""
        width, middle, reach = round(0.7 * self._line_height), round(row.middle), round(self._line_height / 8)

        def has_stroke(left: int) -> bool:
            cell = Box(left, middle - reach, left + width, middle + reach).of(strip) if left >= 0 else strip[:0]
            return bool(
                cell.size and (edges(cell.mean(2).astype(numpy.uint8)) > 0.8 * self.band.contrast).any(0).mean() > 0.45
            )

        return replace(
            row, left=row.left - width * has_stroke(row.left - width), right=row.right + width * has_stroke(row.right)
        )

    def _fits(self, row: Box) -> bool:
        """Name captions and lettering in the scene have another size, or stand aside."""
        centre = self.band.centre
        in_place = centre is None or abs((self._left + row.centre) / self._width - centre) < OFF_CENTRE
        return in_place and 0.65 < row.height / self._line_height < 1.5

    def _is_fixture(self, text: str) -> bool:
        return not any(map(str.isalnum, text)) or any(fuzz.ratio(text, one) >= ALIKE for one in self.band.fixtures)

    def _ended(self, showing: Showing | None, end_ms: int) -> Iterator[SubtitleLine]:
        if showing is None:
            return
        strips = [self._strip(frame.picture()) for frame in showing.frames[::-1]]
        for strip in strips:
            planned = len({text for text, _c in showing.readings}) == 1 and min(c for _t, c in showing.readings) > SURE
            if len(showing.readings) < (2 if planned else 4):
                showing.readings.append(_joined(self.engine.read(strip, showing.rows)))
        text, confidence = voted(showing.readings)
        text = "".join(map(_as_simplified, text)) if self.band.simplified else text
        if text and (showing.looks > 1 or confidence > SURE):
            box, margin = reduce(Box.joined, showing.rows), round(self._line_height / 3)
            around = Box(box.left - 2 * margin, box.top - margin, box.right + 2 * margin, box.bottom + margin)
            yield SubtitleLine(showing.start_ms, end_ms, text, confidence, jpeg(around.of(strips[0])))


def _as_simplified(char: str) -> str:
    """The model knows both scripts, and now and then takes 别 for 別."""
    return simplified(char) if is_traditional(char) else char


def _alike(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())


def _joined(rows: Sequence[Reading]) -> Reading:
    return "\n".join(text for text, _confidence in rows if text), min(
        (confidence for _text, confidence in rows), default=0
    )
