"""The flags and files that `preview` and `import` share."""

from argparse import ArgumentParser, ArgumentTypeError
from itertools import islice
from pathlib import Path
from typing import Any

from corpus.base.errors import Refusal
from corpus.formats import columns
from corpus.formats.archives import MAX_MEMBERS
from corpus.formats.containers import CLUTTER, natural, transcripts_among
from corpus.formats.transcript import NO_SPLIT, Choices, NeedsChoice
from corpus.projects import media
from corpus.text.records import SPLITS
from llm_jobs.video.area import Area

COLUMN_HINT = " Name it with --column spoken_text=NAME, and add --no-header if the first row is data."


def add_flags(parser: ArgumentParser) -> None:
    many: dict[str, Any] = {"action": "append", "default": []}
    roles = ", ".join(columns.ROLES)
    parser.add_argument("--column", type=_column, metavar="ROLE=NAME", help=f"ROLE is one of {roles}", **many)
    parser.add_argument("--no-header", action="store_true", help="the first row is data; columns are named 1, 2, …")
    parser.add_argument("--tier", metavar="NAME", help="a tier, subtitle style or sheet to read", **many)
    parser.add_argument("--speaker", type=_pair, metavar="OLD=NEW", help="rename a speaker", **many)
    parser.add_argument("--context-only", metavar="SPEAKER", help="keep as context, and do not review", **many)
    parser.add_argument("--not-speaker", metavar="WORD", help="a word before a colon that is speech", **many)
    parser.add_argument("--strip-markup", action="store_true", help="remove transcription marks and word spaces")
    parser.add_argument("--band", type=_band, metavar="TOP:BOTTOM", help="where a video's subtitles stand, in percent")
    parser.add_argument("--split", choices=[*SPLITS, NO_SPLIT], help="put the files on this side; none ignores theirs")


def choices_of(options: dict[str, Any]) -> Choices:
    return Choices(
        dict(options["column"]),
        not options["no_header"],
        options["tier"],
        dict(options["speaker"]),
        options["context_only"],
        options["not_speaker"],
        options["strip_markup"],
        options["split"] or "",
    )


def videos_in(path: Path) -> list[Path]:
    """A video, or a folder's videos. Beside transcripts they are taken for recordings, and are not read."""
    if not path.is_dir():
        return [path] * media.is_video(path.name)
    files = [
        own for own in islice(path.rglob("*"), MAX_MEMBERS) if not CLUTTER.search(own.relative_to(path).as_posix())
    ]
    if transcripts_among([own.as_posix() for own in files]):
        return []
    return sorted((own for own in files if media.is_video(own.name)), key=natural)


def with_hint(refusal: Refusal) -> str:
    return f"{refusal}{COLUMN_HINT if isinstance(refusal, NeedsChoice) else ''}"


def _band(text: str) -> Area:
    try:
        return Area.parse(text)
    except Refusal as refusal:
        raise ArgumentTypeError(str(refusal)) from refusal


def _pair(text: str) -> tuple[str, str]:
    left, equals, right = text.replace("＝", "=").partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” needs an = in it")
    return left.strip(), right.strip()


def _column(text: str) -> tuple[str, str]:
    role, name = _pair(text)
    if not (known := columns.find([role])):
        raise ArgumentTypeError(f"“{role}” is not one of {', '.join(columns.ROLES)}")
    return next(iter(known)), name
