"""Burns SRT files into synthetic videos, and scores their reading: python -m benchmarks.video_ocr A.srt B.srt …"""

import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from rapidfuzz.distance import Levenshtein

from benchmarks.busy_core import busy_core
from benchmarks.figures import timed
from benchmarks.installation import installed
from benchmarks.synthetic_video import SANS, SERIF, Cue, Look, burn
from corpus import formats
from corpus.text.characters import NARROW
from llm_jobs.video.reading import SubtitleReader
from llm_jobs.video.subtitles import SubtitleLine

LOOKS = {
    "720p, sans": Look(font=SANS),
    "720p, bright, serif": Look(font=SERIF, bright=True),
    "portrait, serif": Look(720, 1280, SERIF, letters=46, baseline=0.75),
    "portrait, bright, sans": Look(720, 1280, SANS, bright=True, letters=46, baseline=0.75),
}
TOLERANCE_MS = 300


def normalised(text: str) -> str:
    return "".join(text.split()).translate(NARROW)


def cues_in(path: Path, seconds: int) -> list[Cue]:
    """Equal cues that follow one another without a gap look like one, so they are one."""
    cues: list[Cue] = []
    for record in formats.read(path.name, path.read_bytes()).records:
        start = record.start_ms or 0
        end = record.end_ms or 0
        if cues:
            previous_start, previous_end, previous_text = cues[-1]
            if normalised(previous_text) == normalised(record.spoken_text) and start - previous_end < 100:
                cues.pop()
                start = previous_start
        if end <= 1000 * seconds:
            cues.append((start, end, record.spoken_text))
    return cues


def tally(cues: Sequence[Cue], lines: Sequence[SubtitleLine], show: bool = False) -> Counter[str]:
    """Each line belongs to the cue that it overlaps most. A cue's first line is its reading; any other is doubled."""
    lines_by_cue: dict[int, list[SubtitleLine]] = defaultdict(list)
    strays = []
    for line in lines:
        overlaps = [min(end, line.end_ms) - max(start, line.start_ms) for start, end, _text in cues]
        if max(overlaps) > 0:
            lines_by_cue[overlaps.index(max(overlaps))].append(line)
        else:
            strays.append(line)
    counts = Counter(doubled=len(strays), errors=sum(len(normalised(line.text)) for line in strays))
    for index, (start, end, text) in enumerate(cues):
        readings = lines_by_cue[index]
        errors = Levenshtein.distance(normalised(text), "".join(normalised(line.text) for line in readings))
        offset_ms = max(abs(readings[0].start_ms - start), abs(readings[-1].end_ms - end)) if readings else 0
        counts.update(
            lines=1,
            characters=len(normalised(text)),
            errors=errors,
            missed=not readings,
            doubled=len(readings[1:]),
            late=offset_ms > TOLERANCE_MS,
        )
        counts["worst_ms"] = max(counts["worst_ms"], offset_ms)
        if show and (errors or offset_ms > TOLERANCE_MS or len(readings) != 1):
            print(" ", start, end, repr(text), [(line.start_ms, line.end_ms, line.text) for line in readings])
    return counts


def row(name: str, counts: Counter[str]) -> str:
    error_rate = counts["errors"] / counts["characters"]
    speed = counts["video_ms"] / counts["spent_ms"]
    faults = f"{counts['missed']:8}{counts['doubled']:9}{counts['late']:12}{counts['worst_ms']:10}"
    return f"{name:24}{counts['lines']:6}{error_rate:9.2%}{faults}{speed:8.1f}"


def command_speeds(path: Path, duration_ms: int) -> str:
    """As a user meets it: `chengwen preview`, from its start to its end."""
    with installed() as site:
        quiet = duration_ms / 1000 / timed(site.run, "preview", path)
        with busy_core():
            busy = duration_ms / 1000 / timed(site.run, "preview", path)
    return f"  the command: {quiet:.1f}, and beside a busy core {busy:.1f}"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="each gets the next of the four looks")
    parser.add_argument("--seconds", type=int, default=120, help="of each file")
    parser.add_argument("--keep", type=Path, help="a folder for the videos, where a later run finds them")
    parser.add_argument("--show", action="store_true", help="list what was misread")
    parser.add_argument("--command", action="store_true", help="also time the command, with its start")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    print(f"{'video':24} lines      CER  missed  doubled  over 0.3 s  worst ms   speed")
    with TemporaryDirectory() as scratch:
        for number, file in enumerate(arguments.files):
            name, look = list(LOOKS.items())[number % len(LOOKS)]
            cues = cues_in(file, arguments.seconds)
            path = Path(arguments.keep or scratch, f"{file.stem}-{number}-{arguments.seconds}.mp4")
            if not path.exists():
                burn(path, cues, look, number)
            began = time.monotonic()
            reading = SubtitleReader(path)
            lines = reading.read_all()
            counts = tally(cues, lines, arguments.show)
            counts.update(video_ms=reading.video.duration_ms, spent_ms=round(1000 * (time.monotonic() - began)))
            print(row(name, counts), flush=True)
            if arguments.command:
                print(command_speeds(path, counts["video_ms"]), flush=True)
            worst = max(total["worst_ms"], counts["worst_ms"])
            total.update(counts)
            total["worst_ms"] = worst
    print(row("all", total))


if __name__ == "__main__":
    main()
