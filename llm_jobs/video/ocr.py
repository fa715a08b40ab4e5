"""Finds and reads rows of text, with the models that come with RapidOCR."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy
from rapidocr import RapidOCR
from rapidocr.ch_ppocr_rec import TextRecInput

from corpus.text.characters import clean
from llm_jobs.video.frames import Picture

# Words of one row lie closer than this many heights of it.
WIDEST_GAP = 1.2


@dataclass(frozen=True, slots=True)
class Box:
    left: int
    top: int
    right: int
    bottom: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    def of(self, picture: Picture) -> Picture:
        return picture[max(self.top, 0) : self.bottom, max(self.left, 0) : self.right]

    def joined(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


class Engine:
    def __init__(self) -> None:
        ocr = RapidOCR(
            params={
                "Global.log_level": "error",
                "Det.limit_type": "max",
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            }
        )
        # Its own call would enlarge a strip, and look at which way up each row is.
        self._find, self._read = ocr._load_det_model(), ocr._load_rec_model()

    def rows(self, picture: Picture, scale: float) -> list[Box]:
        """From top to bottom. Finding text takes time by the area, so it is done on a smaller copy."""
        height, width = picture.shape[:2]
        size = [max(round(side * scale / 32), 1) * 32 for side in (width, height)]
        found = self._find(cv2.resize(picture, size, interpolation=cv2.INTER_AREA)).boxes
        corners = [] if found is None else found * (width / size[0], height / size[1])
        rows: list[Box] = []
        for box in sorted((Box(*map(round, (*own.min(0), *own.max(0)))) for own in corners), key=lambda box: box.left):
            beside = next((row for row in rows if _in_one_row(row, box)), None)
            rows = [row for row in rows if row is not beside] + [beside.joined(box) if beside else box]
        return sorted(rows, key=lambda row: row.middle)

    def read(self, picture: Picture, rows: Sequence[Box]) -> list[tuple[str, float]]:
        """Each row's text, and how sure the model is of it."""
        results = [self._read(TextRecInput(numpy.ascontiguousarray(row.of(picture)))) for row in rows]
        return [(clean(result.txts[0]), float(result.scores[0])) for result in results]


def edges(grey: Picture) -> Picture:
    """The contrast around each pixel."""
    return cv2.morphologyEx(numpy.ascontiguousarray(grey), cv2.MORPH_GRADIENT, numpy.ones((3, 3), numpy.uint8))


def jpeg(picture: Picture) -> bytes:
    return bytes(cv2.imencode(".jpg", numpy.ascontiguousarray(picture), [cv2.IMWRITE_JPEG_QUALITY, 80])[1])


def _in_one_row(row: Box, box: Box) -> bool:
    height = min(row.height, box.height)
    alike = abs(row.middle - box.middle) < 0.3 * height and max(row.height, box.height) < 1.5 * height
    return alike and box.left - row.right < WIDEST_GAP * height
