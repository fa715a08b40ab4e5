"""Burns subtitles into a made-up video, with a watermark and name captions to be ignored. It needs the video extra."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import cv2
import numpy
from PIL import Image, ImageDraw, ImageFont

FPS = 25
SANS, SERIF = "Noto Sans CJK SC:bold", "Noto Serif CJK SC"
SAMPLE_RATE = 16_000

Cue = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Look:
    width: int = 1280
    height: int = 720
    font: str = SANS
    bright: bool = False
    letters: int = 40  # their size in pixels
    baseline: float = 0.92


def wrapped(text: str, look: Look) -> list[str]:
    """A line that is too wide becomes two."""
    flat, half = " ".join(text.split()), (len(text) + 1) // 2
    return [flat] if len(flat) * look.letters < 0.9 * look.width else [flat[:half].strip(), flat[half:].strip()]


def burn(path: Path, cues: Sequence[Cue], look: Look, seed: int = 0) -> None:
    chance, seconds = (
        numpy.random.default_rng(seed),
        max((end for _start, end, _text in cues), default=3000) / 1000 + 0.5,
    )
    scenes = [_scene(chance, look) for _scene_number in range(3)]
    logo = _lettering(["样例频道 sample"], look, 0.6, (0.86, 0.08), 0)
    # The mark lies in the subtitles' own band, and the caption just above it.
    mark = _lettering(["@样例"], look, 0.55, (0.95, look.baseline + 0.045), 0)
    caption = _lettering(["王奶奶 82岁"], look, 0.9, (0.17, look.baseline - 2.4 * look.letters / look.height), 2)
    shown: tuple[int, Any] = -1, None
    with av.open(str(path), "w") as output:
        video: Any = output.add_stream("libx264", rate=FPS, options={"crf": "27", "preset": "veryfast", "g": "125"})
        video.width, video.height = look.width, look.height
        sound: Any = output.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
        for number in range(round(seconds * FPS)):
            now = number / FPS
            x, y = (round(200 * (1 + numpy.sin(now * pace))) for pace in (0.45, 0.3))
            picture = scenes[int(now / 7) % 3][y : y + look.height, x : x + look.width].copy()
            index = next((n for n, (start, end, _text) in enumerate(cues) if start <= 1000 * now < end), None)
            if index is not None and index != shown[0]:
                shown = index, _lettering(wrapped(cues[index][2], look), look, 1, (0.5, look.baseline), 2)
            for layer in (logo, mark, caption if now % 30 < 5 else None, shown[1] if index is not None else None):
                if layer:
                    place, ink, clear = layer
                    picture[place] = ink + picture[place] * clear
            planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
            output.mux(video.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        tone = (0.1 * numpy.sin(numpy.arange(round(seconds * SAMPLE_RATE)) * 0.17)).astype(numpy.float32)
        frame = av.AudioFrame.from_ndarray(tone[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        output.mux([*sound.encode(frame), *sound.encode(), *video.encode()])


def _scene(chance: numpy.random.Generator, look: Look) -> Any:
    """Colours, hard-edged shapes and grain, larger than the frame so that the camera can pan."""
    size = look.width + 401, look.height + 401
    picture = cv2.resize(chance.integers(0, 256, (9, 12, 3), numpy.uint8), size, interpolation=cv2.INTER_CUBIC)
    for _shape in range(160):
        (x, y), reach, colour = (
            chance.integers(size).tolist(),
            int(chance.integers(8, 90)),
            chance.integers(0, 256, 3).tolist(),
        )
        cv2.circle(picture, (x, y), reach, colour, -1 if reach % 2 else 3, cv2.LINE_AA)
        cv2.line(picture, (x, y), (x + 3 * reach, y + int(chance.integers(-80, 80))), colour[::-1], 2, cv2.LINE_AA)
    grain = cv2.GaussianBlur(chance.normal(0, 14, picture.shape), (0, 0), 1.2)
    return numpy.clip((185 + 0.3 * picture if look.bright else picture) + grain, 0, 255).astype(numpy.uint8)


def _lettering(rows: Sequence[str], look: Look, scale: float, at: tuple[float, float], outline: int) -> Any:
    """Where it lies, its ink, and how much of the picture shows through."""
    file, index = subprocess.check_output(["fc-match", "-f", "%{file}\n%{index}", look.font], text=True).split("\n")
    font = ImageFont.truetype(file, round(look.letters * scale), index=int(index))
    sheet = Image.new("RGBA", (look.width, look.height))
    for up, row in enumerate(reversed(rows)):
        where = at[0] * look.width, at[1] * look.height - 1.25 * up * font.size
        ImageDraw.Draw(sheet).text(where, row, "white", font, "ms", stroke_width=outline, stroke_fill="black")
    left, top, right, bottom = sheet.getbbox() or (0, 0, 1, 1)
    layer = numpy.asarray(sheet.crop((left, top, right, bottom)), numpy.float32)
    alpha = layer[..., 3:] / 255
    return (slice(top, bottom), slice(left, right)), layer[..., :3] * alpha, 1 - alpha
