"""Opens a video with PyAV: its pictures, its subtitle tracks and its sound."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy
import pysubs2

from corpus.language import _
from corpus.records import MAX_ROWS, MAX_SENTENCE, UNSTORABLE
from corpus.refusal import Refusal
from corpus.script import clean, has_han
from llm_jobs.video.area import Line

MAX_HOURS = 6
MAX_PIXELS = 4096 * 2304
LONGEST_SIDE = 1280
# FFmpeg also reads playlists, which would make it open other files and addresses.
OPTIONS = {
    "format_whitelist": "mov,matroska,flv,avi,mpegts,mpeg,asf,ogg,mp3,wav,flac,aac",
    "protocol_whitelist": "file",
}
BROWSER_SOUNDS = {"mov": {"aac", "mp3float", "opus", "flac"}, "matroska": {"opus", "vorbis"}}
BROWSER_SOUNDS |= {"mp3": {"mp3float"}, "wav": {"pcm_s16le"}, "flac": {"flac"}, "ogg": {"opus", "vorbis"}}
# A last picture this far before the declared end means that the file was cut short.
MISSING_MS = 5_000

Picture = Any  # an array of rows, in grey or in blue, green and red


def _too_large() -> Refusal:
    return Refusal(_("The recording is over the limit of {hours} hours, or larger than 4K.", hours=MAX_HOURS))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with av.open(str(path.absolute()), options=OPTIONS, metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        raise Refusal(_("The file is damaged, or is no video: {reason}.", reason=error.strerror)) from error


@dataclass(frozen=True, slots=True)
class Frame:
    ms: int
    source: Any

    def picture(self, form: str = "bgr24") -> Picture:
        """Upright, and no larger than is needed."""
        scale = min(LONGEST_SIDE / max(self.source.width, self.source.height), 1)
        size = {"width": round(self.source.width * scale), "height": round(self.source.height * scale)}
        return numpy.rot90(self.source.to_ndarray(format=form, **size), round(self.source.rotation / 90))


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as container:
            moving = [
                own for own in container.streams.video if not own.disposition & av.stream.Disposition.attached_pic
            ]
            if not moving or not moving[0].codec_context:
                raise Refusal(
                    _("The file has no picture to read subtitles from. Sound alone can be attached to a document.")
                )
            stream = moving[0]
            self.index, self.start = stream.index, (container.start_time or 0) / av.time_base
            own = stream.duration and float(stream.duration * stream.time_base)
            self.duration_ms = round(1000 * (own or (container.duration or 0) / av.time_base))
            self.declared = bool(own)
            if stream.width * stream.height > MAX_PIXELS or self.duration_ms > MAX_HOURS * 3_600_000:
                raise _too_large()
        if not self.duration_ms:  # a browser's own recording does not say
            self.duration_ms = max((frame.ms for frame in self.frames(0, 1000)), default=0)

    def frames(self, from_ms: int, every_ms: int) -> Iterator[Frame]:
        with _opened(self.path) as container:
            stream = container.streams[self.index]
            stream.thread_type = "AUTO"
            if from_ms:  # it lands on the keyframe before
                container.seek(int((from_ms / 1000 + self.start) * av.time_base))
            due, ms = from_ms, 0
            for source in container.decode(stream):
                if (ms := round(1000 * ((source.time or 0) - self.start))) > MAX_HOURS * 3_600_000:
                    raise _too_large()
                if ms >= due:
                    due = ms + every_ms - (ms - due) % every_ms
                    yield Frame(ms, source)
            if self.declared and self.duration_ms - ms > max(MISSING_MS, self.duration_ms / 10):
                raise Refusal(_("The video ends before its declared length, so it may be cut short."))

    def frame_at(self, ms: int) -> Frame | None:
        return next(self.frames(ms, 1), None)

    def track(self) -> list[Line]:
        """The lines of the text track with most Chinese in it; none if no track has any."""
        tracks: dict[int, list[Line]] = {}
        with _opened(self.path) as container:
            streams = [
                own for own in container.streams.subtitles if own.codec_context and own.codec_context.codec.text_sub
            ]
            for packet in container.demux(streams) if streams else ():
                own = tracks.setdefault(packet.stream.index, [])
                if packet.pts is None or not packet.size or len(own) > MAX_ROWS:
                    continue
                start, length = (
                    round(1000 * float(time * packet.time_base)) for time in (packet.pts, packet.duration or 0)
                )
                start = max(start - round(1000 * self.start), 0)
                events = (one.ass.decode(errors="replace").split(",", 8)[-1] for one in packet.decode())
                if text := clean("\n".join(pysubs2.SSAEvent(text=event).plaintext for event in events)):
                    own.append(Line(start, start + length, UNSTORABLE.sub("", text[:MAX_SENTENCE])))
        best = max(tracks.values(), key=lambda lines: sum(has_han(line.text) for line in lines), default=[])
        return best if any(has_han(line.text) for line in best) else []


def for_browsers(path: Path) -> Path | None:
    """The file itself if browsers can play its sound, else that sound as .m4a beside it; None if it has none."""
    with _opened(path) as container:
        sound = next((own for own in container.streams.audio if own.codec_context), None)
        if sound is None:
            return None
        if sound.codec_context.name in BROWSER_SOUNDS.get(container.format.name.split(",")[0], ()):
            return path
        with av.open(str(target := path.with_suffix(".sound.m4a")), "w", options={"movflags": "faststart"}) as output:
            stream = output.add_stream("aac", rate=32_000, layout="mono")
            for frame in container.decode(sound):
                if (frame.time or 0) - (container.start_time or 0) / av.time_base > MAX_HOURS * 3600:
                    raise _too_large()
                frame.pts = None
                output.mux(stream.encode(frame))
            output.mux(stream.encode())
        return target
