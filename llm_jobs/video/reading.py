"""A video's lines, from its subtitle track if it has one, else from its pictures."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from llm_jobs.video import band
from llm_jobs.video.frames import VideoFile
from llm_jobs.video.lines import LineReader
from llm_jobs.video.ocr import OcrEngine, jpeg
from llm_jobs.video.subtitles import Area, Band, Checkpoint, SubtitleLine


class SubtitleReader:
    def __init__(self, path: Path) -> None:
        self.video = VideoFile(path)

    @cached_property
    def engine(self) -> OcrEngine:
        return OcrEngine()

    def find_band(self, within: Area | None) -> Band:
        return band.find(self.video, self.engine, within)

    def lines(self, subtitle_band: Band, from_ms: int = 0) -> Iterator[SubtitleLine | Checkpoint]:
        return LineReader(self.video, self.engine, subtitle_band).lines(from_ms)

    def jpeg_at(self, ms: int) -> bytes:
        frame = self.video.frame_at(ms)
        return jpeg(frame.picture()) if frame else b""

    def read_all(self, within: Area | None = None) -> list[SubtitleLine]:
        """In one go. A job does the same in steps, so that it can resume."""
        if not within and (track := self.video.subtitle_track()):
            return track
        return [event for event in self.lines(self.find_band(within)) if isinstance(event, SubtitleLine)]
