"""Finds and reads rows of text, with the models that come with RapidOCR."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy
from rapidocr import RapidOCR

from corpus.text.characters import clean
from llm_jobs.video.frames import Picture

WIDEST_GAP = 1.2  # between the words of one row, in heights of the row
SIZE_STEP = 32  # the detector takes pictures whose width and height are multiples of this
JPEG_QUALITY = 80


class Reading(NamedTuple):
    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Box:
    """In pixels."""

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

    def crop(self, picture: Picture) -> Picture:
        """A view of the picture's pixels, not a copy."""
        return picture[max(self.top, 0) : self.bottom, max(self.left, 0) : self.right]

    def union(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


class OcrEngine:
    def __init__(self) -> None:
        self._ocr = RapidOCR(
            params={
                "Global.log_level": "error",
                # By default a narrow strip is enlarged and padded, which makes detection slower.
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.limit_type": "max",
                "Global.use_cls": False,  # subtitles are never upside down
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
                # Its threads wait by spinning, one for each core that the machine shows, even in a container that may
                # use fewer. That took twice as long beside other work, and five times with eight threads on two cores.
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            }
        )

    def find_rows(self, picture: Picture, scale: float) -> list[Box]:
        """From top to bottom. Detection takes time by the area, so it is done on a scaled copy."""
        rows: list[Box] = []
        for box in sorted(self._detect(picture, scale), key=lambda box: box.left):
            row = next((row for row in rows if _continues_row(row, box)), None)
            if row is None:
                rows.append(box)
            else:
                rows.remove(row)
                rows.append(row.union(box))
        return sorted(rows, key=lambda row: row.middle)

    def read_rows(self, picture: Picture, rows: Sequence[Box]) -> list[Reading]:
        readings = []
        for row in rows:
            result = self._ocr(numpy.ascontiguousarray(row.crop(picture)), use_det=False, use_rec=True)
            readings.append(Reading(clean(result.txts[0]), float(result.scores[0])))
        return readings

    def _detect(self, picture: Picture, scale: float) -> list[Box]:
        height, width = picture.shape[:2]
        scaled_width = _detector_size(width * scale)
        scaled_height = _detector_size(height * scale)
        scaled = cv2.resize(picture, (scaled_width, scaled_height), interpolation=cv2.INTER_AREA)
        quadrilaterals = self._ocr(scaled, use_det=True, use_rec=False).boxes
        if quadrilaterals is None:
            return []
        boxes = []
        for corners in quadrilaterals * (width / scaled_width, height / scaled_height):
            left, top = corners.min(axis=0)
            right, bottom = corners.max(axis=0)
            boxes.append(Box(round(left), round(top), round(right), round(bottom)))
        return boxes


def to_grey(picture: Picture) -> Picture:
    return picture.mean(axis=2).astype(numpy.uint8)


def edges(grey: Picture) -> Picture:
    """The contrast around each pixel."""
    return cv2.morphologyEx(numpy.ascontiguousarray(grey), cv2.MORPH_GRADIENT, numpy.ones((3, 3), numpy.uint8))


def jpeg(picture: Picture) -> bytes:
    _ok, data = cv2.imencode(".jpg", numpy.ascontiguousarray(picture), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return bytes(data)


def _detector_size(pixels: float) -> int:
    return max(round(pixels / SIZE_STEP), 1) * SIZE_STEP


def _continues_row(row: Box, box: Box) -> bool:
    height = min(row.height, box.height)
    is_level = abs(row.middle - box.middle) < 0.3 * height
    is_equally_high = max(row.height, box.height) < 1.5 * height
    return is_level and is_equally_high and box.left - row.right < WIDEST_GAP * height
