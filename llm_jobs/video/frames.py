"""Opens a video with PyAV: its pictures, its subtitle tracks and its sound."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import av
import av.filter
import numpy
import pysubs2

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.characters import clean, has_han
from corpus.text.records import MAX_ROWS, MAX_SENTENCE, UNSTORABLE
from llm_jobs.video.area import SubtitleLine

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
SOUND_RATE = 32_000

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
        if path.is_file() and not path.stat().st_size:
            raise Refusal(_("The file is empty."))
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
        due, ms = from_ms, 0
        for frame in self._decoded(from_ms):
            if (ms := frame.ms) > MAX_HOURS * 3_600_000:
                raise _too_large()
            if ms >= due:
                due = ms + every_ms - (ms - due) % every_ms
                yield frame
        if self.declared and self.duration_ms - ms > max(MISSING_MS, self.duration_ms / 10):
            raise Refusal(_("The video ends before its declared length, so it may be cut short."))

    def _decoded(self, from_ms: int) -> Iterator[Frame]:
        """From no later than that. A seek lands on the keyframe before, but without an index on the one after."""
        for target in (from_ms, from_ms - 15_000, 0):
            with _opened(self.path) as container:
                stream = container.streams[self.index]
                stream.thread_type = "AUTO"
                if target > 0:
                    container.seek(int((target / 1000 + self.start) * av.time_base))
                frames = (Frame(round(1000 * ((one.time or 0) - self.start)), one) for one in container.decode(stream))
                first = list(islice(frames, 1))
                if target <= 0 or (first and first[0].ms <= from_ms + 100):
                    yield from chain(first, frames)
                    return

    def frame_at(self, ms: int) -> Frame | None:
        return next(self.frames(ms, 1), None)

    def track(self) -> list[SubtitleLine]:
        """The lines of the text track with most Chinese in it; none if no track has any."""
        tracks: dict[int, list[SubtitleLine]] = {}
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
                    own.append(SubtitleLine(start, start + length, UNSTORABLE.sub("", text[:MAX_SENTENCE])))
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
        _convert(container, sound, target := path.with_suffix(".sound.m4a"))
        return target


def _convert(container: Any, sound: Any, target: Path) -> None:
    """A broadcast, or a file joined from several, can change its channels and rate on the way."""
    samples = 0
    with av.open(str(target), "w", options={"movflags": "faststart"}) as output:
        stream = output.add_stream("aac", rate=SOUND_RATE, layout="mono")
        for form, frames in groupby(_sound_frames(container, sound), _form_of):
            for frame in _resampled(frames, form, samples / SOUND_RATE):
                frame.pts, frame.time_base = samples, Fraction(1, SOUND_RATE)
                samples += frame.samples
                output.mux(stream.encode(frame))
        output.mux(stream.encode())


def _sound_frames(container: Any, sound: Any) -> Iterator[Any]:
    """Timed from the start of the file, as the subtitles are."""
    start = (container.start_time or 0) / av.time_base
    for frame in container.decode(sound):
        if frame.pts is not None:
            frame.pts -= round(start / frame.time_base)
            if frame.time > MAX_HOURS * 3600:
                raise _too_large()
        yield frame


def _form_of(frame: Any) -> dict[str, Any]:
    return {
        "format": frame.format.name,
        "layout": frame.layout.name,
        "sample_rate": frame.sample_rate,
        "time_base": frame.time_base,
    }


def _resampled(frames: Iterable[Any], form: dict[str, Any], from_seconds: float) -> Iterator[Any]:
    """Where the sound begins late or has a gap, silence keeps it in step with the subtitles."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(**form),
        graph.add("aresample", f"async=1:first_pts={round(from_seconds * form['sample_rate'])}"),
        graph.add("aformat", f"sample_fmts=fltp:sample_rates={SOUND_RATE}:channel_layouts=mono"),
        graph.add("abuffersink"),
    ).configure()
    for frame in chain(frames, [None]):
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.pull()
