"""Converts a recording's sound with PyAV, where browsers cannot play it as it is."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import av
import av.filter

from llm_jobs.video.frames import MAX_HOURS, open_container, start_seconds, too_long_or_large

# By container format, in FFmpeg's names.
BROWSER_CODECS = {
    "mov": {"aac", "mp3float", "opus", "flac"},
    "matroska": {"opus", "vorbis"},
    "mp3": {"mp3float"},
    "wav": {"pcm_s16le"},
    "flac": {"flac"},
    "ogg": {"opus", "vorbis"},
}
SAMPLE_RATE = 32_000


def for_browsers(path: Path) -> Path | None:
    """The file itself if browsers can play its sound, else that sound as .m4a beside it; None if it has none."""
    with open_container(path) as container:
        stream = next((stream for stream in container.streams.audio if stream.codec_context), None)
        if stream is None:
            return None
        container_format, *_aliases = container.format.name.split(",")
        if stream.codec_context.name in BROWSER_CODECS.get(container_format, ()):
            return path
        target = path.with_suffix(".sound.m4a")
        _write_aac(_decoded(container, stream), target)
        return target


def _write_aac(source_frames: Iterable[Any], target: Path) -> None:
    """A broadcast, or a file joined from several, can change its channels and rate on the way."""
    samples_written = 0
    with av.open(str(target), "w", options={"movflags": "faststart"}) as output:
        stream = output.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
        for audio_format, frames in groupby(source_frames, _audio_format):
            for frame in _resampled(frames, audio_format, samples_written / SAMPLE_RATE):
                frame.pts = samples_written
                frame.time_base = Fraction(1, SAMPLE_RATE)
                samples_written += frame.samples
                output.mux(stream.encode(frame))
        output.mux(stream.encode())


def _decoded(container: Any, stream: Any) -> Iterator[Any]:
    """Timed from the start of the file, as the subtitles are."""
    start = start_seconds(container)
    for frame in container.decode(stream):
        if frame.pts is not None:
            frame.pts -= round(start / frame.time_base)
            if frame.time > MAX_HOURS * 3600:
                raise too_long_or_large()
        yield frame


def _audio_format(frame: Any) -> dict[str, Any]:
    return {
        "format": frame.format.name,
        "layout": frame.layout.name,
        "sample_rate": frame.sample_rate,
        "time_base": frame.time_base,
    }


def _resampled(frames: Iterable[Any], audio_format: dict[str, Any], from_seconds: float) -> Iterator[Any]:
    """Where the sound begins late or has a gap, silence keeps it in step with the subtitles."""
    first_pts = round(from_seconds * audio_format["sample_rate"])
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(**audio_format),
        graph.add("aresample", f"async=1:first_pts={first_pts}"),
        graph.add("aformat", f"sample_fmts=fltp:sample_rates={SAMPLE_RATE}:channel_layouts=mono"),
        graph.add("abuffersink"),
    ).configure()
    for frame in chain(frames, [None]):  # None flushes the filters
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.pull()
