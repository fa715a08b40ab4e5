"""A video's lines, from its subtitle track if it has one, else from its pictures."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from llm_jobs.video import band
from llm_jobs.video.area import Area, Band, SubtitleLine
from llm_jobs.video.frames import Video
from llm_jobs.video.lines import Reader
from llm_jobs.video.ocr import Engine, jpeg


class SubtitleReader:
    def __init__(self, path: Path) -> None:
        self.video = Video(path)

    @cached_property
    def engine(self) -> Engine:
        return Engine()

    def band(self, within: Area | None) -> Band:
        return band.find(self.video, self.engine, within)

    def lines(self, found: Band, from_ms: int = 0) -> Iterator[SubtitleLine | int]:
        return Reader(self.video, self.engine, found).lines(from_ms)

    def picture(self, ms: int) -> bytes:
        frame = self.video.frame_at(ms)
        return jpeg(frame.picture()) if frame else b""

    def whole(self, within: Area | None = None) -> list[SubtitleLine]:
        """In one go. A job does the same in steps, which it can take up again."""
        track = [] if within else self.video.track()
        return track or [found for found in self.lines(self.band(within)) if isinstance(found, SubtitleLine)]
